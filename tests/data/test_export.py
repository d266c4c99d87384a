from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from data.bids_validator import list_validator_errors, read_all_text
from data.scripted import (
    TYPED,
    copy_built_in_images,
    copy_study,
    create_small_study,
    edit_participant,
    hash_files,
    run_sitting,
)
from PIL import Image
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import (
    SimulatedSubject,
    Study,
    export_bids,
    merge_studies,
    rename_participant,
    study_status,
    write_simulated_study,
)
from tempolearn.data.files import STATUS_CACHE_FILE
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.design import make_schedule
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import BUILT_IN_PARADIGMS, Paradigm, TaskSpec
from tempolearn.schema import PRIVACY_CHOICES, Column, Table, declare_count, declare_seconds
from tempolearn.synthetic import simulate

SECRETS = {
    "answers": ["my cousin"],
    "notes": ["has a migraine"],
    "initials": ["QZJ"],
    "stations": ["basement"],
    "dates": ["2031-05-17"],
    "added_columns": ["home_town", "Ouagadougou"],
    "excluded": ["sub-gone"],
    "eye_data": ["RECORDED BY"],
}
NEVER_EXPORTED = ["janedoe", "1936769400", "began at"]


def create_human_study(path, paradigm):
    study = create_small_study(path, paradigm, sample={"stations": ["basement"]})
    details = {
        "station": "basement",
        "experimenter": "QZJ",
        "notes": '"he" has a migraine\tand\nleft',
    }
    run_sitting(study, "janedoe", age=93, gender="non-binary", handedness="both", **details)
    rename_participant(study, "janedoe", "001")
    run_sitting(study, "002", stop_after=6, age=20.5, **details)
    run_sitting(study, "gone", **details)
    edit_participant(study, "gone", exclude=1, exclude_reason="asked to leave")
    edit_participant(study, "001", home_town="Ouagadougou")
    study.get_files("001").get_eye_data_path(1).parent.mkdir()
    study.get_files("001").get_eye_data_path(1).write_bytes(b"RECORDED BY a tracker")
    return study


def create_network_study(study, out):
    """Write tables as networks do: no times or keys, and several draws per trial."""
    schedule, tables = make_schedule(study.settings, 1), {}
    for name in {"learning", "game"} & set(study.tables):
        tables[name] = pd.DataFrame(schedule.tables[name]).assign(surprisal=1.5e-7)
    for name in {"afc", "prediction", "similarity"} & set(study.tables):
        trials = pd.DataFrame(schedule.tables[name]).merge(
            pd.Series([1, 2], name="draw"), how="cross"
        )
        answer = {"congruence": "congruent"} if name == "prediction" else {"correct": 1}
        tables[name] = trials.assign(choice=trials["target"], choice_probability=0.75, **answer)
    subject = SimulatedSubject("001", schedule, tables)
    return write_simulated_study(out, study.settings, "model", [subject])


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    directory, created = tmp_path_factory.mktemp("études"), {}
    for paradigm in ("context", "mole"):
        human = created[paradigm, "human"] = create_human_study(directory / paradigm, paradigm)
        created[paradigm, "synthetic"] = simulate(human, 2, directory / f"{paradigm} synthetic")
        created[paradigm, "model"] = create_network_study(human, directory / f"{paradigm} model")
    return created


@pytest.mark.parametrize("paradigm", ["context", "mole"])
@pytest.mark.parametrize("source", ["human", "synthetic", "model"])
def test_export_passes_bids_validator(studies, tmp_path, paradigm, source):
    include = list(PRIVACY_CHOICES) if (paradigm, source) == ("context", "human") else []
    export_bids(studies[paradigm, source], tmp_path / "bids", include=include)
    assert list_validator_errors(tmp_path / "bids") == []


def test_validator_detects_missing_stimulus(studies, tmp_path):
    export_bids(studies["context", "model"], tmp_path / "bids")
    for image in (tmp_path / "bids" / "stimuli").glob("object-*"):
        image.unlink()
    assert "STIMULUS_FILE_MISSING" in {
        issue["code"] for issue in list_validator_errors(tmp_path / "bids")
    }


@pytest.mark.parametrize(
    "include", [[], ["answers", "notes"], ["initials", "dates", "excluded"], list(PRIVACY_CHOICES)]
)
def test_export_releases_only_included_private_data(studies, tmp_path, include):
    flags = [f"--{choice.replace('_', '-')}" for choice in include]
    arguments = ["export", str(studies["context", "human"].path), "--out", str(tmp_path), *flags]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    text = read_all_text(tmp_path)
    for choice, secrets in SECRETS.items():
        assert [secret in text for secret in secrets] == [choice in include] * len(secrets), choice
    assert ("asked to leave" in text) == ({"notes", "excluded"} <= set(include))
    assert not [secret for secret in NEVER_EXPORTED if secret in text]


def test_export_preserves_values_and_names_stimulus_files(studies, tmp_path):
    study = studies["context", "human"]
    before = hash_files(study.path)
    participants = export_bids(study, tmp_path, include="answers")
    assert hash_files(study.path) == before
    assert participants[["age", "usable"]].to_numpy().tolist() == [[89, 1], [20.5, 0]]
    for participant_id in ("001", "002"):
        trials = pd.read_csv(
            tmp_path / f"sub-{participant_id}/beh/sub-{participant_id}_task-learning_events.tsv",
            sep="\t",
        )
        assert trials.pop("stim_file").tolist() == [f"object-{k}.png" for k in trials["object"]]
        expected = study.table("learning", [participant_id]).drop(columns="participant_id")
        pd.testing.assert_frame_equal(trials, expected, check_dtype=False)
    answers = pd.read_csv(tmp_path / "sub-001/beh/sub-001_task-awareness_beh.tsv", sep="\t")
    assert answers["answer"][1] == TYPED
    built_in = files("tempolearn.paradigms.context") / "assets" / "object-10.png"
    assert (tmp_path / "stimuli" / "object-10.png").read_bytes() == built_in.read_bytes()


