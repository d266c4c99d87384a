"""Every kind of damage to a participant's files is named, and affects that participant only."""

import json
import shutil
import warnings

import pandas as pd
import pytest
from data.scripted import (
    copy_study,
    create_small_study,
    edit_participant,
    get_cell,
    hash_files,
    run_sitting,
)

from tempolearn.data import Study, export_bids, merge_studies, study_status, verdicts
from tempolearn.data.enrolment import enrol_participant
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate

RECORD, SCHEDULE = "session.json", "schedule.json"
REQUIRED_FILES = {
    "context": {RECORD, SCHEDULE, "learning"},
    "mole": {RECORD, SCHEDULE, "game", "similarity"},
}
OPTIONAL_FILES = {
    "context": {"practice", "afc", "awareness", "reconstruction", "moves"},
    "mole": {"practice", "prediction", "clicks"},
}


def truncate_mid_line(path):
    content = path.read_bytes()
    path.write_bytes(content[: content.rfind(b",", 0, len(content) - 8) - 2])


def replace_with_directory(path):
    path.unlink()
    path.mkdir()


def edit_json(path, key, value):
    content = target = json.loads(path.read_text("utf-8"))
    *parents, name = key.split(".")
    for parent in parents:
        target = target[int(parent) if parent.isdigit() else parent]
    target[name] = value
    path.write_text(json.dumps(content), "utf-8")


def keep_lines(path, selection):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(selection(lines)))


FILE_DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": truncate_mid_line,
    "binary": lambda path: path.write_bytes(bytes(range(256))),
    "directory": replace_with_directory,
}
TABLE_DAMAGE = {
    "header_only": lambda path: keep_lines(path, lambda lines: lines[:1]),
    "last_row_lost": lambda path: keep_lines(path, lambda lines: lines[:-1]),
    "first_row_lost": lambda path: keep_lines(path, lambda lines: lines[:1] + lines[2:]),
}
JSON_DOCUMENTS = ["[]", "null", "{}", "3"]
JSON_EDITS = {
    RECORD: [
        ("source", "synthetic"),
        ("source", 3),
        ("slot", "1"),
        ("slot", 9),
        ("factors", []),
        ("factors.condition", "other"),
        ("settings", None),
        ("settings.design", []),
        ("settings.timing", {"unknown": 1}),
        ("planned_rows", {}),
        ("planned_rows.practice", "2"),
        ("session_id", ["a"]),
        ("materials", {"stimuli": 1}),
        ("sittings", [1]),
        ("sittings.0.refresh_hz", "fast"),
        ("sittings.0.tracker", []),
        ("checksums", []),
        ("checksums", {"../../participants.csv": ""}),
        ("tasks", "learning"),
        ("session", 2),
    ],
    SCHEDULE: [("slot", 9), ("tables", []), ("tables.practice", 3), ("tables.practice.trial", 1)],
}


def list_damage_cases(paradigm):
    """Return (file name, damage name, function of the path) for every file of a participant."""
    cases = []
    for name in sorted(REQUIRED_FILES[paradigm] | OPTIONAL_FILES[paradigm]):
        kinds = dict(FILE_DAMAGE)
        if name in JSON_EDITS:
            kinds |= {text: lambda path, t=text: path.write_text(t) for text in JSON_DOCUMENTS}
            kinds |= {
                f"{key}={value}": lambda path, k=key, v=value: edit_json(path, k, v)
                for key, value in JSON_EDITS[name]
            }
        else:
            kinds |= TABLE_DAMAGE
        cases += [(name, kind, function) for kind, function in kinds.items()]
    return cases


def get_path(study, participant_id, name):
    files = study.get_files(participant_id)
    return (
        files.get_table_path(study.tables[name]) if name in study.tables else files.get_path(name)
    )


