"""Groups of participants: allocation, corrections, status, merge and export."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, get_cell, run_sitting
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study, export_bids, merge_studies, study_status, verdicts
from tempolearn.data.allocation import get_station_quota, iterate_station_slots
from tempolearn.design import default_settings, get_factors
from tempolearn.errors import UserError
from tempolearn.experiment.participant_dialog import parse_dialog_entries

SAMPLE = {"groups": ["Child", "adult"], "participants": 8}


@pytest.fixture
def study(tmp_path):
    return create_small_study(tmp_path / "study", sample=SAMPLE)


def count_cells(study):
    rows = Study.open(study).participants()
    return Counter(zip(rows["participant_group"], rows["condition"], strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_planned_slots_are_balanced_within_each_group_across_stations(seed):
    rng = np.random.default_rng(seed)
    groups, stations = list("abcd")[: rng.integers(2, 5)], list("xyz")[: rng.integers(1, 4)]
    sample = {"groups": groups, "stations": stations, "participants": int(rng.integers(20, 90))}
    settings = default_settings("context", seed).changed(sample=sample)
    slots = [
        slot
        for name in stations
        for slot in islice(
            iterate_station_slots(settings, name), len(get_station_quota(settings, name))
        )
    ]
    assert len(set(slots)) == sample["participants"]
    factors = [get_factors(settings, slot) for slot in slots]
    counts = Counter((each["participant_group"], each["condition"]) for each in factors)
    assert len(counts) == 2 * len(groups)
    assert max(counts.values()) - min(counts.values()) <= 1


def test_two_rooms_balance_each_group_in_any_order_of_arrival(tmp_path):
    east = create_small_study(tmp_path / "east", sample=SAMPLE | {"stations": ["east", "west"]})
    west = copy_study(east, tmp_path / "west")
    for name, group in {"1": "child", "2": " CHILD", "3": "adult"}.items():
        run_sitting(east, name, participant_group=group, station="east")
    for name in "45":
        run_sitting(west, name, participant_group="adult", station="west")
    merge_studies(east, west)
    cells = study_status(east).cells.set_index(["participant_group", "condition"])
    assert cells["usable"].to_dict() == count_cells(east)
    assert list(cells["usable"]) == [1, 2, 1, 1]
    assert list(cells["needed"]) == [1, 0, 1, 1]
    assert "participant_group" in CliRunner().invoke(app, ["status", str(east.path)]).output
    exported = export_bids(east, tmp_path / "bids")
    assert list(exported["participant_group"]) == ["child"] * 2 + ["adult"] * 3


def test_corrected_group_counts_and_frees_the_slot(study, tmp_path):
    run_sitting(study, "1", participant_group="child")
    edit_participant(study, "1", participant_group="Adult")
    run_sitting(study, "2", participant_group="adult")
    run_sitting(study, "3", participant_group="child")
    assert count_cells(study) == Counter(
        [("adult", "unsignaled"), ("adult", "signaled"), ("child", "unsignaled")]
    )
    assert get_cell(study, "3", "slot") == 10_001
    assert export_bids(study, tmp_path / "bids")["participant_group"][0] == "adult"
    assert Study.open(study).find_altered_files().empty
    edit_participant(study, "1", participant_group="adlt")
    with pytest.raises(UserError, match=r"sub-1 has participant_group 'adlt'.*child, adult"):
        verdicts(Study.open(study))


def test_invalid_group_is_refused_before_anything_is_stored(study):
    for group, message in {None: "needs --group", "chld": "Did you mean 'child'"}.items():
        with pytest.raises(UserError, match=message):
            run_sitting(study, "1", participant_group=group)
    with pytest.raises(UserError, match="Choose the participant's group"):
        parse_dialog_entries(study, {"participant_id": "1", "experimenter": "AB"})
    assert study.participants().empty
    run_sitting(study, "1", participant_group="child", stop_after=3)
    with pytest.raises(UserError, match="has participant_group child, not adult"):
        run_sitting(study, "1", participant_group="adult", resume=True)
    assert run_sitting(study, "1", resume=True).usable


def test_groups_cannot_change_after_the_first_participant(study):
    run_sitting(study, "1", participant_group="child")
    settings_file = study.path / "study.toml"
    text = settings_file.read_text("utf-8")
    settings_file.write_text(
        text.replace('groups = ["child",', 'groups = ["teen", "child",'), "utf-8"
    )
    with pytest.raises(UserError, match=r"sample\.groups was"):
        run_sitting(study, "2", participant_group="teen")
    assert Study.open(study).settings.sample.groups == ("child", "adult")


def test_study_without_groups_has_no_group_column(tmp_path):
    study = create_small_study(tmp_path)
    with pytest.raises(UserError, match=r"no groups under \[sample\]"):
        run_sitting(study, "1", participant_group="child")
    run_sitting(study, "1")
    assert "participant_group" not in study.participants()
    for name in ("participants.csv", "participants.json"):
        assert "participant_group" not in (tmp_path / name).read_text("utf-8")


@pytest.mark.parametrize("groups", [["a"], ["a", "A"], ["a", "NA"], ["a", "=b"], ["a", "session2"]])
def test_invalid_group_names_are_refused(groups):
    with pytest.raises(UserError, match=r"sample\.groups"):
        default_settings("mole", 1).changed(sample={"groups": groups})
