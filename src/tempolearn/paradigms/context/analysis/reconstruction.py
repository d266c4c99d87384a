"""Scores of the pair reconstruction task, and three null models of guessing."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tempolearn.analysis.stats.classical import estimate_mean, estimate_proportion
from tempolearn.analysis.stats.results import Result
from tempolearn.design.schedule import Columns
from tempolearn.paradigms.context.analysis.statistics import split_by_condition
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.tables import RECONSTRUCTION_SLOTS

SCORES = ("given", "guesses", "dependent", "independent")


def compute_reconstruction_scores(
    slots: pd.DataFrame, pairs: Mapping[str, Columns]
) -> pd.DataFrame:
    """Count each participant's distinct pairs `given`, and correct `dependent` and `independent`.

    Order matters, a duplicate counts once and a half-filled slot not at all. `guesses` are the
    pairs given of two different objects. `pairs` holds each participant's true pairs.
    """
    given: dict[str, set[tuple[float, float]]] = {participant_id: set() for participant_id in pairs}
    for participant_id, first, second in (
        slots[["participant_id", "first", "second"]].dropna().to_numpy()
    ):
        given[participant_id].add((first, second))
    rows = {}
    for participant_id, true_pairs in pairs.items():
        types = dict(
            zip(
                zip(true_pairs["first"], true_pairs["second"], strict=True),
                true_pairs["pair_type"],
                strict=True,
            )
        )
        correct = [types.get(pair) for pair in given[participant_id]]
        guesses = sum(first != second for first, second in given[participant_id])
        rows[participant_id] = (
            len(correct),
            guesses,
            correct.count("dependent"),
            correct.count("independent") if "independent" in types.values() else np.nan,
        )
    scores = pd.DataFrame.from_dict(rows, orient="index", columns=SCORES, dtype=float)
    return scores.add_prefix("reconstruction_")


def count_possible_pairs(design: ContextDesign) -> dict[str, int]:
    """Count the ordered pairs to guess from: at random, and knowing the objects' roles."""
    return {
        "random": design.objects * (design.objects - 1),
        "roles": design.structure.pair_count * design.structure.second_count,
    }


def simulate_correct_guesses(
    k: int | np.ndarray, dependent_count: int, pool: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw the number of dependent pairs among `k` distinct guesses from `pool` pairs.

    Guesses beyond the size of the pool cannot be correct.
    """
    return rng.hypergeometric(dependent_count, pool - dependent_count, np.minimum(k, pool), draws)


def build_null_table(settings: ContextSettings) -> pd.DataFrame:
    """Return the null mean and 95th percentile of correct dependent pairs, by number of guesses.

    If conditions differ in their pairs, each has its own rows, named in the column `condition`.
    """
    designs = {name: settings.resolve_condition(name).design for name in settings.condition_names}
    draws, seed = settings.analysis.resamples, settings.analysis.seed
    if len({design.structure for design in designs.values()}) == 1:
        return _simulate_null_table(next(iter(designs.values())), draws, seed)
    tables = {name: _simulate_null_table(design, draws, seed) for name, design in designs.items()}
    return pd.concat(tables, names=["condition"]).reset_index(0).reset_index(drop=True)


def _simulate_null_table(design: ContextDesign, draws: int, seed: int) -> pd.DataFrame:
    rng, dependent_count = np.random.default_rng(seed), design.structure.dependent_pair_count
    rows = []
    for k in range(1, RECONSTRUCTION_SLOTS + 1):
        row: dict[str, float] = {"guesses": k}
        for name, pool in count_possible_pairs(design).items():
            correct = simulate_correct_guesses(k, dependent_count, pool, draws, rng)
            row[f"{name}_mean"] = correct.mean()
            row[f"{name}_95th_percentile"] = np.quantile(correct, 0.95, method="higher")
        rows.append(row)
    return pd.DataFrame(rows)


def run_reconstruction_tests(scores: pd.DataFrame, settings: ContextSettings) -> list[Result]:
    """Estimate each condition's means, and test its dependent pairs against the three nulls."""
    results, draws, seed = [], settings.analysis.resamples, settings.analysis.seed
    for group, group_scores in split_by_condition(scores):
        design = settings.resolve_condition(next(iter(group_scores["condition"]), group)).design
        given, guesses, correct, independent = (
            group_scores[f"reconstruction_{name}"].dropna().to_numpy() for name in SCORES
        )
        mean = estimate_mean(
            correct,
            "reconstruction_dependent",
            group=group,
            label="Dependent pairs right",
            unit="pairs",
        )
        results += [
            estimate_mean(
                given,
                "reconstruction_given",
                group=group,
                label="Distinct pairs given",
                unit="pairs",
            ),
            mean,
            estimate_proportion(
                np.minimum(independent, 1),
                "reconstruction_independent",
                group=group,
                label=f"Gave {'an' if design.shared_pairs > 1 else 'the'} independent pair",
            ),
            *_run_null_tests(mean, guesses.astype(int), design, draws, np.random.default_rng(seed)),
        ]
    return results


def _run_null_tests(
    mean: Result, guesses: np.ndarray, design: ContextDesign, draws: int, rng: np.random.Generator
) -> list[Result]:
    labels = {
        "one_person": "Against one person guessing at random, the mean",
        "random": "Against a whole group guessing at random, the mean",
        "roles": "Against a group who know only which objects come first and second, the mean",
    }
    tests = {
        name: replace(mean, test=f"reconstruction_{name}", label=label, kind="monte_carlo")
        for name, label in labels.items()
    }
    if mean.not_computed:
        return list(tests.values())
    dependent_count = design.structure.dependent_pair_count

    def compare_with_null(name: str, null: np.ndarray, observed: float, pool: int) -> Result:
        p = (1 + np.sum(null >= observed)) / (1 + draws)
        expected = float(np.minimum(guesses, pool).mean() * dependent_count / pool)
        return replace(tests[name], p=float(p), null_value=expected)

    pools = count_possible_pairs(design)
    individual_null = simulate_correct_guesses(
        rng.choice(guesses, draws), dependent_count, pools["random"], draws, rng
    )
    results = [
        compare_with_null(
            "one_person", individual_null, np.floor(mean.estimate + 0.5), pools["random"]
        )
    ]
    for name, pool in pools.items():
        totals = np.sum(
            [
                simulate_correct_guesses(k, dependent_count, pool, draws, rng).astype(np.int8)
                for k in guesses
            ],
            axis=0,
        )
        results.append(compare_with_null(name, totals, round(mean.estimate * mean.n), pool))
    return results