def clone_session(study, source_id, target_id, *, new_session_id=False):
    source, target = study.get_files(source_id), study.get_files(target_id)
    for name, path in source.list_paths().items():
        target.resolve_path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target.resolve_path(name))
    if new_session_id:
        edit_json(target.record, "session_id", target_id)
    participants_path = study.root / "participants.csv"
    lines = participants_path.read_bytes().splitlines(keepends=True)
    row = next(line for line in lines if line.startswith(f"{source.participant_id},".encode()))
    new_row = row.replace(source.participant_id.encode(), target.participant_id.encode(), 1)
    participants_path.write_bytes(b"".join([*lines, new_row]))


def get_verdicts(study):
    return verdicts(Study.open(study)).set_index("participant_id")


@pytest.fixture(scope="module", params=["context", "mole"])
def matrix(request, tmp_path_factory):
    """A study with one damaged participant for each case, followed by two intact ones.

    The damaged participants sort first, so they are also the candidates for the reference record.
    """
    study = create_small_study(tmp_path_factory.mktemp("matrix") / "study", request.param)
    empty_study = copy_study(study, study.path.with_name("empty"))
    run_sitting(study, "z1")
    run_sitting(study, "z2")
    cases = {f"sub-a{i}": case for i, case in enumerate(list_damage_cases(request.param))}
    for participant_id in cases:
        clone_session(study, "z1", participant_id, new_session_id=True)
    clone_session(study, "z2", "a2copy")
    clone_session(study, "z2", "a2lost", new_session_id=True)
    paths = {}
    for participant_id, (name, _, apply_damage) in cases.items():
        paths[participant_id] = get_path(study, participant_id, name)
        apply_damage(paths[participant_id])
    shutil.rmtree(study.get_files("a2lost").directory)
    shutil.copytree(study.get_files("z1").directory, study.root / "sub-z1 copy")
    invalid_ids = {i for i, case in cases.items() if case[0] in REQUIRED_FILES[request.param]}
    return {
        "study": study,
        "empty_study": empty_study,
        "cases": cases,
        "file_names": {i: path.name for i, path in paths.items()}
        | {name: name for name in ("sub-a2copy", "sub-a2lost")},
        "invalid_ids": invalid_ids | {"sub-a2copy", "sub-a2lost"},
    }


@pytest.fixture(params=[0, 1], ids=["included", "exclude=1"])
def exclude(request):
    return request.param


@pytest.fixture
def damaged_study(matrix, exclude, tmp_path):
    study = copy_study(matrix["study"], tmp_path / "study")
    set_exclude(study, matrix["file_names"] if exclude else ())
    return Study.open(study)


def set_exclude(study, participant_ids):
    participants = pd.read_csv(study.root / "participants.csv", dtype=str, keep_default_na=False)
    participants.loc[participants["participant_id"].isin(list(participant_ids)), "exclude"] = "1"
    participants.to_csv(study.root / "participants.csv", index=False)


def exclude_redundant_cases(matrix, study):
    """Keep one usable participant per optional file, since each costs a network and a figure."""
    participant_ids = {
        participant_id
        for participant_id, (_, kind, _) in matrix["cases"].items()
        if participant_id not in matrix["invalid_ids"] and kind != "truncated"
    }
    set_exclude(study, participant_ids)
    return participant_ids


def list_unnamed_cases(matrix, text, skipped_ids=()):
    """Return the cases whose file `text` does not name."""
    return [
        matrix["cases"].get(participant_id, (participant_id,))[:2]
        for participant_id, file_name in matrix["file_names"].items()
        if file_name not in text and participant_id not in skipped_ids
    ]


def get_expected_usable_ids(matrix, exclude):
    return {"sub-z1", "sub-z2"} | (
        set() if exclude else set(matrix["cases"]) - matrix["invalid_ids"]
    )


