"""Studies that combine several new settings, taken through the commands in turn."""

import shutil
import time
import tomllib

import numpy as np
import pandas as pd
import pytest
from rig.participants import ContextParticipant
from rig.questionnaire import QuestionnaireParticipant

from tempolearn.analysis import analyze, power
from tempolearn.analysis.covariates import parse_covariate
from tempolearn.analysis.surprisal import SurprisalTerms, compute_surprisal_slopes
from tempolearn.data import (
    Study,
    export_bids,
    import_study,
    merge_studies,
    read_answers,
    study_status,
)
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.learners import fit
from tempolearn.modeling import model_study, reproduce_context
from tempolearn.modeling.reference_sample import read_reference_trials
from tempolearn.paradigms.context.stimuli import ASSET_DIRECTORY
from tempolearn.synthetic import simulate
from tempolearn.testing import SimulatedCrash, SimulatedScreen

COMBINED_SECTIONS = tomllib.loads("""
[sample]
groups = ["child", "adult"]

[design]
conditions = ["signaled"]
contexts = 3
pairs_per_run = [20, 60]
lead_in = "neither_option"
pairs = 120
blocks = 1
afc_trials = 18

[cue]
type = "background"
validity = 1.0

[[sessions]]
tasks = ["practice", "learning", "afc"]
[[sessions]]
tasks = ["afc", "sleep", "awareness", "reconstruction"]
min_delay_hours = 20
max_delay_hours = 28

[[questionnaires]]
name = "sleep"
items = [{ name = "hours", type = "number", text = "How many hours did you sleep?" }]

[analysis]
covariates = ["age"]
reliability_splits = 1
resamples = 200
""")
FORGETTING = {"direct": 0.95, "session2.direct": 0.5}


@pytest.fixture(autouse=True)
def skip_rendering(monkeypatch):
    monkeypatch.setattr("tempolearn.analysis.plotting.save_figure", lambda *_: b"")


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", "context", 1, **COMBINED_SECTIONS)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    directory = tmp_path_factory.mktemp("combined")
    plan = Study.create(directory / "plan", "context", 1, **COMBINED_SECTIONS)
    changes = FORGETTING | {"ms_per_bit": 100}
    return simulate(plan, 8, directory / "cohort", changes=changes, learner="bigram")


def run_sitting(study, crash_at=None, **options):
    participant = QuestionnaireParticipant(ContextParticipant(), {"How many hours": "7,5\r"})
    return SimulatedScreen(participant, crash_at=crash_at).run(study, "1", **options)


def test_combined_study_is_resumed_merged_and_exported(study, tmp_path, monkeypatch):
    copy = shutil.copytree(study.path, tmp_path / "copy")
    with pytest.raises(SimulatedCrash):
        run_sitting(study, crash_at=100, details={"participant_group": "child", "age": 9})
    run_sitting(study, resume=True)
    assert study_status(study).sessions["state"].tolist() == ["waiting"]
    merge_studies(copy, study.path)
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + 24 * 3600)
    assert run_sitting(copy, resume=True).usable
    merge_studies(study.path, copy)

    merged = Study.open(study.path)
    assert merged.table("learning")["trial"].tolist() == list(range(1, 241))
    assert merged.table("afc").groupby("session").size().to_dict() == {1: 18, 2: 18}
    assert read_answers(merged, "sleep")["hours"].tolist() == [7.5]
    exported = export_bids(merged, tmp_path / "bids")
    assert exported[["participant_group", "usable"]].to_numpy().tolist() == [["child", 1]]


def test_combined_study_is_modelled_fitted_and_analysed(cohort, tmp_path):
    settings = {"hidden_units": 4, "likelihood_networks": 0}
    networks = model_study(cohort, tmp_path / "networks", settings=settings, jobs=1)
    fits = fit(cohort, ["bigram"], networks=[networks.path], simulations=0, population=[]).fits
    assert fits.query("learner == 'bigram'")["slope"].mean() == pytest.approx(100, rel=0.25)

    estimates = analyze(cohort, networks=networks).statistics.set_index("test")["estimate"]
    direct = cohort.table("afc").query("trial_type == 'direct'").groupby("session")["correct"]
    change = direct.mean()[2] - direct.mean()[1]
    assert change < -0.2
    assert estimates["afc_direct_by_session"] == pytest.approx(change)
    people, models = (
        each.table("afc", session=1).query("trial_type == 'direct' and context == 'C'")["correct"]
        for each in (cohort, networks)
    )
    difference = estimates["people_minus_networks_afc_C_direct"]
    assert difference == pytest.approx(people.mean() - models.mean())


