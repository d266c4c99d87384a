import shutil

import pandas as pd
import pytest
from data.scripted import (
    copy_built_in_images,
    copy_study,
    create_small_study,
    edit_participant,
    get_cell,
    hash_files,
    run_sitting,
)

from tempolearn.data import Study, merge_studies, rename_participant
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.participants_file import write_participants
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate


def run_merge(study, *sources, **options):
    """Merge, and return each participant's actions without the notes on the whole study."""
    report = merge_studies(study, sources, **options).dropna(subset="participant_id")
    return [f"{row.participant_id} {row.action}" for row in report.itertuples()]


def get_merge_error(study, *sources):
    before = [hash_files(directory.path) for directory in (study, *sources)]
    with pytest.raises(UserError) as error:
        merge_studies(study, sources)
    assert [hash_files(directory.path) for directory in (study, *sources)] == before
    return str(error.value)


def get_partial_merge_error(study, *sources):
    with pytest.raises(UserError, match="Everyone else was merged") as error:
        merge_studies(study, sources)
    return str(error.value)


def list_ids(study):
    return study.participants()["participant_id"].tolist()


def replace_in_file(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def get_learning_path(study, participant_id):
    return study.get_files(participant_id).get_table_path(study.tables["learning"])


def resave_csv(path):
    table = pd.read_csv(path).sort_values("object").iloc[:, ::-1]
    table.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-8-sig")


def test_merge_copies_session_exactly_and_is_idempotent(study, source_study):
    run_sitting(study, "1")
    run_sitting(source_study, "2", notes="=née", age=31)
    edit_participant(source_study, "2", consent="12,5")
    (source_study.get_files("2").directory / "consent form.pdf").write_bytes(b"%PDF")
    source_checksums = hash_files(source_study.path)
    assert run_merge(study, source_study) == ["sub-2 added"]
    assert hash_files(study.get_files("2").directory) == hash_files(
        source_study.get_files("2").directory
    )
    assert [get_cell(study, "2", name) for name in ("notes", "age", "consent")] == [
        "=née",
        31,
        "12,5",
    ]
    merged = hash_files(study.path)
    assert run_merge(study, source_study, source_study) == ["sub-2 unchanged"] * 2
    assert (hash_files(study.path), hash_files(source_study.path)) == (merged, source_checksums)


def test_merge_reports_shared_slot(study, source_study):
    run_sitting(study, "1")
    run_sitting(source_study, "2")
    notes = merge_studies(study, source_study).query("action == 'note'")["detail"]
    assert "share a slot, and so a sequence: sub-1 and sub-2" in notes.item()


def test_merge_rejects_id_collision_until_rename(study, source_study):
    run_sitting(study, "a7")
    run_sitting(source_study, "2")
    run_sitting(source_study, "A7")
    message = get_merge_error(study, source_study)
    assert str(study.get_files("a7").directory) in message
    assert str(source_study.get_files("A7").directory) in message
    rename_participant(source_study, "A7", "8")
    assert run_merge(study, source_study) == ["sub-2 added", "sub-8 added"]


def test_merge_rejects_id_collision_between_sources(study, source_study, tmp_path):
    third = copy_study(study, tmp_path / "third")
    run_sitting(source_study, "1")
    run_sitting(third, "1")
    assert str(third.get_files("1").directory) in get_merge_error(study, source_study, third)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("study.toml", "seed = 5", "seed = 6", "seed is 5 in the first and 6 in the second"),
        ("study.toml", "= 1200", "= 900", "timing.stimulus_ms is 1200 in the first and 900"),
        ("instructions.toml", "Too slow", "Faster!", "the text practice_slow is Too slow"),
    ],
)
def test_merge_rejects_different_settings_or_texts(study, source_study, file, old, new, expected):
    replace_in_file(source_study.path / file, old, new)
    run_sitting(source_study, "1")
    message = get_merge_error(study, source_study)
    assert all(part in message for part in (expected, str(study.path), str(source_study.path)))


