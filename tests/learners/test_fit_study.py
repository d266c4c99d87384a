"""`simulate --learner` and `fit` on study directories, against planted values and hand counts."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tempolearn.analysis import output_directory
from tempolearn.analysis.fitting import pipeline
from tempolearn.cli import app
from tempolearn.data import Study, withdraw_participant
from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.learners import LEARNERS, compute_surprisal, define_learner, fit
from tempolearn.learners.choice_tables import split_choices
from tempolearn.learners.learner import fix_parameters
from tempolearn.learners.trial_tables import build_stream
from tempolearn.paradigms.context import choices as context_choices
from tempolearn.paradigms.mole import choices as mole_choices
from tempolearn.synthetic import simulate

QUICK = {"simulations": 0, "population": [], "jobs": 1}


def run_command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def without_page(monkeypatch):
    """Skip the rendering of the report, which takes most of a small fit's time."""
    monkeypatch.setattr(output_directory, "write_page", lambda *_: None)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Return a study whose children have 20 ms per bit and adults 40, and the output of `fit`."""
    root = tmp_path_factory.mktemp("fit")
    Study.create(root / "plan", "context", 1, sample={"groups": ["adult", "child"]})
    values = [
        "ms_per_bit=40",
        "child.ms_per_bit=20",
        "half_life=200",
        "noise_sd_ms=60",
        "guess_rate=0.1",
    ]
    options = [item for value in values for item in ("--set", value)]
    study = root / "study"
    run_command(
        "simulate", root / "plan", "--n", 12, "--out", study, "--learner", "bigram", *options
    )
    learners = ["--learner", "frequency", "--learner", "bigram"]
    output = run_command("fit", study, *learners, "--simulations", 6, "--jobs", 1)
    return Study.open(study), output


@pytest.fixture(scope="module")
def sequence_study(tmp_path_factory):
    """Return imported data with no learning. sub-5 has 30 trials, and sub-1 an unknown stimulus."""
    rng, participants = np.random.default_rng(0), []
    for number, count in enumerate([500, 500, 500, 500, 30], 1):
        stimuli = np.array(list("abcd"), object)[np.cumsum(rng.choice([1, 1, 1, 2], count)) % 4]
        stimuli[7] = None if number == 1 else stimuli[7]
        table = pd.DataFrame({"stimulus": stimuli, "response_time": rng.lognormal(-1, 0.2, count)})
        participants.append(ImportedParticipant(str(number), {"stream": table}, {"age": 31}))
    path = tmp_path_factory.mktemp("sequence") / "study"
    return write_imported_study(path, default_settings("sequence", 1), participants)


def read_output(study, name):
    return pd.read_csv(study.derivatives / "fit" / f"{name}.csv")


def test_fit_recovers_the_simulated_learner(fitted):
    study, output = fitted
    fits = read_output(study, "fits").set_index(["learner", "participant_id"])
    assert len(fits) == 36
    assert (fits.loc["bigram", "log_evidence"] > fits.loc["frequency", "log_evidence"]).all()
    gain = fits.loc["bigram", "heldout_r2"] - fits.loc["baseline", "heldout_r2"]
    np.testing.assert_allclose(fits.loc["bigram", "heldout_r2_gain"], gain)
    assert "bigram has the most evidence over the cohort" in output
    population = read_output(study, "population").set_index(["parameter", "term"])["estimate"]
    assert population["slope", "mean"] == pytest.approx(30, abs=4)
    assert population["slope", "participant_group[child]"] == pytest.approx(-20, abs=6)
    assert population["half_life", "mean"] == pytest.approx(np.log2(200), abs=1)


def test_fitted_learner_predicts_choices(fitted):
    tests = read_output(fitted[0], "choice_tests").set_index("learner")
    assert tests.loc["bigram", "ci_low"] > 0.5
    assert tests.loc["bigram", "log_bayes_factor"] > max(
        2, tests.loc["frequency", "log_bayes_factor"]
    )


def test_simulated_values_are_recorded_and_marked(fitted):
    study = fitted[0]
    adult, child = (study.record(key).simulation["learner"] for key in ("001", "002"))
    assert (adult["name"], adult["ms_per_bit"], child["ms_per_bit"]) == ("bigram", 40, 20)
    assert child["parameters"] == {"half_life": 200, "prior_count": 1}
    directory = study.derivatives / "fit"
    assert all("simulated" in pd.read_csv(path) for path in directory.glob("*.csv"))
    assert "No person gave these answers" in (directory / "report.html").read_text("utf-8")
    assert len(json.loads((directory / "provenance.json").read_bytes())["sessions"]) == 12


def test_withdrawal_deletes_every_fit_in_the_study(fitted, tmp_path):
    path = shutil.copytree(fitted[0].path, tmp_path / "study")
    shutil.copytree(path / "derivatives/fit", path / "derivatives/other")
    (path / "derivatives/fit/provenance.json").unlink()
    withdraw_participant(path, "003", erase=True)
    files = [file for file in (path / "derivatives").rglob("*") if file.is_file()]
    assert [file.name for file in files if b"sub-003" in file.read_bytes()] == []


def test_failed_write_keeps_the_earlier_fit(fitted, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(output_directory, "write_page", raise_disk_full)
    with pytest.raises(UserError, match="No space left"):
        fit(fitted[0], "frequency", **QUICK)
    assert read_output(fitted[0], "fits")["learner"].nunique() == 3


def test_test_predictions_match_transition_counts(fitted):
    study, columns = fitted[0], fitted[0].definition.stream_columns
    trials, afc = study.table("learning", "001"), study.table("afc", "001")
    stream = build_stream(trials, columns)
    (choices,) = split_choices(context_choices.CHOICE_TASK, afc, trials, columns, study.settings)
    learner = fix_parameters(LEARNERS["bigram"], stream, {"half_life": 200, "prior_count": 11})
    weights = pd.Series(0.5 ** ((len(trials) - 1 - trials.index) / 200))
    counts = weights.groupby([trials.groupby("block")["object"].shift(), trials["object"]]).sum()
    target, lure = (
        1 + counts.reindex(zip(afc["cue"], afc[name], strict=True)).fillna(0).to_numpy()
        for name in ("target", "lure")
    )
    predicted = choices.predict(learner, stream)[np.arange(len(afc)), choices.targets, 0]
    np.testing.assert_allclose(predicted, target / (target + lure), atol=1e-4)


def test_probes_are_predicted_before_their_trial(tmp_path):
    plan = Study.create(tmp_path / "plan", "mole", 1, design={"rounds": 2})
    study = simulate(plan, 1, tmp_path / "study", learner="bigram", changes={"guess_rate": 0})
    trials, probes = study.table("game"), study.table("prediction")
    columns = study.definition.stream_columns
    (choices,) = split_choices(mole_choices.CHOICE_TASK, probes, trials, columns, study.settings)
    assert trials["location"][choices.trial_indices].tolist() == probes["target"].tolist()
    assert (probes.loc[probes["choice"] == probes["target"], "congruence"] == "congruent").all()
    clicked = trials.dropna(subset="response_time")
    assert (clicked["hit"] == (clicked["response_time"] <= 0.8)).all()
    assert (clicked["duration"] == clicked["response_time"]).all()


def test_sessions_form_one_stream(tmp_path, without_page):
    tasks = [["afc", "learning"], ["afc"], ["learning", "afc"]]
    sessions = [{"tasks": names} for names in tasks]
    plan = Study.create(
        tmp_path / "plan", "context", 1, design={"blocks": 1, "pairs": 200}, sessions=sessions
    )
    changes = {"noise_sd_ms": 0, "practice_ms": 0, "stimulus_sd_ms": 0}
    study = simulate(plan, 1, tmp_path / "study", learner="bigram", changes=changes)
    trials, columns = study.table("learning"), study.definition.stream_columns
    stream = build_stream(trials, columns)
    assert np.flatnonzero(stream.is_block_start).tolist() == [0, 400]
    residuals = 1000 * trials["response_time"] - 20 * compute_surprisal("bigram", stream, {})[:, 0]
    assert residuals.std() < 0.1
    parts = split_choices(
        context_choices.CHOICE_TASK, study.table("afc"), trials, columns, plan.settings
    )
    assert [(part.session, part.learned_count) for part in parts] == [(2, 400), (3, 800)]
    result = fit(study, "bigram", **QUICK)
    assert result.tables["choices"]["session"].tolist() == [2, 3]
    assert "Group tests need 3 participants" in result.conclusions[0]


def test_imported_data_without_learning(sequence_study, tmp_path, without_page):
    def count_window(stimuli, stimulus_count, width):
        return np.bincount(stimuli[-int(width) :], minlength=stimulus_count) + 1

    learners = ["bigram", define_learner("window", count_window, width=[5])]
    result = fit(sequence_study, learners, out=tmp_path / "out", exclude=["4"], **QUICK)
    assert result.conclusions[0].startswith("No learner accounts for RT")
    assert set(result.fits["learner"]) == {"baseline", "bigram", "window"}
    assert set(result.fits["participant_id"]) == {"sub-1", "sub-2", "sub-3"}
    assert result.tables["exclusions"]["participant_id"].tolist() == ["sub-4", "sub-5"]
    assert result.tables["trial_counts"]["fitted_count"].tolist()[:2] == [499, 500]


def test_learner_is_simulated_on_imported_sequences(sequence_study, tmp_path, without_page):
    study = simulate(
        sequence_study, 3, tmp_path / "study", learner="bigram", changes={"ms_per_bit": 100}
    )
    assert study.source == "synthetic"
    assert study.participants()["age"].isna().all()
    original, copied = sequence_study.table("stream", "2"), study.table("stream", "002")
    assert copied["stimulus"].tolist() == original["stimulus"].tolist()
    assert fit(study, "bigram", **QUICK).tables["slopes"]["slope"][0] == pytest.approx(100, abs=20)


def test_outcome_table_replaces_response_times(sequence_study, tmp_path, without_page):
    trials = sequence_study.table("stream", "2")
    stream = build_stream(trials, sequence_study.definition.stream_columns)
    values = 3 * compute_surprisal("bigram", stream, {})[:, 0] + np.random.default_rng(0).normal(
        size=500
    )
    outcome = trials[["participant_id", "trial"]].assign(outcome=values - 50)[::-1]
    fits = fit(sequence_study, "bigram", out=tmp_path / "out", outcome=outcome, **QUICK).fits
    assert fits["slope"].tolist() == pytest.approx([np.nan, 3], abs=0.5, nan_ok=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "bigarm"}, "Did you mean 'bigram'"),
        ({"learner": "baseline"}, "besides the baseline"),
        ({"omit": "recncy"}, "Did you mean 'recency'"),
        ({"outcome": "dwel"}, "Did you mean 'dwell'"),
        ({"cue": "response_time"}, "cue must be a column"),
        ({"cue": "trial"}, "cue can have 32 values"),
        ({"learner": "bigram", "population": "trigram"}, "Unknown fitted learner"),
        ({"simulations": -1}, "simulations must be"),
        ({"jobs": 0}, "--jobs must be"),
    ],
)
def test_fit_rejects_invalid_options(sequence_study, options, message):
    with pytest.raises(UserError, match=message):
        fit(sequence_study, **options)


def test_fit_never_overwrites_another_directory(sequence_study):
    with pytest.raises(UserError, match="never overwritten"):
        fit(sequence_study, out=sequence_study.path)
    with pytest.raises(UserError, match="among the raw data"):
        fit(sequence_study, out=sequence_study.path / "sub-1" / "new")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"halflife": 9}, "Did you mean 'half_life'"),
        ({"half_life": "long"}, "half_life must be a finite number from 4"),
        ({"teen.ms_per_bit": 5}, "participant groups"),
        ({"rt_noise": 50}, "rt_noise changes response times"),
    ],
)
def test_simulate_rejects_invalid_learner_values(fitted, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        simulate(fitted[0], 2, tmp_path / "study", learner="bigram", changes=changes)
    assert not (tmp_path / "study").exists()


def test_private_covariate_levels_are_not_named():
    participants = pd.DataFrame({"condition": "all", "included": True}, list("abc"))
    covariates = pd.DataFrame({"diagnosis": ["none", "adhd", None]}, participants.index)
    sample = SimpleNamespace(
        included=participants, covariates=covariates, private_covariates={"diagnosis": "answers"}
    )
    levels = pipeline._list_predictors(sample)["diagnosis"]
    assert levels.fillna("").tolist() == ["level 2", "level 1", ""]