class TestMatrix:
    def test_status_names_every_file(self, matrix, damaged_study, exclude):
        status = study_status(damaged_study)
        assert list_unnamed_cases(matrix, "\n".join(status.notes)) == []
        assert any("sub-z1 copy is unlisted" in note for note in status.notes)
        ids_by_state = status.sessions.groupby("state")["participant_id"].agg(set)
        assert ids_by_state["usable"] == get_expected_usable_ids(matrix, exclude)
        assert ids_by_state.get("damaged", set()) == (set() if exclude else matrix["invalid_ids"])

    def test_verdicts_exclude_only_invalid_sessions(self, matrix, damaged_study, exclude):
        results = get_verdicts(damaged_study)
        assert set(results.index[results["usable"]]) == get_expected_usable_ids(matrix, exclude)
        for participant_id in () if exclude else matrix["invalid_ids"]:
            assert results.loc[participant_id, "rule"] == "damaged"
            assert matrix["file_names"][participant_id] in results.loc[participant_id, "reason"]

    def test_another_participant_runs_and_resumes(self, damaged_study):
        run_sitting(damaged_study, "new", stop_after=5)
        assert run_sitting(damaged_study, "new", resume=True).usable

    def test_export_leaves_out_damaged_data(self, matrix, damaged_study, exclude, tmp_path):
        exported = export_bids(damaged_study, tmp_path / "bids", include=["excluded"] * exclude)
        assert set(exported["participant_id"]) == get_expected_usable_ids(matrix, 0)
        assert list_unnamed_cases(matrix, (tmp_path / "bids" / "README.md").read_text()) == []
        exported_names = {path.stem for path in (tmp_path / "bids").glob("sub-*/beh/*")}
        assert sorted(exported_names & {name[:-4] for name in matrix["file_names"].values()}) == []

    def test_merge_from_damaged_source_takes_others(self, matrix, damaged_study, exclude, tmp_path):
        target = copy_study(matrix["empty_study"], tmp_path / "target")
        if not exclude:
            with pytest.raises(UserError, match=matrix["file_names"]["sub-a0"]):
                merge_studies(target, damaged_study)
            assert "sub-a0" not in set(target.participants()["participant_id"])
        else:
            events = merge_studies(target, damaged_study)
            # A record that parses but contradicts its schedule is copied, and `status` names it.
            text = "\n".join([*events["detail"], *study_status(target).notes])
            assert list_unnamed_cases(matrix, text) == []
        results = get_verdicts(target)
        assert set(results.index[results["usable"]]) == {"sub-z1", "sub-z2"}

    def test_merge_into_damaged_study_brings_new_session(self, matrix, damaged_study, tmp_path):
        source = copy_study(matrix["empty_study"], tmp_path / "source")
        run_sitting(source, "new")
        before = hash_files(damaged_study.root)
        merge_studies(damaged_study, source)
        assert get_verdicts(damaged_study).loc["sub-new", "usable"]
        after = hash_files(damaged_study.root)
        assert all(after[name] == before[name] for name in before if name.startswith("sub-"))

    def test_analyze_reports_the_others(self, matrix, damaged_study, exclude):
        from tempolearn.analysis import analyze

        skipped_ids = exclude_redundant_cases(matrix, damaged_study)
        analysis = analyze(damaged_study)
        expected_ids = get_expected_usable_ids(matrix, exclude) - skipped_ids
        assert set(analysis.scores["participant_id"]) == expected_ids
        assert any("left out" in warning for warning in analysis.warnings) != bool(exclude)
        if not exclude:
            assert list_unnamed_cases(matrix, analysis.report.read_text("utf-8"), skipped_ids) == []

    def test_model_trains_on_the_others(self, matrix, damaged_study, exclude, tmp_path, recwarn):
        from tempolearn.modeling import model_study

        skipped_ids = exclude_redundant_cases(matrix, damaged_study)
        networks = model_study(damaged_study, tmp_path / "networks", jobs=1)
        expected_ids = get_expected_usable_ids(matrix, exclude) - skipped_ids
        assert set(networks.participants()["participant_id"]) == expected_ids
        if not exclude:
            text = "\n".join(str(warning.message) for warning in recwarn)
            assert list_unnamed_cases(matrix, text, skipped_ids) == []


@pytest.fixture
def mole_study(tmp_path):
    return create_small_study(tmp_path / "mole", "mole")


