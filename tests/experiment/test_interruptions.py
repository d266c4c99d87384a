"""Crashes, stops, full disks and changed studies, on a simulated screen."""

import errno
import os
import random

import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.errors import UserError
from tempolearn.testing import PressKey, SimulatedCrash, SimulatedScreen

DESIGNS = {
    "context": {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "afc_trials": 6},
    "mole": {"rounds": 2, "games_per_round": 2, "similarity_trials": 21},
}
PARTICIPANTS = {"context": ContextParticipant, "mole": MoleParticipant}


def create_study(tmp_path, paradigm="context"):
    return Study.create(tmp_path / "a stüdy", paradigm, 5, design=DESIGNS[paradigm])


def run_until_crash(study, at, **options):
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(PARTICIPANTS[study.paradigm](), crash_at=at).run(study, "007", **options)


def read_raw_files(study):
    return {path: path.read_bytes() for path in study.get_files("007").directory.glob("beh/*.csv")}


@pytest.mark.parametrize("paradigm", DESIGNS)
@pytest.mark.parametrize("seed", range(3))
def test_crashes_and_partial_lines_save_each_trial_once(tmp_path, paradigm, seed):
    study, rng, verdict, earlier_files = (
        create_study(tmp_path, paradigm),
        random.Random(seed),
        None,
        {},
    )
    while verdict is None:
        screen = SimulatedScreen(PARTICIPANTS[paradigm](), crash_at=rng.uniform(1, 25))
        try:
            verdict = screen.run(study, "007", resume=study.get_files("007").directory.exists())
        except SimulatedCrash:
            verdict = study.record("007").checksums or None
        assert all(
            read_raw_files(study)[path].startswith(content)
            for path, content in earlier_files.items()
        )
        earlier_files = read_raw_files(study)
        if earlier_files and not verdict:
            with rng.choice(sorted(earlier_files)).open("ab") as file:
                file.write(rng.choice([b"12.5,0.3", b"\0\0\0\0", b'1,"caf\xc3']))
    schedule = study.schedule("007")
    for name in set(schedule.tables) & set(study.tables):
        table = study.table(name)
        for column in set(schedule.tables[name]) & set(table):
            assert list(table[column]) == list(schedule.tables[name][column])
        assert (table.onset.diff().dropna() > 0).all()
    main = study.table("learning" if paradigm == "context" else "game")
    after_gap = main.sitting.diff() > 0
    assert after_gap.any()
    assert list(main.resumed[1:]) == list(after_gap[1:])
    second = (
        main.position == 2
        if paradigm == "context"
        else main.location.shift().gt(0) & main.location.gt(0)
    )
    assert list(main.spoiled) == list(after_gap & second)
    assert list(study.participants().status) == ["complete"]
    assert study.find_altered_files().empty


def test_resume_spoils_unanswered_probe_and_skips_answered_probe(
    tmp_path,
):
    SimulatedScreen(MoleParticipant()).run(baseline := create_study(tmp_path / "baseline", "mole"))
    probe = baseline.table("prediction").iloc[1]
    for time_s, spoiled in ((probe.onset + 0.1, 1), (probe.onset + 0.6, 0)):
        run_until_crash(study := create_study(tmp_path / str(spoiled), "mole"), time_s)
        SimulatedScreen(MoleParticipant()).run(study, "007", resume=True)
        assert list(study.table("prediction").spoiled) == [0, spoiled] + [0] * 6
        assert list(study.table("prediction").points) == list(baseline.table("prediction").points)


def test_resume_keeps_earlier_points(tmp_path):
    run_until_crash(study := create_study(tmp_path, "mole"), 60)
    screen = SimulatedScreen(MoleParticipant())
    screen.run(study, "007", resume=True)
    figures = [getattr(scene[-1].drawable, "figure", None) for _, scene in screen.shown_scenes]
    total = 4 * 27 * 25 + study.table("prediction").points.sum()
    assert [figure.text for figure in figures if figure][-1] == f"Total: {total:,.0f}"


