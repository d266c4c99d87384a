"""An exclusion that would be ignored stops every result, but never a session."""

import shutil

import pandas as pd
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, run_sitting

from tempolearn.analysis import analyze
from tempolearn.data import export_bids
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.errors import UserError

COPY_NAMES = [
    "participants (conflicted copy).csv",
    "participants (lab's conflicted copy 2031-05-17).csv",
    "participants-DESKTOP-4F2K.csv",
    "participants.sync-conflict-20310517-093000-ABCDEFG.csv",
    "participants - Copy.csv",
    "Copy of Participants.CSV",
    "participants 2.csv",
    "participants.csv.txt",
    "participants.xlsx",
]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    study = create_small_study(tmp_path_factory.mktemp("template") / "study")
    run_sitting(study, "001", age=21.5, notes="müde")
    run_sitting(study, "002")
    return study


@pytest.fixture
def study(template, tmp_path):
    return copy_study(template, tmp_path / "study")


def save_edited(study, modify, file_name="participants.csv"):
    cells = modify(pd.read_csv(study.path / "participants.csv", keep_default_na=False))
    if file_name.endswith(".xlsx"):
        cells.to_excel(study.path / file_name, index=False)
    else:
        cells.to_csv(study.path / file_name, index=False)


def check_edits(study):
    check_participant_edits(study.root, study.paradigm)


@pytest.mark.parametrize(
    ("modify", "file_name", "message"),
    [
        (
            lambda cells: cells.assign(exclude_reason=["", "withdrew"]),
            "participants.csv",
            "row 3: sub-002 has an exclude_reason, but exclude is not 1",
        ),
        (lambda cells: cells.drop(columns="exclude"), "participants.csv", "no 'exclude' column"),
        (
            lambda cells: cells.rename(columns={"exclude": "Excluded?"}),
            "participants.csv",
            "Name it 'exclude'",
        ),
        (lambda cells: cells.assign(exclude=[0, 1]), COPY_NAMES[0], r"copy\).csv has exclude = 1"),
    ],
    ids=["reason only", "deleted column", "renamed column", "conflicted copy"],
)
def test_ignored_exclusion_stops_results_after_next_session(
    study, tmp_path, modify, file_name, message
):
    save_edited(study, modify, file_name)
    assert run_sitting(study, "003").usable
    with pytest.raises(UserError, match=message):
        export_bids(study, tmp_path / "output")
    with pytest.raises(UserError, match=message):
        analyze(study)
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize("file_name", COPY_NAMES)
def test_copy_is_refused_only_while_its_edit_is_missing(study, file_name):
    save_edited(study, lambda cells: cells.assign(exclude=[0, 1]), file_name)
    with pytest.raises(UserError, match=r"has exclude = 1 for sub-002, and participants.csv"):
        check_edits(study)
    edit_participant(study, "002", exclude=1)
    check_edits(study)


def test_copy_with_other_edit_is_refused(study):
    save_edited(study, lambda cells: cells.assign(age=[22, "n/a"]), "participants.xlsx")
    with pytest.raises(UserError, match="has age = 22 for sub-001"):
        check_edits(study)


def test_unreadable_copy_is_refused(study):
    (study.path / "participants.numbers").write_bytes(b"PK\x03\x04")
    with pytest.raises(UserError, match=r"participants.numbers cannot be checked"):
        check_edits(study)


def test_backups_lock_files_and_unrelated_sheets_are_accepted(study):
    shutil.copy(study.path / "participants.csv", study.path / "participants - Copy.csv")
    (study.path / "~$participants.xlsx").write_bytes(b"lock")
    (study.path / "participants_paid.csv").write_text("participant_id,paid\n1,yes\n1,no\n")
    (study.path / "participants_booked.csv").write_text("date,time\n")
    edit_participant(study, "002", exclude=1, exclude_reason="withdrew")
    run_sitting(study, "003")
    check_edits(study)
