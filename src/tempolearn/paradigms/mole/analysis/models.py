"""The whack-a-mole study's mixed logistic models, and the tidy tables that they are fitted to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tempolearn.analysis.scoring import match_value, select_unspoiled
from tempolearn.analysis.stats.mixed import (
    MixedModel,
    estimate_marginal_mean,
    fit_logistic,
    likelihood_ratio,
    run_tukey_contrasts,
    run_wald_test,
)
from tempolearn.analysis.stats.results import Result
from tempolearn.paradigms.mole.analysis.scores import RULE_TESTED, select_probe_subsets
from tempolearn.paradigms.mole.analysis.statistics import SENSITIVITY_PHRASES, TYPE_PHRASES

RULE_LABELS = {"both": "both-rule trials", "high": "high-rule trials", "low": "low-rule trials"}
# For each similarity model: its column of `similarity_trials`, and the labels of its levels.
FACTORS = {
    "rule": ("rule", RULE_LABELS),
    "type": ("trial_type", {name: TYPE_PHRASES[name] for name in RULE_TESTED}),
}
Terms = Mapping[str, ArrayLike]


@dataclass(frozen=True)
class ModelFits:
    """Test results, and by name the models that they come from."""

    results: list[Result]
    models: dict[str, MixedModel]


def select_probe_trials(prediction: pd.DataFrame) -> pd.DataFrame:
    """Return a row per probe and measure: measure, participant_id, game, time, congruent.

    Time is games played / 100. Answers that fit neither low rule are omitted.
    """
    usable = select_unspoiled(prediction) & ~match_value(prediction["congruence"], "neither")
    subsets = {
        name: np.flatnonzero(rows & usable)
        for name, rows in select_probe_subsets(prediction).items()
    }
    rows = np.concatenate(list(subsets.values()))
    codes = np.arange(len(subsets)).repeat([len(subset) for subset in subsets.values()])
    return pd.DataFrame(
        {
            "measure": pd.Categorical.from_codes(codes, list(subsets)),
            "participant_id": prediction["participant_id"].array[rows],
            "game": prediction["game"].to_numpy()[rows],
            "time": prediction["games_played"].to_numpy()[rows] / 100,
            "congruent": match_value(prediction["congruence"], "congruent")[rows].astype(int),
        }
    )


def select_similarity_trials(similarity: pd.DataFrame, wordings: pd.Series) -> pd.DataFrame:
    """Return unspoiled trials of types b to f, with their `rule` and `wording`."""
    used = similarity["trial_type"].isin(RULE_TESTED) & select_unspoiled(similarity)
    trials = similarity.loc[
        used & similarity["correct"].notna(), ["participant_id", "trial_type", "correct"]
    ]
    return trials.assign(
        rule=trials["trial_type"].map(RULE_TESTED),
        wording=trials["participant_id"].map(wordings).astype(float),
    )


def count_similarity_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Sum `select_similarity_trials` by participant and type into `correct` and `trial_count`."""
    groups = trials.groupby(["participant_id", "trial_type"], observed=True, sort=False)
    counts = groups[["rule", "wording"]].first()
    return counts.assign(correct=groups["correct"].sum(), trial_count=groups.size()).reset_index()


def fit_probe_models(trials: pd.DataFrame, paper: bool = False) -> ModelFits:
    """Fit `congruent ~ time + (time | participant)` and `congruent ~ (1 | participant)` per rule.

    With `paper`, the random effects are `(1 | participant) + (1 | game)` throughout.
    """
    results: list[Result] = []
    models: dict[str, MixedModel] = {}
    for name, phrase in SENSITIVITY_PHRASES.items():
        probes, test = trials[match_value(trials["measure"], name)], f"probe_{name}"
        intercept: Terms = {"intercept": 1}
        with_time: Terms = {"intercept": 1, "time": probes["time"]}
        fit = partial(fit_logistic, probes["congruent"], participant=probes["participant_id"])
        if paper:
            flat, timed = (fit(x, crossed={"game": probes["game"]}) for x in (intercept, with_time))
            reduced = flat
        else:
            flat = fit(intercept, random_effects=intercept)
            reduced, timed = (fit(x, random_effects=with_time) for x in (intercept, with_time))
        models |= {test: flat, f"{test}_time": timed}
        subject = f"{phrase} predictions"
        results += [
            estimate_marginal_mean(
                flat, "intercept", f"{test}_intercept", label=f"The intercept of {subject}"
            ),
            run_wald_test(
                timed, {"time": 1}, f"{test}_time", label=f"The slope of time on {subject}"
            ),
            likelihood_ratio(
                reduced, timed, f"{test}_time_lrt", label=f"Adding time to the model of {subject}"
            ),
        ]
    return ModelFits(results, models)


