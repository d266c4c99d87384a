"""An older copy never reverts an edit of participants.csv, whatever the order of the merges."""

import json
import random
import shutil
from datetime import datetime

import pandas as pd
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, get_cell, run_sitting

from tempolearn.data import Study, merge_studies
from tempolearn.errors import UserError

EDITS = {"exclude": 1, "notes": "second note", "age": 52, "gender": None, "consent": "paper"}


@pytest.fixture
def enrolled(source_study):
    run_sitting(source_study, "1", age=25, gender="f", notes="first note")
    return source_study


def get_cells(study, columns=EDITS):
    row = study.participants().set_index("participant_id").loc["sub-1"]
    return {name: None if pd.isna(row.get(name)) else row[name] for name in columns}


def copy_without_times(study, path):
    return Study.open(shutil.copytree(study.path, path, copy_function=shutil.copy))


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0, 1)])
@pytest.mark.parametrize("in_one_call", [True, False])
def test_backup_does_not_revert_edits(study, enrolled, tmp_path, order, in_one_call):
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(enrolled, "1", **EDITS)
    backup = copy_without_times(backup, tmp_path / "download")
    sources = [(enrolled, backup)[index] for index in order]
    for others in [sources] if in_one_call else sources:
        merge_studies(study, others)
    merge_studies(enrolled, [backup, study])
    assert get_cells(study) == get_cells(enrolled) == EDITS


def test_backup_copied_without_times_does_not_revert_second_edit(study, enrolled, tmp_path):
    edit_participant(enrolled, "1", age=26)
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(enrolled, "1", age=27)
    merge_studies(study, enrolled)
    report = merge_studies(study, copy_without_times(backup, tmp_path / "download"))
    assert get_cell(study, "1", "age") == 27
    assert "keeps age 27: 26 in" in report["detail"].item()


@pytest.mark.parametrize("copy", [copy_study, copy_without_times])
def test_restored_backup_that_runs_more_sessions_reverts_nothing(study, enrolled, tmp_path, copy):
    edit_participant(enrolled, "1", notes="intermediate note")
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(enrolled, "1", **EDITS)
    merge_studies(study, enrolled)
    shutil.rmtree(enrolled.path)
    restored = copy(backup, enrolled.path)
    run_sitting(restored, "2")
    merge_studies(study, restored)
    assert get_cells(study) == EDITS
    merge_studies(restored, study)
    assert get_cells(restored, ["exclude", "consent"]) == {"exclude": 1, "consent": "paper"}


def test_deleted_text_stays_deleted_and_is_stored_nowhere(study, enrolled, tmp_path):
    edit_participant(enrolled, "1", diagnosis="migraine")
    backup = copy_study(enrolled, tmp_path / "backup")
    merge_studies(study, enrolled)
    edit_participant(enrolled, "1", diagnosis=None, notes=None)
    merge_studies(study, [enrolled, backup])
    content = b"".join(path.read_bytes() for path in study.path.rglob("*") if path.is_file())
    assert b"migraine" not in content and b"first note" not in content


def test_exclusion_of_unknown_order_is_refused(study, enrolled, tmp_path):
    edit_participant(enrolled, "1", exclude=1)
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(enrolled, "1", exclude=0)
    merge_studies(study, enrolled)
    with pytest.raises(UserError, match=r"sub-1 has exclude 0 in .* and 1 in"):
        merge_studies(study, backup)


def test_lifted_exclusion_reaches_source_and_is_not_reverted(study, enrolled, tmp_path):
    edit_participant(enrolled, "1", exclude=1)
    merge_studies(study, enrolled)
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(study, "1", exclude=0)
    merge_studies(enrolled, study)
    merge_studies(study, [backup, enrolled])
    assert get_cell(study, "1", "exclude") == get_cell(enrolled, "1", "exclude") == 0


def test_edit_in_second_source_is_taken_while_first_continues(study, enrolled, tmp_path):
    merge_studies(study, enrolled)
    second_source = copy_study(study, tmp_path / "second")
    edit_participant(second_source, "1", exclude=1, age=52)
    run_sitting(enrolled, "2")
    merge_studies(study, [enrolled, second_source, enrolled])
    assert get_cells(study, ["exclude", "age"]) == {"exclude": 1, "age": 52}


def test_format_1_history_is_used_and_its_text_is_removed(study, enrolled, tmp_path):
    (enrolled.path / "row_history.json").unlink()
    backup = copy_study(enrolled, tmp_path / "backup")
    edit_participant(enrolled, "1", **EDITS)
    merge_studies(study, enrolled)
    (study.path / "row_history.json").unlink()
    row = study.participants().drop(columns=["participant_id", "virtual_display"]).iloc[0].dropna()
    detail = "notes was 'zeroth note' and is now 'second note'."
    event = {"participant_id": "sub-1", "other": str(enrolled.path), "action": "edited"}
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    log = {
        "merges": [{"time": time, "changes": [event | {"detail": detail}]}],
        "rows": {study.record("1").session_id: [json.loads(row.to_json())]},
    }
    (study.path / "merges.json").write_text(json.dumps(log))

    merge_studies(study, backup)
    assert get_cells(study) == EDITS
    assert " note" not in (study.path / "merges.json").read_text("utf-8")
    edit_participant(enrolled, "1", age=53)
    merge_studies(study, enrolled)
    assert get_cells(study) == EDITS | {"age": 53}


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_backups_and_merges_never_revert_an_edit(tmp_path, seed):
    """Each cell's values are numbered in the order of editing, so a revert is a decrease."""
    rng = random.Random(seed)
    study = create_small_study(tmp_path / "study")
    source_study = copy_study(study, tmp_path / "source")
    run_sitting(source_study, "1", age=20, notes="note 20")
    histories = {"exclude": [0], "age": [20], "notes": ["note 20"], "consent": [None]}
    backups = []

    def get_indices(directory):
        cells = get_cells(directory, histories)
        return {name: histories[name].index(value) for name, value in cells.items()}

    def merge_and_check(target, source):
        target_indices = get_indices(target) if len(target.participants()) else get_indices(source)
        expected = {
            name: max(index, target_indices[name]) for name, index in get_indices(source).items()
        }
        merge_studies(target, source)
        assert get_indices(target) == expected

    for step in range(21, 45):
        action = rng.choice(["edit"] * 4 + ["backup"] * 3 + ["merge"] * 4 + ["reverse", "session"])
        if action == "edit":
            name = rng.choice(list(histories))
            value = {"exclude": 1, "age": step}.get(name, f"note {step}")
            histories[name].append(value)
            edit_participant(source_study, "1", **{name: value})
        elif action == "backup":
            backups.append(
                copy_study(
                    rng.choice([source_study, source_study, study]), tmp_path / f"backup{step}"
                )
            )
        elif action == "session":
            run_sitting(source_study, str(step), stop_after=1)
        else:
            target, other = (study, source_study) if action == "merge" else (source_study, study)
            if len((source := rng.choice([other, *backups])).participants()):
                merge_and_check(target, source)
    merge_and_check(study, source_study)
    assert get_cells(study, histories) == {name: history[-1] for name, history in histories.items()}
