"""Plain pandas means recover the planted effects, and simulated studies are valid."""

import numpy as np
import pytest

from tempolearn.data import Study, verdicts
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.paradigms.context.synthetic import responses as context
from tempolearn.paradigms.mole.design.rules import classify_congruence
from tempolearn.paradigms.mole.synthetic import responses as mole
from tempolearn.synthetic import MoleEffects, choose_effects, plan_cohort, simulate


def is_within_sampling_error(scores, planted):
    return abs(scores.mean() - planted) < 3.5 * scores.sem()


@pytest.fixture(scope="module")
def context_cohort():
    return plan_cohort(default_settings("context", 1), range(1, 501))


@pytest.fixture(scope="module")
def mole_cohort():
    return plan_cohort(default_settings("mole", 1), range(1, 501))


@pytest.mark.parametrize(
    ("effect", "direct", "indirect", "contrast"),
    [("paper", 0.57, 0.615, 41), ("none", 0.5, 0.5, 0)],
)
def test_context_effects_are_planted(context_cohort, effect, direct, indirect, contrast):
    effects = choose_effects("context", effect)
    tables = context.simulate_scored_trials(context_cohort, effects, np.random.default_rng(1))
    accuracy = tables["afc"].pivot_table("correct", "participant_id", "trial_type", observed=True)
    assert is_within_sampling_error(accuracy["direct"], direct)
    assert is_within_sampling_error(accuracy["indirect"], indirect)
    dependent = tables["learning"].query("pair_type == 'dependent'")
    rt = dependent.pivot_table(
        "response_time", "participant_id", ["position", "block"], observed=True
    )
    assert is_within_sampling_error(1000 * (rt[1] - rt[2]) @ [-3, -1, 1, 3], contrast)


@pytest.mark.parametrize("effect", ["paper", "none"])
def test_mole_effects_are_planted(mole_cohort, effect):
    effects = choose_effects("mole", effect)
    tables = mole.simulate_scored_trials(mole_cohort, effects, np.random.default_rng(1))
    late = tables["prediction"].loc[lambda probes: probes["round"] >= 5].copy()
    late["sign"] = (
        late["congruence"].map({"congruent": 1, "opposite": -1, "neither": 0}).astype(int)
    )
    for rows, planted in {
        "position == 2": 0.298,
        "position == 1": 0.264,
        "trial == 2": 0.142,
    }.items():
        scores = late.query(rows).groupby("participant_id", observed=True)["sign"].mean()
        assert is_within_sampling_error(scores, planted * (effect == "paper"))
    accuracy = tables["similarity"].pivot_table(
        "correct", "participant_id", "trial_type", observed=True
    )
    assert all(
        is_within_sampling_error(accuracy[name], getattr(effects, name)) for name in accuracy
    )


def test_context_cohort_is_consistent_and_reproducible(tmp_path):
    plan = Study.create(tmp_path / "plan", "context", 1)
    cohort, same, other = (
        simulate(plan, 3, tmp_path / k, seed=s) for k, s in zip("abc", (7, 7, 8), strict=True)
    )
    learning, afc = cohort.table("learning").dropna(subset="response"), cohort.table("afc")
    assert cohort.source == "synthetic" and verdicts(cohort)["usable"].all()
    assert ((learning["response"] == learning["marker"]) == learning["correct"]).all()
    assert ((afc["choice"] == afc["target"]) == afc["correct"]).all()
    assert afc.equals(same.table("afc")) and not afc.equals(other.table("afc"))
    with pytest.raises(UserError, match="never overwritten"):
        simulate(plan, 3, cohort.path)


def test_mole_choices_match_congruence(tmp_path):
    cohort = simulate(Study.create(tmp_path / "plan", "mole", 1), 2, tmp_path / "cohort")
    probes, game = cohort.table("prediction", ["002"]), cohort.table("game", ["002"])
    pairs = cohort.schedule("002").tables["pairs"]
    congruence = classify_congruence(pairs, probes["position"], probes["target"], probes["choice"])
    assert (congruence == probes["congruence"]).all()
    assert ((game["response_time"] <= 0.8) == game["hit"]).all()
    assert game["onset"].is_monotonic_increasing and verdicts(cohort)["usable"].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "1 to 10,000"),
        ({"n": 2.5}, "n must be int; got float"),
        ({"changes": ["direct"]}, "changes must be"),
        ({"effect": MoleEffects()}, "must be a ContextEffects"),
        ({"seed": -1}, "negative"),
        ({"effect": "papr"}, "Did you mean 'paper'"),
        ({"changes": {"drect": 0.6}}, "Did you mean 'direct'"),
        ({"changes": {"direct": 60}}, "less than or equal to 1"),
    ],
)
def test_simulate_rejects_invalid_argument(tmp_path, options, message):
    plan = Study.create(tmp_path / "plan", "context", 1)
    with pytest.raises(UserError, match=message):
        simulate(plan, out=tmp_path / "cohort", **({"n": 2} | options))
    assert not (tmp_path / "cohort").exists()