@pytest.mark.parametrize("kind", [*FILE_DAMAGE, *TABLE_DAMAGE, "edited", "unsealed"])
def test_damaged_similarity_file_never_makes_failed_participant_usable(mole_study, kind):
    assert not run_sitting(mole_study, "1", careless=True).usable
    path = get_path(mole_study, "1", "similarity")
    if kind == "edited":
        pd.read_csv(path).assign(correct=1).to_csv(path, index=False)
    elif kind == "unsealed":
        path.unlink()
        edit_json(mole_study.get_files("1").record, "checksums", {})
    else:
        (FILE_DAMAGE | TABLE_DAMAGE)[kind](path)
    verdict = get_verdicts(mole_study).loc["sub-1"]
    assert not verdict["usable"] and "similarity" in verdict["reason"]


def test_edited_value_of_usable_participant_is_flagged_and_used(study):
    run_sitting(study, "1")
    path = get_path(study, "1", "learning")
    pd.read_csv(path).assign(response_time=0.5).to_csv(path, index=False)
    assert get_verdicts(study).loc["sub-1", "usable"]
    assert study.find_altered_files()["problem"].tolist() == ["altered"]


def test_status_typed_as_complete_does_not_make_unfinished_session_usable(study):
    run_sitting(study, "1", stop_after=24)
    keep_lines(get_path(study, "1", "afc"), lambda lines: lines[:-1])  # the torn line
    edit_participant(study, "1", status="complete")
    assert "2 of 6 afc trials" in get_verdicts(study).loc["sub-1", "reason"]


def test_duplicate_session_counts_once_and_holds_no_slot(study):
    run_sitting(study, "2")
    clone_session(study, "2", "1")
    assert get_verdicts(study)["usable"].to_dict() == {"sub-2": True, "sub-1": False}
    with pytest.warns(UserWarning, match="sub-1 is left out: it is a duplicate of sub-2"):
        assert set(study.table("afc")["participant_id"]) == {"sub-2"}
    run_sitting(study, "3")
    run_sitting(study, "4")
    assert [study.record(name).slot for name in "34"] == [2, 3]


def test_duplicate_does_not_bring_back_excluded_participant(study):
    run_sitting(study, "1")
    clone_session(study, "1", "2")
    edit_participant(study, "1", exclude=1)
    assert not get_verdicts(study)["usable"].any()


def test_unlisted_copy_is_never_resumed_into(study):
    run_sitting(study, "1")
    shutil.copytree(study.get_files("1").directory, study.root / "sub-B")
    with pytest.raises(UserError, match="sub-B exists"):
        run_sitting(study, "b")


def test_edited_settings_of_first_record_do_not_become_the_studys(study):
    run_sitting(study, "1")
    run_sitting(study, "2")
    edit_json(study.get_files("1").record, "settings.timing.stimulus_ms", 900)
    assert Study.open(study).settings.timing.stimulus_ms == 1200
    assert run_sitting(study, "3").usable
    assert any("timing.stimulus_ms" in note for note in study_status(study).notes)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (RECORD, "empty"),
        (SCHEDULE, "truncated"),
        ("learning", "missing"),
        ("learning", "empty"),
        ("learning", "header_only"),
        ("learning", "first_row_lost"),
    ],
)
def test_resume_refuses_damaged_session_and_changes_nothing(study, name, kind):
    run_sitting(study, "1", stop_after=12)
    path = get_path(study, "1", name)
    (FILE_DAMAGE | TABLE_DAMAGE)[kind](path)
    before = hash_files(study.get_files("1").directory)
    with pytest.raises(UserError, match=f"cannot be resumed: .*{path.name}"):
        run_sitting(study, "1", resume=True)
    assert hash_files(study.get_files("1").directory) == before
    assert get_verdicts(study).loc["sub-1", "rule"] == "damaged"
    assert run_sitting(study, "2").usable


@pytest.mark.parametrize("kind", ["edited", "missing", "last_row_lost"])
def test_resume_never_reseals_altered_files(study, kind):
    run_sitting(study, "1")
    path = get_path(study, "1", "afc")
    if kind == "edited":
        pd.read_csv(path).assign(confidence=1).to_csv(path, index=False)
    else:
        (FILE_DAMAGE | TABLE_DAMAGE)[kind](path)
    edit_participant(study, "1", status="incomplete")
    before = hash_files(study.get_files("1").directory)
    with pytest.raises(UserError, match=f"already finished.*{path.name}"):
        run_sitting(study, "1", resume=True)
    assert hash_files(study.get_files("1").directory) == before


