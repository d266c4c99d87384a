import subprocess
import sys
from collections import Counter
from itertools import islice

import pytest
from data.scripted import create_small_study, edit_participant, get_cell, run_sitting
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tempolearn.data import Study
from tempolearn.data.allocation import get_station_quota, iterate_station_slots
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.enrolment_checks import list_resumable_ids
from tempolearn.design import default_settings, get_factors
from tempolearn.errors import UserError

CELLS = {"context": 2, "mole": 32}
ENROLMENT_SCRIPT = """
import sys
from tempolearn.data import Study
from tempolearn.data.enrolment import enrol_participant
from tempolearn.errors import UserError
from contextlib import ExitStack
study = Study.open(sys.argv[1])
print("ready", flush=True)
input()
with ExitStack() as running:
    for participant_id in sys.argv[2:]:
        try:
            enrolment = running.enter_context(enrol_participant(study, participant_id))
            print(participant_id, enrolment.schedule.slot, flush=True)
        except UserError:
            pass
    print("done", flush=True)
    input()
"""


def allocate_stations(paradigm, target_count, station_count):
    names = [f"station_slots{k}" for k in range(station_count)]
    sample = {"participants": target_count, "stations": names}
    study_settings = default_settings(paradigm, 1).changed(sample=sample)
    slots = [
        list(
            islice(
                iterate_station_slots(study_settings, s), len(get_station_quota(study_settings, s))
            )
        )
        for s in names
    ]
    return study_settings, slots


def compute_imbalance(study_settings, slots, level_count, *factors):
    counts = Counter(
        tuple(get_factors(study_settings, slot)[name] for name in factors) for slot in slots
    )
    return max(counts.values(), default=0) - (
        min(counts.values()) if len(counts) == level_count else 0
    )


@given(st.sampled_from(list(CELLS)), st.integers(1, 300), st.integers(1, 7))
@example("context", 100, 2)
@example("mole", 96, 2)
def test_cells_are_balanced_per_station_and_overall(paradigm, target_count, station_count):
    study_settings, slots_by_station = allocate_stations(paradigm, target_count, station_count)
    all_slots = [slot for station_slots in slots_by_station for slot in station_slots]
    assert len(set(all_slots)) == target_count
    assert max(map(len, slots_by_station)) - min(map(len, slots_by_station)) <= 1
    for slots in (all_slots, *slots_by_station):
        assert compute_imbalance(study_settings, slots, CELLS[paradigm], "condition") <= 1
        if paradigm == "context":
            assert (
                compute_imbalance(study_settings, slots, 8, "condition", "x_side", "border_a") <= 1
            )
        else:
            assert compute_imbalance(study_settings, slots, 16, "group") <= 1


@settings(max_examples=30)
@given(st.sampled_from(list(CELLS)), st.integers(2, 200), st.integers(2, 200))
def test_station_slots_are_disjoint_for_different_sample_sizes(paradigm, first_count, second_count):
    assert not set(allocate_stations(paradigm, first_count, 2)[1][0]) & set(
        allocate_stations(paradigm, second_count, 2)[1][1]
    )


def test_freed_slot_is_reassigned_with_new_sequence(study):
    run_sitting(study, "good")
    assert not run_sitting(study, "careless", careless=True).usable
    run_sitting(study, "left", stop_after=5)
    run_sitting(study, "withdrew")
    edit_participant(study, "withdrew", exclude=1)
    run_sitting(study, "stayed")
    run_sitting(study, "next")
    assert study.participants()["slot"].tolist() == [1, 2, 10002, 20002, 30002, 3]
    assert (
        get_cell(study, "careless", "condition")
        == get_cell(study, "stayed", "condition")
        == "signaled"
    )
    streams = [
        study.schedule(participant_id).list_rows("learning")
        for participant_id in ("careless", "stayed")
    ]
    assert streams[0] != streams[1]


def test_resume_after_replacement_skips_next_slot_of_cell(study):
    run_sitting(study, "late", stop_after=5)
    run_sitting(study, "replacement")
    run_sitting(study, "late", resume=True)
    for participant_id in "abcd":
        run_sitting(study, participant_id)
    assert study.participants()["condition"].value_counts().tolist() == [3, 3]


def test_recorded_slot_is_used_if_cell_is_empty(study):
    run_sitting(study, "1")
    edit_participant(study, "1", slot=None)
    run_sitting(study, "2")
    assert study.record("2").slot == 2


def test_damaged_sessions_do_not_block_enrolment(study):
    run_sitting(study, "1")
    run_sitting(study, "2")
    run_sitting(study, "3", stop_after=5)
    study.get_files("2").record.write_bytes(b"")
    study.get_files("3").get_table_path(study.tables["learning"]).write_bytes(b"not a table\n")
    assert run_sitting(study, "4").usable
    assert study.record("4").slot == 10003


def test_station_continues_after_quota(tmp_path):
    study = create_small_study(
        tmp_path / "s", sample={"participants": 2, "stations": ["East", "West"]}
    )
    run_sitting(study, "1", station="west ")
    run_sitting(study, "2", station="WEST")
    assert study.participants()["slot"].tolist() == [10, 11]


def test_enrolment_rejects_unknown_station(tmp_path):
    study = create_small_study(tmp_path / "s", sample={"stations": ["East", "West"]})
    with pytest.raises(UserError, match="Did you mean 'east'"):
        run_sitting(study, "3", station="eats")
    assert study.participants().empty


def test_enrolment_rejects_used_unknown_and_invalid_ids(study):
    run_sitting(study, "Ab1")
    run_sitting(study, "sub-7", stop_after=3)
    with pytest.raises(UserError, match="already finished"):
        run_sitting(study, "aB1")
    with pytest.raises(UserError, match="--resume"):
        run_sitting(study, " 7 ")
    with pytest.raises(UserError, match="Unfinished: sub-7"):
        run_sitting(study, "007", resume=True)
    with pytest.raises(UserError, match="cannot be a participant ID"):
        run_sitting(study, "../7")


def test_failed_start_frees_id(study):
    with pytest.raises(RuntimeError), enrol_participant(study, "1"):
        raise RuntimeError
    assert study.participants().empty
    assert run_sitting(study, "1").usable


def test_enrolment_rejects_changed_settings(study):
    run_sitting(study, "1")
    path = study.path / "study.toml"
    path.write_text(path.read_text("utf-8").replace("= 1200", "= 900"), "utf-8")
    with pytest.raises(UserError, match="stimulus_ms was 1200 and is now 900"):
        run_sitting(Study.open(study.path), "2")


def test_concurrent_enrolments_get_distinct_slots_and_ids(study):
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", ENROLMENT_SCRIPT, study.path, *ids],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )
        for ids in (["both", "a1", "a2", "a3"], ["both", "b1", "b2", "b3"])
    ]
    try:
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * 2
        for process in processes:
            process.stdin.write("go\n")
        lines = [line for r in processes for line in islice(iter(r.stdout.readline, "done\n"), 4)]
        enrolled = [line.split() for line in lines]
        assert sorted(participant_id for participant_id, _ in enrolled) == [
            "a1",
            "a2",
            "a3",
            "b1",
            "b2",
            "b3",
            "both",
        ]
        assert sorted(int(slot) for _, slot in enrolled) == list(range(1, 8))
        assert list_resumable_ids(study) == []
        with pytest.raises(UserError, match="running in another window"):
            run_sitting(study, "a1", resume=True)
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    assert len(list_resumable_ids(study)) == 7