def test_merge_rejects_different_recorded_settings(study, source_study):
    replace_in_file(source_study.path / "study.toml", "= 1200", "= 900")
    run_sitting(source_study, "1")
    replace_in_file(source_study.path / "study.toml", "= 900", "= 1200")
    assert "as the sessions ran, timing.stimulus_ms" in get_merge_error(study, source_study)


def test_merge_rejects_different_stimuli(tmp_path):
    custom = create_small_study(tmp_path / "custom", stimuli={"folder": "images"})
    copy_built_in_images(custom)
    source_study = copy_study(custom, tmp_path / "source")
    (source_study.path / "images" / "object-01.png").rename(
        source_study.path / "images" / "object-12.png"
    )
    assert "the stimulus object-1 differs" in get_merge_error(custom, source_study)


def test_merge_requires_same_data_source(study, tmp_path):
    one, other = (simulate(study, 1, tmp_path / name, seed=len(name)) for name in ("a", "bb"))
    assert "human in the first and simulated (synthetic)" in get_merge_error(study, one)
    run_sitting(study, "1")
    assert "simulated (synthetic) in the first and human" in get_merge_error(one, study)
    assert "with different data" in get_merge_error(one, other)
    rename_participant(other, "001", "101")
    assert run_merge(one, other) == ["sub-101 added"]


def test_merge_rejects_rehearsal_with_real_sessions(study, source_study):
    run_sitting(study, "1")
    run_sitting(source_study, "2", virtual_display=1)
    assert "the display is real in the first and virtual" in get_merge_error(study, source_study)


def test_merge_updates_resumed_and_renamed_session(study, source_study, tmp_path):
    run_sitting(source_study, "1", stop_after=8)
    run_merge(study, source_study)
    stale = copy_study(source_study, tmp_path / "backup")
    run_sitting(source_study, "1", resume=True, stop_after=4)
    assert run_merge(study, source_study) == ["sub-1 updated"]
    run_sitting(source_study, "1", resume=True)
    rename_participant(source_study, "1", "10")
    run_sitting(source_study, "1")
    assert run_merge(study, source_study) == ["sub-10 renamed", "sub-1 added"]
    assert run_merge(study, stale) == ["sub-10 unchanged"]
    for participant_id in ("1", "10"):
        assert hash_files(study.get_files(participant_id).directory) == hash_files(
            source_study.get_files(participant_id).directory
        )
    pd.testing.assert_frame_equal(study.participants(), source_study.participants())


def test_merge_keeps_id_corrected_in_target(study, source_study):
    run_sitting(source_study, "1", stop_after=8)
    run_merge(study, source_study)
    rename_participant(study, "1", "10")
    run_sitting(source_study, "1", resume=True)
    assert run_merge(study, source_study) == ["sub-10 updated"]
    assert (get_cell(study, "10", "status"), len(study.record("10").id_changes)) == ("complete", 1)
    assert study.find_altered_files().empty
    rename_participant(source_study, "1", "11")
    assert "one session under two IDs" in get_merge_error(study, source_study)


def test_merge_rejects_session_resumed_in_both_copies(study, source_study):
    run_sitting(source_study, "1", stop_after=8)
    run_merge(study, source_study)
    run_sitting(source_study, "1", resume=True)
    run_sitting(study, "1", resume=True, stop_after=3)
    assert "different data for the same session" in get_merge_error(study, source_study)


def test_merge_accepts_resaved_file(study, source_study):
    run_sitting(source_study, "1")
    run_sitting(source_study, "2")
    resave_csv(get_learning_path(source_study, "2"))
    assert run_merge(study, source_study) == ["sub-1 added", "sub-2 added"]
    resave_csv(get_learning_path(source_study, "1"))
    assert run_merge(study, source_study) == ["sub-1 unchanged", "sub-2 unchanged"]
    assert study.find_altered_files()[["participant_id", "problem"]].to_numpy().tolist() == [
        ["sub-2", "saved again"]
    ]


