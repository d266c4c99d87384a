"""Both papers' simulations, with few networks. docs/reproduction.md has the full-size runs."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.modeling import reproduce_context, reproduce_mole
from tempolearn.paradigms.context.modeling import specifications as context_specifications
from tempolearn.paradigms.context.modeling.simulations import SCORES, train_and_test
from tempolearn.paradigms.mole.analysis.published import NETWORK_SIMILARITY
from tempolearn.paradigms.mole.modeling import reproduce as mole
from tempolearn.paradigms.mole.modeling import specifications as mole_specifications
from tempolearn.synthetic import simulate

SCRIPTS = Path(__file__).parents[2] / "modeling"


@pytest.fixture
def skip_rendering(monkeypatch):
    """Figures are built but not rendered, which is most of a small run's time."""
    monkeypatch.setattr("tempolearn.analysis.plotting.save_figure", lambda *_: b"")


def create_cohort(directory, paradigm):
    return simulate(Study.create(directory / "design", paradigm, 14), 4, directory / "people")


def test_context_script_shows_recency_and_decline(tmp_path, capsys):
    runpy.run_path(str(SCRIPTS / "context_paper.py"))["main"](tmp_path, "10")
    assert "checks of published claims" in capsys.readouterr().out
    models = pd.read_csv(tmp_path / "models.csv")
    assert len(models) == 80
    assert (models["source"] == "model").all()
    means = models.groupby("init_bound").mean(numeric_only=True)
    assert means.loc[0.08, "direct_b"] > 0.8
    assert means.loc[0.08, "direct_a"] < 0.2
    assert means.loc[0.08, ["independent", "indirect_a", "indirect_b", "sparse_index"]].min() > 0.95
    assert means["distributed_index"].idxmax() in (0.4, 0.6, 0.8)
    assert means.loc[0.4, "dependent"] > means.loc[1.4, "dependent"] + 0.1
    lesions = pd.read_csv(tmp_path / "lesions.csv").groupby("lesioned").mean(numeric_only=True)
    assert lesions.loc[0, "context_b_change"] == 0
    assert lesions.loc[150, "dependent"] == pytest.approx(0.5, abs=0.05)
    assert (tmp_path / "figures" / "representations.pdf").stat().st_size > 10_000
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "this run 10" in page
    assert "not been run: literal, s2" in page


def test_mole_script_shows_both_rules(tmp_path):
    runpy.run_path(str(SCRIPTS / "mole_paper.py"))["main"](tmp_path, "12")
    means = pd.read_csv(tmp_path / "models.csv").mean(numeric_only=True)
    assert means["low_sensitivity"] > means["high_sensitivity"] > 0.1
    for name, published in NETWORK_SIMILARITY.items():
        assert means[f"{name}_expected"] == pytest.approx(published, abs=0.02)
        assert means[name] == pytest.approx(means[f"{name}_expected"], abs=0.04)


def test_gru_learns_both_contexts_with_more_epochs():
    settings = default_settings("context", 14).changed(network={"init_scope": "none", "epochs": 25})
    runs = [train_and_test(settings, slot)["accuracy"] for slot in range(1, 4)]
    curve = pd.DataFrame(np.mean(runs, axis=0), range(1, 26), list(SCORES))
    assert curve.loc[1, "context_a"] < 0.8
    assert curve.loc[20:, ["context_a", "context_b"]].mean().min() > 0.85


def limit_choices(monkeypatch, module, varied_names):
    """Leave only the default option of the other choices, so that there are few readings."""
    for name, choice in module.CHOICES.items():
        if name not in varied_names:
            monkeypatch.setitem(module.CHOICES, name, replace(choice, options=choice.options[:1]))


def assert_default_reading_matches_claims(result, claim_count):
    """The search sample of the default reading consists of the main simulation's networks."""
    default = result.tables["specifications"].query("reading == 1").set_index(["sample", "claim"])
    search, fresh = default.loc["search", "estimate"], default.loc["fresh", "estimate"]
    expected = result.claims.set_index("claim")["estimate"][search.index]
    assert np.isclose(search, expected).sum() >= claim_count
    assert not np.allclose(search, fresh)


