"""Imports for paradigms with a design, and of tempolearn's own exports."""

import pandas as pd
import pytest
from data.importing.sources import write_files
from data.scripted import create_small_study, run_sitting

from tempolearn.analysis import TrialData
from tempolearn.data import Study, export_bids, import_study, study_status, verdicts
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate


def compute_scores(study):
    tables = {name: study.table(name) for name in study.tables}
    participants = study.participants().set_index("participant_id")
    data = TrialData(study.settings, participants, tables, study.source, study)
    return study.definition.load_analyzer().score_participants(data)


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_export_imports_with_the_same_tables_and_scores(tmp_path, paradigm):
    study = simulate(create_small_study(tmp_path / "design", paradigm), 2, tmp_path / "cohort")
    export_bids(study, tmp_path / "bids", include=["answers"])
    imported = import_study(tmp_path / "bids", tmp_path / "again").study
    assert imported.source == "synthetic"
    pd.testing.assert_frame_equal(imported.participants(), study.participants())
    for name in study.tables:
        pd.testing.assert_frame_equal(imported.table(name), study.table(name))
    pd.testing.assert_frame_equal(compute_scores(imported), compute_scores(study))


def test_pilot_export_imports_as_pilot_sessions(tmp_path):
    pilot = Study.open(create_small_study(tmp_path / "study"), pilot=True)
    run_sitting(pilot, "1")
    export_bids(pilot, tmp_path / "bids")
    imported = import_study(tmp_path / "bids", tmp_path / "again").study
    assert imported.list_caveats() == ["Pilot data"]
    pd.testing.assert_frame_equal(imported.table("afc"), pilot.table("afc"))
    assert study_status(imported).design == []
    assert Study.open(imported.path).participants().empty


def test_plugin_imports_without_its_factor_columns(tmp_path):
    source = write_files(tmp_path / "source", {"sub-1.csv": "location,rt\n1,0.4\n3,0.5\n"})
    table = {"files": "*.csv", "columns": {"location": "location", "response_time": "rt"}}
    mapping = {"paradigm": "serial_reaction_time", "tables": {"srt": table}}
    imported = import_study(source, tmp_path / "study", mapping).study
    assert imported.table("srt")["location"].tolist() == [1, 3]
    assert imported.participants()["pattern"].isna().all()


def test_simulated_export_stays_simulated_under_any_mapping(tmp_path, study):
    export_bids(simulate(study, 1, tmp_path / "cohort"), tmp_path / "bids")
    columns = {"stimulus": "object", "response_time": "response_time"}
    tables = {"stream": {"files": "**/*_task-learning_events.tsv", "columns": columns}}
    mapping = {"paradigm": "sequence", "source": "human", "tables": tables}
    assert import_study(tmp_path / "bids", tmp_path / "again", mapping).study.source == "synthetic"


def test_unfinished_session_stays_excluded(tmp_path, study):
    run_sitting(study, "1")
    run_sitting(study, "2", stop_after=20)
    export_bids(study, tmp_path / "bids")
    imported = import_study(tmp_path / "bids", tmp_path / "again").study
    assert verdicts(imported)["usable"].tolist() == verdicts(study)["usable"].tolist()
    assert imported.participants()["exclude"].tolist() == [0, 1]


def test_levels_are_recoded_and_tasks_may_be_missing(tmp_path):
    source = write_files(tmp_path / "source", {"a.csv": "pp,cond,ctx,img,rt\n1,cued,2,0,.5\n"})
    columns = {"participant_id": "pp", "condition": "cond", "context": "ctx", "object": "img"}
    table = {"files": "a.csv", "columns": columns | {"response_time": "rt"}}
    steps = [
        ("context is '2', which is none of A, B", {"values": {"context": {"1": "A", "2": "B"}}}),
        ("object is '0'.*zero_based", {"zero_based": ["object"]}),
        (
            "condition 'cued', which the design lacks",
            {"values": {"context": {"2": "B"}, "condition": {"cued": "signaled"}}},
        ),
    ]
    mapping = {"paradigm": "context", "tables": {"learning": table}}
    for message, correction in steps:
        with pytest.raises(UserError, match=message):
            import_study(source, tmp_path / "study", mapping)
        table |= correction
    study = import_study(source, tmp_path / "study", mapping).study
    assert study.table("learning")[["context", "object"]].values.tolist() == [["B", 1]]
    assert verdicts(study)[["condition", "usable"]].values.tolist() == [["signaled", True]]
    assert study.table("afc").empty


def test_block_count_follows_the_data(tmp_path):
    text = "block,object\n" + "".join(f"{block},1\n" for block in range(8))
    source = write_files(tmp_path / "source", {"sub-1.csv": text})
    table = {"files": "*.csv", "columns": {"block": "block", "object": "object"}}
    mapping = {"paradigm": "context", "tables": {"learning": table}}
    with pytest.raises(UserError, match=r"up to 8, but design\.blocks is 4"):
        import_study(source, tmp_path / "study", mapping | {"settings": {"design": {"blocks": 4}}})
    assert import_study(source, tmp_path / "study", mapping).study.settings.design.blocks == 8