def test_merge_rejects_changed_value(study, source_study):
    run_sitting(source_study, "1")
    run_merge(study, source_study)
    replace_in_file(get_learning_path(source_study, "1"), "1.20000", "1.20001")
    before = hash_files(study.path)
    assert f"{get_learning_path(source_study, '1')} is altered" in get_merge_error(
        study, source_study
    )
    (detail,) = merge_studies(study, source_study, accept_altered=True)["detail"]
    assert all(
        str(get_learning_path(directory, "1")) in detail for directory in (study, source_study)
    )
    assert hash_files(study.path) == before


def test_merge_restores_missing_file_from_complete_source(study, source_study, tmp_path):
    run_sitting(source_study, "1")
    broken = copy_study(source_study, tmp_path / "backup")
    get_learning_path(broken, "1").unlink()
    assert f"{get_learning_path(broken, '1')} is missing" in get_merge_error(study, broken)
    assert run_merge(study, broken, accept_altered=True) == ["sub-1 added"]
    assert run_merge(study, broken) == ["sub-1 unchanged"]
    assert run_merge(study, source_study) == ["sub-1 updated"]
    assert study.find_altered_files().empty


def test_merge_keeps_edits_of_both_copies(study, source_study, tmp_path):
    run_sitting(source_study, "1", age=25, notes="tired")
    run_merge(study, source_study)
    stale = copy_study(source_study, tmp_path / "backup")
    edit_participant(study, "1", exclude=1, exclude_reason="withdrew")
    edit_participant(source_study, "1", age=26, notes=None)
    assert run_merge(study, source_study) == ["sub-1 edited"] * 2
    assert run_merge(study, stale) == ["sub-1 note"] * 2
    run_merge(source_study, study)
    for directory in (study, source_study):
        assert (get_cell(directory, "1", "exclude"), get_cell(directory, "1", "age")) == (1, 26)
        assert pd.isna(get_cell(directory, "1", "notes"))


def test_merge_rejects_conflicting_edits_until_equal(study, source_study):
    run_sitting(source_study, "1", age=25)
    run_merge(study, source_study)
    edit_participant(study, "1", age=52)
    edit_participant(source_study, "1", age=26)
    assert f"sub-1 has age 52 in {study.path} and 26 in {source_study.path}" in get_merge_error(
        study, source_study
    )
    edit_participant(study, "1", age=26)
    run_merge(study, source_study)
    edit_participant(source_study, "1", age=27)
    assert run_merge(study, source_study) == ["sub-1 edited"]


def test_merge_joins_edits_without_shared_history(study, tmp_path):
    run_sitting(study, "1")
    source_study = copy_study(study, tmp_path / "source")
    edit_participant(study, "1", notes="late")
    edit_participant(source_study, "1", exclude=1)
    assert run_merge(study, source_study) == ["sub-1 edited"]
    assert (get_cell(study, "1", "notes"), get_cell(study, "1", "exclude")) == ("late", 1)


def test_merge_skips_running_session(study, source_study):
    with enrol_participant(source_study, "1"):
        assert run_merge(study, source_study) == ["sub-1 note"]
    assert study.participants().empty


def test_merge_takes_pilots_only_with_pilot_option(study, source_study):
    run_sitting(Study.open(source_study, pilot=True), "test")
    assert run_merge(study, source_study) == []
    assert run_merge(study, source_study, pilot=True) == ["sub-test added"]
    assert study.participants().empty


def test_merge_rejects_invalid_source_directory(study, tmp_path):
    assert "is the study itself" in get_merge_error(study, study)
    with pytest.raises(UserError, match="is not a study directory"):
        merge_studies(study, tmp_path)


def duplicate_session(study, old, new):
    """Copy a participant's directory and row under another ID, as a user might by hand."""
    for name, path in study.get_files(old).list_paths().items():
        (target := study.get_files(new).resolve_path(name)).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(path, target)
    rows = study.participants()
    copy = rows[rows["participant_id"] == f"sub-{old}"].assign(participant_id=f"sub-{new}")
    write_participants(study.root, study.paradigm, pd.concat([rows, copy]))


def test_merge_skips_duplicate_session_until_one_is_excluded(study, source_study):
    run_sitting(source_study, "2")
    duplicate_session(source_study, "2", "1")
    assert "are the same session" in get_partial_merge_error(study, source_study)
    assert list_ids(study) == ["sub-2"]
    edit_participant(source_study, "1", exclude=1)
    assert run_merge(study, source_study) == ["sub-2 unchanged", "sub-1 note"]