def fit_factor_model(counts: pd.DataFrame, test: str, paper: bool = False) -> ModelFits:
    """Fit `correct ~ 0 + level + (0 + level | participant)` to `count_similarity_trials`.

    The levels are the three rules if `test` is "rule", and the five trial types if it is "type".
    With `paper`, the random effect is `(1 | participant)`.
    """
    column, labels = FACTORS[test]
    levels = _build_indicators(counts[column], labels)
    model, reduced = (_fit_counts(counts, x, levels, paper) for x in (levels, {"intercept": 1}))
    means = [
        estimate_marginal_mean(
            model, level, f"{test}_{level}", label=f"Estimated similarity accuracy on {label}"
        )
        for level, label in labels.items()
    ]
    contrasts = [
        replace(result, label=f"The contrast of {result.label}")
        for result in run_tukey_contrasts(model, labels, test)
    ]
    overall = likelihood_ratio(
        reduced, model, f"{test}_lrt", label=f"The effect of the {len(labels)} kinds of trial"
    )
    return ModelFits([*means, overall, *contrasts], {test: model, f"{test}_reduced": reduced})


def fit_wording_models(counts: pd.DataFrame, paper: bool = False) -> ModelFits:
    """Test the instruction's wording overall, crossed with rule, and on low-rule trials alone.

    The random effects are those of the rule model of `fit_factor_model`.
    """
    counts = counts.dropna(subset="wording")
    second = match_value(counts["wording"], 2)
    rules = _build_indicators(counts["rule"], RULE_LABELS)
    by_rule = {f"{rule}:wording2": rows & second for rule, rows in rules.items()}
    is_low = match_value(counts["rule"], "low")
    low_counts, low = counts[is_low], {"low": 1}
    without, without_low = (
        _fit_counts(counts, rules, rules, paper),
        _fit_counts(low_counts, low, low, paper),
    )
    models = {
        "wording": _fit_counts(counts, rules | {"wording2": second}, rules, paper, 2),
        "wording_interaction": _fit_counts(counts, rules | by_rule, rules, paper, 2),
        "wording_low": _fit_counts(low_counts, {**low, "wording2": second[is_low]}, low, paper, 2),
    }
    added, crossed, added_low = models.values()
    results = [
        run_wald_test(added, {"wording2": 1}, "wording", label="Wording 2 minus wording 1"),
        likelihood_ratio(without, added, "wording_lrt", label="The effect of wording"),
        likelihood_ratio(
            added, crossed, "wording_interaction_lrt", label="The interaction of wording and rule"
        ),
        likelihood_ratio(
            without_low,
            added_low,
            "wording_low_lrt",
            label="The effect of wording on low-rule trials",
        ),
    ]
    if counts["wording"].nunique() == 1:
        results = [result.mark_not_computed("everyone had the same wording") for result in results]
    return ModelFits(results, models)


def fit_models(
    probes: pd.DataFrame,
    similarity: pd.DataFrame,
    paper: bool = False,
    is_requested: Callable[[str], bool] = lambda pattern: True,
) -> ModelFits:
    """Fit every model to `select_probe_trials` and `select_similarity_trials`.

    With `paper`, fit the paper's intercept-only models and prefix their names with `paper_`. Their
    tests do not hold their level, so they serve only for comparison with the published values.
    `is_requested` is `TrialData.is_requested`. A model without a requested test is skipped.
    """
    counts = count_similarity_trials(similarity)
    fitters = {
        "probe_*": partial(fit_probe_models, probes),
        **{f"{test}_*": partial(fit_factor_model, counts, test) for test in FACTORS},
        "wording*": partial(fit_wording_models, counts),
    }
    fits = [fit(paper) for pattern, fit in fitters.items() if is_requested(pattern)]
    prefix = "paper_" if paper else ""
    return ModelFits(
        [replace(result, test=prefix + result.test) for fit in fits for result in fit.results],
        {prefix + name: model for fit in fits for name, model in fit.models.items()},
    )


def fit_all_models(probes: pd.DataFrame, similarity: pd.DataFrame) -> ModelFits:
    """Return the calibrated models of `fit_models`, followed by the paper's."""
    calibrated, paper = (fit_models(probes, similarity, paper) for paper in (False, True))
    return ModelFits(calibrated.results + paper.results, calibrated.models | paper.models)


def _build_indicators(factor: pd.Series, levels: Iterable[str]) -> dict[str, np.ndarray]:
    """Return an indicator per observed level, so that each coefficient is a marginal mean."""
    return {level: rows for level in levels if (rows := match_value(factor, level)).any()}


def _fit_counts(
    counts: pd.DataFrame, terms: Terms, random_effects: Terms, paper: bool, group_count: int = 1
) -> MixedModel:
    return fit_logistic(
        counts["correct"],
        terms,
        counts["participant_id"],
        random_effects=None if paper else random_effects,
        group_count=group_count,
        trial_counts=counts["trial_count"],
    )
