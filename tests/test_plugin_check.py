"""`check_paradigm` passes the three paradigms, and explains what is wrong with broken ones."""

import itertools
import sys
from dataclasses import replace

import numpy as np
import pytest
from rig.participants import ContextParticipant, MoleParticipant
from serial_reaction_time import analysis, synthetic
from serial_reaction_time.definition import PARADIGM
from serial_reaction_time.scripted_participant import ANSWER, Participant

from tempolearn.data import Study, export_bids, merge_studies
from tempolearn.errors import UserError
from tempolearn.paradigm import BUILT_IN_PARADIGMS
from tempolearn.schema import PUBLIC, Column
from tempolearn.testing import ParadigmCheckError, check_paradigm, simulated_screen
from tempolearn.testing.checks import outputs
from tempolearn.testing.checks.fixture import CheckFixture

COLLECTION_CHECKS = ["design", "pilot", "session", "resume", "dialog", "merge", "allocation"]
SRT_TASK, AWARENESS_TASK = PARADIGM.tasks
UNIQUE_NAMES = (f"variant_{number}" for number in itertools.count())


@pytest.fixture
def register_variant(monkeypatch):
    def register(**changes):
        paradigm = replace(PARADIGM, name=next(UNIQUE_NAMES), **changes)
        monkeypatch.setitem(BUILT_IN_PARADIGMS, paradigm.name, paradigm)
        return paradigm

    return register


def replace_task(run_task):
    return {"tasks": (replace(SRT_TASK, run_task=run_task), AWARENESS_TASK)}


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).decode(
        errors="ignore"
    )


def test_installed_plugin_passes_every_check_and_keeps_typed_text_private(tmp_path):
    passed = check_paradigm("serial_reaction_time", Participant, output_directory=tmp_path)
    assert passed == [*COLLECTION_CHECKS, "export", "simulate", "analyze", "power", "model"]
    study = Study.open(tmp_path / "east")
    assert list(study.table("awareness")["answer"]) == [ANSWER, ANSWER]
    assert list(study.table("srt").groupby("participant_id")["sitting"].max()) == [1, 2]
    assert ANSWER not in read_all_files(tmp_path / "export") + read_all_files(study.derivatives)
    export_bids(study, tmp_path / "released", include=["answers"])
    assert ANSWER in read_all_files(tmp_path / "released")


@pytest.mark.parametrize(
    ("name", "create_participant"), [("context", ContextParticipant), ("mole", MoleParticipant)]
)
def test_built_in_paradigm_passes(name, create_participant):
    # Their reports and networks take half a minute, and have tests of their own.
    passed = check_paradigm(name, create_participant, skip=["analyze", "model"])
    assert passed == [*COLLECTION_CHECKS, "export", "simulate", "power"]


def test_undeclared_capabilities_are_not_checked(register_variant):
    paradigm = register_variant(
        simulator=None, analyzer=None, stream_columns=None, inclusion_rules=None
    )
    assert check_paradigm(paradigm.name, Participant) == [*COLLECTION_CHECKS, "export"]


def build_unseeded_schedule(settings, slot, factors):
    return {"srt": {"trial": np.random.default_rng().permutation(100)}}


def save_trials(session, trials, **changes):
    for trial in trials:
        onset = session.start_trial((), session.frame_loop.clock.get_time() + 0.1)
        session.end_trial("srt", trial | {"correct": 1, "onset": onset} | changes)


def restart_from_first_trial(session):
    save_trials(session, session.schedule.list_rows("srt"))


def omit_last_trial(session):
    save_trials(session, session.list_remaining_trials("srt")[:-1])