def test_reproduce_context_runs_all_parts(tmp_path, skip_rendering, monkeypatch):
    limit_choices(monkeypatch, context_specifications, ["lead_in", "weighting"])
    options = {"models": 2, "seed": 14, "network": {"hidden_units": 12, "likelihood_networks": 2}}
    first = reproduce_context(tmp_path / "out", "Sweep", **options, jobs=1)
    features = np.random.default_rng(0).normal(size=(11, 30))
    participants = create_cohort(tmp_path, "context")
    result = reproduce_context(tmp_path / "out", **options, people=participants, features=features)
    pd.testing.assert_frame_equal(result.models, first.models)
    assert result.claims["claim"].is_unique
    assert (result.claims["verdict"] != "not computed").all()
    assert result.claims.set_index("claim")["literal_verdict"].notna()["B direct accuracy at 0.6"]
    assert not result.tables["literal_models"].equals(result.models)
    assert set(result.tables["match_to_people"]["people"]) == {"4 simulated participants"}
    for name in ("s3_features", "s4_ten_objects"):
        assert result.tables[name]["indirect_b"].mean() > 0.6
    assert result.tables["s5_sizes"].groupby("hidden_units")["epoch"].max().to_dict() == {
        50: 50,
        100: 50,
        150: 50,
    }
    feedforward = result.tables["s2_architectures"].query("cell == 'feedforward'")
    assert (feedforward["direct_a"] + feedforward["direct_b"] == 1).all()  # it cannot use context
    assert np.allclose(result.tables["recovery"].groupby(["lapse", "true_bound"])["share"].sum(), 1)
    assert_default_reading_matches_claims(result, 32)
    assert result.tables["specifications"].groupby("claim")["estimate"].nunique().max() == 8
    assert len(result.tables["recovery_by_evidence"].query("measure == 'exact'")) == 3 + 2 * 4
    assert all((tmp_path / "out" / f"{name}.csv").exists() for name in result.tables)


def test_reproduce_mole_runs_all_parts(tmp_path, skip_rendering, monkeypatch):
    monkeypatch.setattr(mole, "FEWER_TEST_ROUNDS", 20)
    limit_choices(monkeypatch, mole_specifications, ["noise_at", "averaging", "similarity_steps"])
    participants = create_cohort(tmp_path, "mole")
    result = reproduce_mole(
        tmp_path / "out", models=2, seed=14, people=participants, network={"hidden_units": 24}
    )
    at_40 = result.tables["curves"].set_index("round").loc[40].reset_index(drop=True)
    pd.testing.assert_frame_equal(at_40, result.models)
    noise = result.tables["noise"].groupby("noise")["high_sensitivity"].mean()
    assert len(noise) == 22
    assert noise[1.0] == pytest.approx(result.models["high_sensitivity"].mean())
    assert noise[0.1] > noise[1.0] > noise[10.0]
    assert result.claims["literal_estimate"].notna().all()
    assert result.claims["claim"].str.contains("4 simulated participants").any()
    assert len(result.tables["trajectories"]) == 2 * 8 * 27
    assert result.tables["variants"]["variant"].nunique() == 6
    assert_default_reading_matches_claims(result, 7)  # the claims on similarity
    low = result.tables["specifications"].query("claim == 'Low sensitivity'")
    assert low["estimate"].nunique() == 2 * 3 * 2
    assert {"scores", "curves", "noise", "trajectories", "literal_scores"} <= set(result.figures)


@pytest.mark.parametrize(("paper", "part"), [("context", "sweep"), ("mole", "training")])
def test_single_network_has_no_verdict(paper, part, tmp_path, skip_rendering):
    arguments = ["reproduce", paper, "--out", str(tmp_path), "--only", part, "--models", "1"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    claims = pd.read_csv(tmp_path / "claims.csv")
    assert (claims.loc[~claims["claim"].str.startswith("Beta"), "verdict"] == "not computed").all()
    models = (tmp_path / "models.csv").read_bytes()
    assert "seed was 0 and is now 3" in str(
        CliRunner().invoke(app, [*arguments, "--seed", "3"]).exception
    )
    assert (tmp_path / "models.csv").read_bytes() == models


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "swep"}, "Did you mean 'sweep'"),
        ({"only": "s3"}, "--features alexnet"),
        ({"models": 0}, "--models must be from 1"),
        ({"jobs": 0}, "--jobs must be 1 or more"),
        ({"seed": -1}, "seed"),
        ({"network": {"init_bond": 1}}, "init_bound"),
        ({"people": "nowhere"}, "not a study"),
        ({"features": "nowhere.csv"}, "is not a file"),
    ],
)
def test_invalid_option_is_rejected_before_writing(options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        reproduce_context(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_reproduce_rejects_unusable_reference_study(tmp_path):
    study = Study.create(tmp_path / "study", "mole", 14)
    with pytest.raises(UserError, match="needs a context study"):
        reproduce_context(tmp_path / "out", people=study)
    with pytest.raises(UserError, match="no usable participant"):
        reproduce_mole(tmp_path / "out", people=study)