def test_merge_takes_exclusion_of_damaged_session_and_everyone_else(study, source_study):
    run_sitting(source_study, "1")
    run_merge(study, source_study)
    run_sitting(source_study, "2")
    source_study.get_files("1").record.write_bytes(b"")
    assert "set their exclude to 1" in get_partial_merge_error(study, source_study)
    edit_participant(source_study, "1", exclude=1)
    assert run_merge(study, source_study) == ["sub-1 note", "sub-1 edited", "sub-2 unchanged"]
    assert get_cell(study, "1", "exclude") == 1


def test_merge_restores_damaged_target_record(study, source_study, tmp_path):
    other_source = copy_study(source_study, tmp_path / "other")
    run_sitting(source_study, "1")
    run_sitting(other_source, "2")
    run_merge(study, source_study)
    study.get_files("1").record.write_bytes(b"")
    edit_participant(study, "1", age=40)
    assert run_merge(study, other_source) == ["sub-1 note", "sub-2 added"]
    assert run_merge(study, source_study) == ["sub-1 updated"]
    assert hash_files(study.get_files("1").directory) == hash_files(
        source_study.get_files("1").directory
    )
    assert get_cell(study, "1", "age") == 40


def test_merge_restores_deleted_directory(study, source_study):
    run_sitting(source_study, "1")
    run_merge(study, source_study)
    shutil.rmtree(study.get_files("1").directory)
    edit_participant(study, "1", age=40)
    assert run_merge(study, source_study) == ["sub-1 added"]
    assert (get_cell(study, "1", "age"), len(study.table("learning"))) == (40, 20)


def test_merge_rejects_exclusion_in_conflicted_copy(study, source_study):
    run_sitting(source_study, "1")
    (source_study.path / "participants (conflicted copy).csv").write_text(
        "participant_id,exclude\n1,1\n"
    )
    assert "conflicted copy" in get_merge_error(study, source_study)


DAMAGES = {
    "altered table": lambda study: replace_in_file(get_learning_path(study, "1"), "1.2", "1.3"),
    "missing table": lambda study: get_learning_path(study, "1").unlink(),
    "unreadable record": lambda study: study.get_files("1").record.write_bytes(b""),
    "missing directory": lambda study: shutil.rmtree(study.get_files("1").directory),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_source_session_does_not_block_other_sessions(study, source_study, damage):
    run_sitting(source_study, "1")
    run_sitting(source_study, "2")
    DAMAGES[damage](source_study)
    message = get_partial_merge_error(study, source_study)
    assert f"sub-1: {source_study.get_files('1').directory}" in message and "(1 added)" in message
    assert list_ids(study) == ["sub-2"]
    assert hash_files(study.get_files("2").directory) == hash_files(
        source_study.get_files("2").directory
    )
    expected = "sub-1 added" if "table" in damage else "sub-1 note"
    assert run_merge(study, source_study, accept_altered=True) == [expected, "sub-2 unchanged"]


def test_altered_target_file_is_kept_and_does_not_block_other_sessions(study, source_study):
    run_sitting(source_study, "1")
    run_merge(study, source_study)
    run_sitting(source_study, "2")
    DAMAGES["altered table"](study)
    before = hash_files(study.get_files("1").directory)
    assert f"{get_learning_path(study, '1')} is altered" in get_partial_merge_error(
        study, source_study
    )
    assert list_ids(study) == ["sub-1", "sub-2"]
    assert hash_files(study.get_files("1").directory) == before


def test_conflict_beside_damage_merges_nothing(study, source_study):
    for participant_id in ("1", "2", "3"):
        run_sitting(source_study, participant_id)
    run_sitting(study, "3")
    DAMAGES["missing table"](source_study)
    message = get_merge_error(study, source_study)
    assert message.startswith("Nothing was merged") and "sub-3 is in both" in message
    assert f"{get_learning_path(source_study, '1')} is missing" in message