def store_constant_location(session):
    save_trials(session, session.list_remaining_trials("srt"), location=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"build_schedule_tables": build_unseeded_schedule}, "design check.*create_rng"),
        ({"factor_columns": ()}, "design check.*factor_columns"),
        (
            {"tasks": (SRT_TASK, replace(AWARENESS_TASK, row_count=None))},
            "design check.*awareness needs .* row_count",
        ),
        (replace_task(omit_last_trial), "pilot check.*stored 62 rows; expected 63"),
        (replace_task(store_constant_location), "pilot check.*location column .* differs"),
        (replace_task(lambda session: session.wait_for_response(0)), "pilot check.*did not end"),
        (replace_task(restart_from_first_trial), "(?s)resume check.*list_remaining_trials"),
    ],
)
def test_invalid_collection_is_explained(register_variant, monkeypatch, changes, message):
    monkeypatch.setattr(simulated_screen, "MAX_SESSION_S", 60)
    with pytest.raises(ParadigmCheckError, match=message):
        check_paradigm(register_variant(**changes).name, Participant)


def test_private_text_in_public_column_is_detected(register_variant):
    def copy_answer(session):
        session.show_instructions("resumed")
        session.write_trial("awareness", {"answer": ANSWER, "copy": ANSWER})

    (table,) = AWARENESS_TASK.tables
    columns = (*table.columns, Column("copy", "text", "A copy.", private=PUBLIC))
    task = replace(AWARENESS_TASK, tables=(replace(table, columns=columns),), run_task=copy_answer)
    paradigm = register_variant(tasks=(SRT_TASK, task))
    with pytest.raises(ParadigmCheckError, match=r"export check.*private column answer"):
        check_paradigm(paradigm.name, Participant)


def simulate_unseeded(cohort, effects, rng):
    return synthetic.simulate_session(cohort, effects, np.random.default_rng())


def simulate_in_place(cohort, effects, rng):
    cohort.tables["srt"]["correct"] = 1
    return cohort.tables


def compute_centred_scores(data):
    scores = analysis.compute_scores(data)
    return scores - scores.mean()


@pytest.mark.parametrize(
    ("check", "simulate_session", "compute_scores", "message"),
    [
        (outputs.check_simulate, simulate_unseeded, None, "only from its rng"),
        (outputs.check_simulate, simulate_in_place, None, "modified cohort.tables"),
        (outputs.check_power, synthetic.simulate_session, compute_centred_scores, "other partic"),
    ],
)
def test_invalid_simulator_or_analyzer_is_explained(
    register_variant, tmp_path, check, simulate_session, compute_scores, message
):
    paradigm = register_variant(
        simulator=replace(synthetic.SIMULATOR, simulate_session=simulate_session),
        analyzer=replace(analysis.ANALYZER, compute_scores=compute_scores),
    )
    with pytest.raises(ParadigmCheckError, match=message):
        check(CheckFixture(paradigm, Participant, tmp_path, {}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "serial_reaction"}, "Did you mean 'serial_reaction_time'"),
        ({"create_participant": Participant()}, "create_participant must be Callable"),
        ({"skip": ["resume"]}, "skip may have only"),
        ({"output_directory": __file__}, "new or empty"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    with pytest.raises(UserError, match=message):
        check_paradigm(**{"name": "mole", "create_participant": Participant} | arguments)


@pytest.mark.parametrize("name", ["local_plugin", "local_plugin:PARADIGM", "local_plugin.py"])
def test_code_in_study_directory_is_never_imported(tmp_path, monkeypatch, name):
    target = Study.create(tmp_path / "target", "serial_reaction_time", 1)
    source = Study.create(tmp_path / "source", "serial_reaction_time", 1).path
    (source / "local_plugin.py").write_text("PARADIGM = None\n", encoding="utf-8")
    (metadata := source / "local_plugin-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: local-plugin\nVersion: 1\n", encoding="utf-8")
    (metadata / "entry_points.txt").write_text(
        "[tempolearn.paradigms]\nlocal_plugin = local_plugin:PARADIGM\n", encoding="utf-8"
    )
    settings = (source / "study.toml").read_text(encoding="utf-8")
    settings = settings.replace('"serial_reaction_time"', f'"{name}"')
    (source / "study.toml").write_text(settings, encoding="utf-8")
    monkeypatch.syspath_prepend(source)  # as in a notebook that was started there
    monkeypatch.chdir(source)
    for open_source in (Study.open, lambda path: merge_studies(target, path)):
        with pytest.raises(UserError, match="is not a paradigm"):
            open_source(source)
    assert "local_plugin" not in sys.modules