def test_batch_size_does_not_change_results(studies, tmp_path, monkeypatch):
    study, results = studies["context", "human"], []
    for size in (50, 1):
        monkeypatch.setattr("tempolearn.data.study.BATCH_SIZE", size)
        export_bids(study, tmp_path / str(size))
        (study.root / STATUS_CACHE_FILE).unlink(missing_ok=True)
        results.append([study_status(study).sessions, *map(study.table, study.tables)])
    assert hash_files(tmp_path / "1") == hash_files(tmp_path / "50")
    for batched, unbatched in zip(*results, strict=True):
        pd.testing.assert_frame_equal(batched, unbatched)


def test_export_labels_simulated_data(studies, tmp_path):
    export_bids(studies["mole", "model"], tmp_path)
    for path in [
        tmp_path / "README.md",
        tmp_path / "dataset_description.json",
        *tmp_path.glob("task*"),
    ]:
        assert "Simulated data, from neural networks" in path.read_text("utf-8")
    for path in tmp_path.rglob("*.tsv"):
        assert set(pd.read_csv(path, sep="\t")["source"]) == {"model"}


def test_export_includes_pilots_only_with_pilot_option(study, tmp_path):
    run_sitting(Study.open(study, pilot=True), "test")
    with pytest.raises(UserError, match="add --pilot"):
        export_bids(study, tmp_path / "bids")
    assert not (tmp_path / "bids").exists()
    export_bids(study, tmp_path / "bids", pilot=True)
    assert (tmp_path / "bids" / "README.md").read_text("utf-8").startswith("# Pilot data")
    with pytest.raises(UserError, match="never overwritten"):
        export_bids(study, tmp_path / "bids", pilot=True)


def test_export_rejects_eye_data_without_dates(study, tmp_path):
    with pytest.raises(UserError, match="needs --dates"):
        export_bids(study, tmp_path / "bids", include=["eye_data"])


def test_export_rejects_unapplied_exclusion(study, tmp_path):
    run_sitting(study, "1")
    edit_participant(study, "1", exclude_reason="asked to leave")
    with pytest.raises(UserError, match="has an exclude_reason"):
        export_bids(study, tmp_path / "bids")
    assert not (tmp_path / "bids").exists()
    assert any("has an exclude_reason" in note for note in study_status(study).notes)


def test_stimulus_that_run_rejects_blocks_neither_merge_nor_export(tmp_path):
    study = create_small_study(tmp_path / "study", stimuli={"folder": "images"})
    images = copy_built_in_images(study)
    frames = [Image.new("RGB", (8, 8), color) for color in ("red", "blue")]
    frames[0].save(images / "object-01.png", save_all=True, append_images=frames[1:])
    (images / "sketch.gif").write_bytes(b"GIF89a")
    with pytest.raises(UserError):
        find_stimuli(study.settings, study.path)
    source = copy_study(study, tmp_path / "source")
    run_sitting(source, "1")
    assert merge_studies(study, source)["action"].tolist() == ["added"]
    export_bids(study, tmp_path / "bids")
    exported = (tmp_path / "bids/stimuli/object-1.png").read_bytes()
    assert exported == (images / "object-01.png").read_bytes()


def test_paradigm_without_optional_parts_exports_valid_dataset(tmp_path, monkeypatch):
    """Its table also has a name that is no BIDS label, and an onset without a duration."""
    columns = (declare_seconds("onset", "The onset."), declare_count("trial", "The trial."))
    table = Table("go_no_go", "A row per trial.", (*columns, Column("comment", "text", "Typed.")))
    paradigm = Paradigm(
        name="minimal",
        title="A minimal paradigm",
        settings_type=StudySettings,
        tasks=(TaskSpec("go_no_go", (table,), lambda session: None),),
        list_factor_combinations=lambda settings: [{"condition": "all"}],
        build_schedule_tables=lambda *_: {"go_no_go": {"trial": np.array([1, 2])}},
        instructions_path=tmp_path / "instructions.toml",
    )
    paradigm.instructions_path.touch()
    monkeypatch.setitem(BUILT_IN_PARADIGMS, "minimal", paradigm)
    settings = Study.create(tmp_path / "design", "minimal", 1).settings
    trials = pd.DataFrame({"onset": [0.5, 2], "trial": [1, 2], "comment": "my cousin"})
    subject = SimulatedSubject("1", make_schedule(settings, 1), {"go_no_go": trials})
    study = write_simulated_study(tmp_path / "study", settings, "synthetic", [subject])

    assert export_bids(study, dataset := tmp_path / "bids")["usable"].tolist() == [1]
    assert list_validator_errors(dataset) == []
    assert (dataset / "sub-1/beh/sub-1_task-goNoGo_events.tsv").read_text().splitlines() == [
        "onset\tduration\ttrial\tsource",
        "0.50000\tn/a\t1\tsynthetic",
        "2.00000\tn/a\t2\tsynthetic",
    ]
    assert "A minimal paradigm" in (dataset / "README.md").read_text("utf-8")
    assert not (dataset / "stimuli").exists()