def test_resume_of_sealed_session_only_updates_status(study):
    """This is the state after a crash, or a locked participants.csv, just after the sealing."""
    run_sitting(study, "1")
    edit_participant(study, "1", status="incomplete", usable=None)
    study.get_files("1").get_eye_data_path(1).parent.mkdir()
    study.get_files("1").get_eye_data_path(1).write_bytes(b"added after the session")
    before = hash_files(study.get_files("1").directory)
    with enrol_participant(study, "1", resume=True) as enrolment:
        assert enrolment.conclude(complete=True).usable
    assert hash_files(study.get_files("1").directory) == before
    assert (get_cell(study, "1", "status"), get_cell(study, "1", "usable")) == ("complete", 1)


def test_export_writes_recorded_factors(mole_study, tmp_path):
    run_sitting(mole_study, "1")
    record = mole_study.record("1")
    edit_participant(mole_study, "1", group=7, wording=3 - record.factors["wording"], slot=40)
    export_bids(mole_study, tmp_path / "bids")
    row = pd.read_csv(tmp_path / "bids" / "participants.tsv", sep="\t").iloc[0]
    assert row[list(record.factors)].to_dict() == record.factors and row["slot"] == record.slot
    assert any("sub-1 has group 7" in note for note in study_status(mole_study).notes)


def test_export_of_excluded_participant_writes_recorded_condition(study, tmp_path):
    run_sitting(study, "1")
    edit_participant(study, "1", condition="other", x_side=None, exclude=1)
    row = export_bids(study, tmp_path / "bids", include=["excluded"]).iloc[0]
    factors = study.record("1").factors
    assert (row["condition"], row["x_side"]) == (factors["condition"], factors["x_side"])


def test_export_omits_partial_edf(study, tmp_path):
    run_sitting(study, "1")
    edf = study.get_files("1").get_eye_data_path(1)
    edf.parent.mkdir()
    for name in (edf.name, ".draft.edf", f"._{edf.name}", "sub-1_run-2.draft.edf"):
        edf.with_name(name).write_bytes(b"EDF")
    export_bids(study, tmp_path / "bids", include=["eye_data", "dates"])
    assert [path.name for path in (tmp_path / "bids").rglob("*.edf")] == [edf.name]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    study = Study.create(directory / "design", "context", 1)
    return simulate(study, 2, directory / "cohort")


class TestParticipantLookup:
    @pytest.mark.parametrize("ids", ["001", "sub-001", " SUB-001", ["001"], ("001", "sub-001")])
    def test_table_returns_one_participants_rows(self, cohort, ids):
        assert cohort.table("afc", ids)["participant_id"].tolist() == ["sub-001"] * 54

    @pytest.mark.parametrize("typed", ["2", "OO2", 2])
    @pytest.mark.parametrize("method", ["table", "record", "schedule"])
    def test_unknown_id_raises_with_suggestion(self, cohort, method, typed):
        arguments = ("afc", typed) if method == "table" else (typed,)
        with pytest.raises(UserError, match=r"no participant .*Did you mean 'sub-002'\?"):
            getattr(cohort, method)(*arguments)

    def test_id_is_case_insensitive(self, study):
        run_sitting(study, "Ab1")
        assert set(study.table("afc", "aB1")["participant_id"]) == {"sub-Ab1"}
        assert study.record("ab1") == study.record("Ab1")

    def test_table_warns_about_lost_file_until_excluded(self, study):
        run_sitting(study, "1")
        get_path(study, "1", "afc").unlink()
        with pytest.warns(UserWarning, match="sub-1_task-afc_events.csv is missing"):
            study.table("afc")
        edit_participant(study, "1", exclude=1)
        with warnings.catch_warnings(action="error"):
            assert study.table("afc").empty
