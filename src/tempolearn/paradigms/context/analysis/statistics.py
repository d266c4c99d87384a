"""The context study's tests. Each takes the scores of those included, with their `condition`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from tempolearn.analysis.stats.anova import run_mixed_anova
from tempolearn.analysis.stats.classical import (
    adjust_holm,
    estimate_proportion,
    t_test,
)
from tempolearn.analysis.stats.equivalence import (
    MIN_GROUP_SIZE,
    estimate_equivalence,
    summarize_posterior,
)
from tempolearn.analysis.stats.results import Result, Unit
from tempolearn.analysis.trial_data import TrialData
from tempolearn.paradigms.context.analysis.scores import PAIR_TYPES, select_block_columns
from tempolearn.paradigms.context.design.analysis_settings import ContextAnalysis
from tempolearn.paradigms.context.design.settings import ContextSettings


@dataclass(frozen=True)
class ConditionPair:
    """The scores of two conditions, to be compared as `first` minus `second`.

    `group` is "all" if the study has no other pair of conditions, and otherwise equals `label`.
    """

    group: str
    label: str
    first: pd.DataFrame
    second: pd.DataFrame


def join_conditions(scores: pd.DataFrame, data: TrialData[ContextSettings]) -> pd.DataFrame:
    """Return `scores` with a categorical `condition`, in the order of the study's settings."""
    conditions = data.participants["condition"].astype(str)
    order = dict.fromkeys([*data.settings.condition_names, *sorted(conditions.unique())])
    return scores.join(conditions.astype(pd.CategoricalDtype(list(order))))


def list_contexts(scores: pd.DataFrame) -> list[str]:
    """Return the labels of the contexts that have a column of 2AFC accuracy."""
    return [name.removeprefix("afc_") for name in scores.filter(regex="^afc_[A-Z]$")]