def test_resume_restores_reconstruction_pairs(tmp_path):
    run_until_crash(study := create_study(tmp_path), 1.7, task="reconstruction")
    participant = ContextParticipant()
    participant.drags = []
    SimulatedScreen(participant).run(study, "007", resume=True)
    built = study.table("reconstruction").set_index("slot")[["first", "second"]].stack().dropna()
    assert built.to_dict() == {
        (1, "first"): participant.bank[0],
        (1, "second"): participant.bank[2],
        (20, "second"): participant.bank[1],
    }


def test_resume_accepts_table_resaved_by_spreadsheet(tmp_path):
    run_until_crash(study := create_study(tmp_path), 50)
    path = study.get_files("007").get_table_path(study.tables["learning"])
    resaved = path.read_bytes().replace(b",", b";").replace(b".", b",").replace(b"\n", b"\r\n")
    path.write_bytes(resaved)
    assert SimulatedScreen(ContextParticipant()).run(study, "007", resume=True).usable
    assert list(study.table("learning").trial) == list(range(1, 41))
    assert resaved in [backup.read_bytes() for backup in path.parent.iterdir()]


def test_only_three_escapes_stop_session(tmp_path):
    study, screen = create_study(tmp_path), SimulatedScreen(ContextParticipant())
    for time_s in (130, 135, 135.5, 150, 150.3, 150.6):
        screen.send(PressKey(time_s, "escape"))
    with pytest.raises(UserError, match="--participant sub-007 --resume"):
        screen.run(study, "007")
    assert screen.time == pytest.approx(150.6, abs=0.02)
    assert len(study.table("learning")) > 10


def test_used_id_is_rejected_without_changes(tmp_path):
    run_until_crash(study := create_study(tmp_path), 40)
    before = read_raw_files(study)
    with pytest.raises(UserError, match="already in use"):
        SimulatedScreen(ContextParticipant()).run(study, "sub-007")
    assert read_raw_files(study) == before
    SimulatedScreen(ContextParticipant()).run(study, "007", resume=True)
    with pytest.raises(UserError, match="already finished"):
        SimulatedScreen(ContextParticipant()).run(study, "007", resume=True)
    assert list(study.participants().participant_id) == ["sub-007"]


def test_full_disk_stops_session_resumably(tmp_path, monkeypatch):
    study, screen, fsync = create_study(tmp_path), SimulatedScreen(ContextParticipant()), os.fsync

    def fsync_until_full(file):
        if screen.time > 140:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(file)

    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"No space left.*--resume"):
        patch.setattr(os, "fsync", fsync_until_full)
        screen.run(study, "007")
    assert SimulatedScreen(ContextParticipant()).run(study, "007", resume=True).usable
    assert list(study.table("learning").trial) == list(range(1, 41))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "study.toml",
            "stimulus_ms = 1200",
            "stimulus_ms = 900",
            "stimulus_ms was 1200 and is now 900",
        ),
        ("instructions.toml", "Welcome\n", "Hello\n", "instructions.welcome"),
    ],
)
def test_changed_study_runs_only_pilots(tmp_path, file, old, new, message):
    SimulatedScreen(ContextParticipant()).run(study := create_study(tmp_path), "1")
    text = (study.path / file).read_text(encoding="utf-8")
    (study.path / file).write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        SimulatedScreen(ContextParticipant()).run(study.path, "2")
    assert SimulatedScreen(ContextParticipant()).run(study.path, "2", pilot=True).usable
    assert list(study.participants().participant_id) == ["sub-1"]


def test_missing_glyphs_abort_enrolment(tmp_path):
    study = create_study(tmp_path)
    (study.path / "instructions.toml").write_text('finish = "終了"', encoding="utf-8")
    with pytest.raises(UserError, match="了終"):
        SimulatedScreen(ContextParticipant()).run(study)
    assert study.participants().empty