def test_power_recovers_session_effect_in_combined_study(study):
    table = power(study, [60], 2, changes=FORGETTING, jobs=1).table.set_index("test")
    assert table.loc["afc_direct_by_session", "power"] == 1
    assert table.loc["afc_direct_by_session", "mean_estimate"] == pytest.approx(-0.45, abs=0.08)


def test_reference_sample_is_the_first_session_and_needs_two_contexts(cohort, tmp_path):
    _, trials, _ = read_reference_trials(cohort, "context", "afc")
    np.testing.assert_array_equal(trials["choice"], cohort.table("afc", session=1)["choice"])
    with pytest.raises(UserError, match=r"--people needs contexts = 2.* has 3"):
        reproduce_context(tmp_path / "out", people=cohort)


def test_mole_without_probes_reports_response_times(tmp_path):
    study = Study.create(
        tmp_path / "study",
        "mole",
        1,
        sample={"groups": ["child", "adult"]},
        design={"rounds": 3, "probes_per_game": 0, "last_round_probes": 0},
        sessions=[{"tasks": ["game"]}],
        analysis={"resamples": 200, "reliability_splits": 1},
    )
    changes = {"adult.low_rt_growth": 8}
    result = power(study, [24], 2, changes=changes, jobs=1)
    main_tests = result.main_tests.set_index("test")["n = 24"]
    assert main_tests[["rt_growth_low", "rt_growth_low_by_group"]].tolist() == [1, 1]
    assert all(ax.get_legend() for ax in result.figure.axes)
    analysis = analyze(simulate(study, 6, tmp_path / "cohort", changes=changes))
    assert set(analysis.tables["robustness"]["test"]) >= {"rt_growth_low", "rt_growth_high"}


def test_background_image_is_an_object_without_a_background_cue(tmp_path):
    """tempolearn 0.1.0 counted it, so skipping it would renumber the objects of stored studies."""
    names = ["background.png", *(f"toy{number}.png" for number in range(1, 12))]
    for number, name in enumerate(names, start=1):
        shutil.copy(ASSET_DIRECTORY / f"object-{number:02}.png", tmp_path / name)
    settings = default_settings("context", 0).changed(stimuli={"folder": "."})
    files = find_stimuli(settings, tmp_path)
    assert [files[f"object-{number}"].name for number in range(1, 12)] == names[:11]


def test_surprisal_slope_has_an_intercept_if_imported_strata_are_missing():
    surprisal = np.random.default_rng(0).uniform(1, 3, 50)
    trials = pd.DataFrame({"participant_id": "sub-1", "surprisal": surprisal})
    terms = SurprisalTerms(600 + 20 * surprisal, np.full(50, np.nan), [])
    assert compute_surprisal_slopes(trials, terms)["adjusted"].item() == pytest.approx(20)


@pytest.mark.parametrize(
    ("paradigm", "table_name", "text"),
    [
        ("context", "learning", "object\n1\n2\n"),
        ("mole", "game", "games_played,trial,location\n1,1,0\n2,1,0\n"),
        ("mole", "similarity", "trial_type,reference\nattention,1\n"),
    ],
)
def test_unmapped_column_excludes_nobody(tmp_path, paradigm, table_name, text):
    (tmp_path / "sub-1.csv").write_text(text, "utf-8")
    table = {"files": "*.csv", "columns": {name: name for name in text.split()[0].split(",")}}
    mapping = {"paradigm": paradigm, "tables": {table_name: table}}
    imported = import_study(tmp_path / "sub-1.csv", tmp_path / "study", mapping).study
    assert study_status(imported).sessions["state"].tolist() == ["usable"]


def test_covariate_categories_ignore_unicode_normalization():
    values = pd.Series(["Z\u00fcrich", "Zu\u0308rich", None, "Lyon"], dtype="str")
    assert parse_covariate(values, "site").nunique() == 2