def split_by_condition(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each condition that has participants, with their scores, or else one empty group."""
    if scores.empty:
        yield "all", scores
    conditions = scores["condition"].astype("category")
    for condition in conditions.cat.categories:
        if (rows := (conditions == condition).to_numpy()).any():
            yield condition, scores[rows]


def list_condition_pairs(scores: pd.DataFrame) -> list[ConditionPair]:
    """Return each later condition of `split_by_condition` against each earlier one."""
    groups = list(split_by_condition(scores))
    is_only_pair = len(scores["condition"].astype("category").cat.categories) == 2
    return [
        ConditionPair("all" if is_only_pair else f"{b} minus {a}", f"{b} minus {a}", later, earlier)
        for (a, earlier), (b, later) in combinations(groups, 2)
    ]


def run_accuracy_tests(scores: pd.DataFrame) -> list[Result]:
    """Test each 2AFC subset against 50%.

    Within a condition, the contexts and the independent trials are one Holm family.
    """
    contexts = list_contexts(scores)
    labels = {context: f"context {context} trials" for context in contexts} | {
        "independent": "independent trials",
        "dependent": "dependent trials",
        "direct": "direct-conflict trials",
        "indirect": "indirect-conflict trials",
    }
    labels |= {
        f"{context}_{kind}": f"context {context}'s {kind}-conflict trials"
        for context in contexts
        for kind in ("direct", "indirect")
    }
    results, family_size = [], len(contexts) + 1
    for group, group_scores in split_by_condition(scores):
        tests = [
            t_test(
                group_scores[f"afc_{name}"],
                0.5,
                f"afc_{name}",
                group=group,
                label=f"Accuracy on {label}",
                unit="proportion",
            )
            for name, label in labels.items()
        ]
        results += adjust_holm(tests[:family_size]) + tests[family_size:]
    return results


def run_accuracy_anova(scores: pd.DataFrame) -> list[Result]:
    """Test condition × dependence on 2AFC accuracy."""
    levels = scores[["afc_dependent", "afc_independent"]]
    return run_mixed_anova(levels, scores["condition"], "anova_afc", "dependence")


def run_equivalence_tests(
    scores: pd.DataFrame, settings: ContextAnalysis, fast: bool = False
) -> tuple[list[Result], dict[str, np.ndarray]]:
    """Estimate each pair of conditions' difference in accuracy on dependent trials.

    Also return draws from each posterior, by the pair's label. `fast` omits them and the HDI.
    """
    results, draws = [], {}
    for pair in list_condition_pairs(scores):
        result, posterior = estimate_equivalence(
            pair.first["afc_dependent"],
            pair.second["afc_dependent"],
            "equivalence",
            rope=settings.rope_points / 100,
            prior_sd=settings.prior_sd_points / 100,
            group=pair.group,
            label=f"{capitalize_first(pair.label)} accuracy on dependent trials",
        )
        if posterior and not fast:
            result, draws[pair.label] = summarize_posterior(
                result, posterior, settings.posterior_draws, settings.seed
            )
        results.append(result)
    missing = Result(
        "equivalence",
        n=int(scores["afc_dependent"].count()),
        kind="posterior",
        label="The conditions' difference in accuracy on dependent trials",
        not_computed=f"it needs at least {MIN_GROUP_SIZE} participants in each of two conditions",
    )
    return results or [missing], draws


def capitalize_first(text: str) -> str:
    """Return `text` with a capital first letter. The rest, which users named, is unchanged."""
    return text[:1].upper() + text[1:]


def run_pair_type_tests(scores: pd.DataFrame, prefix: str, label: str, unit: Unit) -> list[Result]:
    """Test the score `prefix`_TYPE against zero, for each condition and pair type."""
    return [
        t_test(
            group_scores[f"{prefix}_{pair_type}"],
            0,
            f"{prefix}_{pair_type}",
            group=group,
            label=f"{label} on {pair_type} pairs",
            unit=unit,
        )
        for group, group_scores in split_by_condition(scores)
        for pair_type in PAIR_TYPES
    ]


def run_trend_tests(scores: pd.DataFrame) -> list[Result]:
    """Test the least-squares slope of anticipation over blocks against zero."""
    one_block = select_block_columns(scores, "dependent").shape[1] < 2
    results = run_pair_type_tests(
        scores, "trend", "The linear trend of anticipation", "ms_per_block"
    )
    return (
        [r.mark_not_computed("a trend needs at least 2 blocks") for r in results]
        if one_block
        else results
    )


def run_anticipation_anova(scores: pd.DataFrame, pair_type: str) -> list[Result]:
    """Test condition × block on one pair type's anticipation."""
    test = f"anova_anticipation_{pair_type}"
    results = run_mixed_anova(
        select_block_columns(scores, pair_type), scores["condition"], test, "block"
    )
    return [
        replace(r, label=f"On {pair_type} pairs, {r.label[0].lower()}{r.label[1:]}")
        for r in results
    ]


def run_confidence_tests(scores: pd.DataFrame) -> list[Result]:
    """Test confidence on correct minus incorrect trials, in participants who have both."""
    results = []
    for group, group_scores in split_by_condition(scores):
        for pair_type in PAIR_TYPES:
            correct, incorrect = (
                group_scores[f"confidence_{pair_type}_{k}"] for k in ("correct", "wrong")
            )
            omitted_count = int((correct.isna() != incorrect.isna()).sum())
            results.append(
                t_test(
                    correct - incorrect,
                    0,
                    f"confidence_{pair_type}",
                    group=group,
                    label=f"Confidence when right minus when wrong on {pair_type} trials",
                    note=f"Left out: {omitted_count} who were always right or always wrong."
                    if omitted_count
                    else "",
                )
            )
    return results


def run_awareness_tests(scores: pd.DataFrame) -> list[Result]:
    """Estimate the proportions who reported patterns and were rated aware, and rater agreement."""
    results = []
    for group, group_scores in split_by_condition(scores):
        reported = estimate_proportion(
            group_scores["noticed"], "noticed", group=group, label="Said they noticed patterns"
        )
        rated = estimate_proportion(
            group_scores["aware"], "aware", group=group, label="Rated as aware of the pairs"
        )
        if unrated_count := int(
            (group_scores["noticed"].notna() & group_scores["aware"].isna()).sum()
        ):
            rated = replace(rated, note=f"{unrated_count} not yet rated by the senior rater.")
        if not rated.n and reported.n:
            rated = replace(rated, note="").mark_not_computed(
                "the typed answers have not been rated (see `tempolearn ratings export`)"
            )
        results += [reported, rated]
    return [*results, compute_rater_agreement(scores["rating_senior"], scores["rating_second"])]


def compute_rater_agreement(senior: pd.Series, second: pd.Series) -> Result:
    """Return the proportion of answers on which two raters agree, and Cohen's kappa."""
    both = senior.notna() & second.notna()
    agree = senior[both] == second[both]
    result = estimate_proportion(agree, "rater_agreement", label="Agreement of the two raters")
    if not both.any():
        return result.mark_not_computed("no answer has been rated by both raters")
    if pd.concat([senior[both], second[both]]).nunique() == 1:
        return replace(result, note="Kappa is undefined, since every rating is the same.")
    senior_rate, second_rate = senior[both].mean(), second[both].mean()
    chance = senior_rate * second_rate + (1 - senior_rate) * (1 - second_rate)
    kappa = float((result.estimate - chance) / (1 - chance))
    return replace(result, effect_size=kappa, extras={"kappa": kappa})


def build_rt_table(rt: pd.DataFrame, conditions: pd.Series) -> pd.DataFrame:
    """Return n, mean and SD of `compute_mean_rt` by condition, pair type, block and position."""
    long = rt[["item_1", "item_2"]].set_axis([1, 2], axis=1)
    long = long.melt(var_name="position", value_name="rt", ignore_index=False).reset_index()
    long = long.join(conditions, on="participant_id", how="inner")
    cells = long.groupby(["condition", "pair_type", "block", "position"], observed=True)["rt"]
    return cells.agg(n="count", mean_ms="mean", sd_ms="std").reset_index()
