"""The context simulations' results as tidy tables, and the statistics on them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.modeling.claims import compute_one_tailed_p
from tempolearn.modeling.paper import ResultLoader
from tempolearn.modeling.result_tables import build_grid_table, build_long_table, stack_results
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.simulations import SCORES, scale_lesion_sizes

INDICES = ("sparse_index", "distributed_index")
REGRESSED = ("independent", "context_a", "context_b", "dependent", "a_minus_b")


@dataclass(frozen=True)
class ContextReference:
    """A study's mean accuracy on direct-conflict trials."""

    label: str
    direct_a: float
    direct_b: float


def build_accuracy_table(accuracy: np.ndarray, **axes: object) -> pd.DataFrame:
    return build_long_table(accuracy, list(SCORES), **axes)


def concat_levels(tables: Mapping, name: str) -> pd.DataFrame:
    """Join tables, with their keys in a first column."""
    return pd.concat(tables, names=[name]).reset_index(name).reset_index(drop=True)


def build_sweep_tables(
    load_results: ResultLoader, name: str, units: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table with a row per network, and one with a row per network and lesion."""
    results = [list(load_results(f"{name}-{bound}")) for bound in INIT_BOUNDS]
    accuracy, measures = (
        np.stack([stack_results(each, key) for each in results]) for key in ("accuracy", "measures")
    )
    axes = {"init_bound": INIT_BOUNDS, "model": range(1, accuracy.shape[1] + 1)}
    blocks = [f"latency_block_{n}" for n in range(1, measures.shape[2] - 1)]
    models = build_grid_table(
        np.concatenate([accuracy[:, :, 0], measures], axis=2), [*SCORES, *INDICES, *blocks], axes
    )
    changed = ["independent", "context_a", "context_b"]
    changes = (accuracy - accuracy[:, :, :1])[..., [list(SCORES).index(n) for n in changed]]
    lesions = build_grid_table(
        np.concatenate([accuracy, changes], axis=3),
        [*SCORES, *(f"{score}_change" for score in changed)],
        axes | {"lesioned": scale_lesion_sizes(units)},
    )
    return models, lesions


def build_final_accuracy_table(load_results: ResultLoader, name: str) -> pd.DataFrame:
    """Return each network's accuracy after its last epoch, for a sweep over the bounds."""
    accuracy = {
        b: stack_results(load_results(f"{name}-{b}"), "accuracy")[:, -1] for b in INIT_BOUNDS
    }
    return concat_levels(
        {b: build_accuracy_table(values) for b, values in accuracy.items()}, "init_bound"
    )


def build_epoch_table(load_results: ResultLoader, simulations: Mapping, name: str) -> pd.DataFrame:
    """Return a row per network and epoch, for the simulation of each level."""
    results = {
        level: stack_results(load_results(each), "accuracy") for level, each in simulations.items()
    }
    tables = {
        level: build_accuracy_table(a, epoch=range(1, a.shape[1] + 1))
        for level, a in results.items()
    }
    return concat_levels(tables, name)


def pivot_scores(table: pd.DataFrame, score: str, across: str = "init_bound") -> pd.DataFrame:
    """Return `score` with a row per network and a column per level of `across`."""
    return table.pivot(index="model", columns=across, values=score)


def run_chance_tests(models: pd.DataFrame) -> pd.DataFrame:
    """Test each subset against 50% at each bound: one-tailed, Bonferroni-corrected."""
    rows = []
    for score in SCORES:
        for bound, values in pivot_scores(models, score).items():
            mean, p = estimate_mean(values, ""), compute_one_tailed_p(values, 0.5)
            rows.append(
                {"subset": score, "init_bound": bound, "n": mean.n, "mean": mean.estimate}
                | {"ci_low": mean.ci_low, "ci_high": mean.ci_high}
                | {"t": (mean.estimate - 0.5) / mean.se if mean.se else np.nan}
                | {"p_one_tailed": p, "p_bonferroni": np.minimum(1, p * len(INIT_BOUNDS))}
            )
    return pd.DataFrame(rows)


def fit_regressions(models: pd.DataFrame) -> pd.DataFrame:
    """Regress each accuracy on both z-scored indices, over the bounds' means."""
    from statsmodels.regression.linear_model import OLS

    means = models.groupby("init_bound").mean().eval("a_minus_b = context_a - context_b")
    indices = means[list(INDICES)]
    z = ((indices - indices.mean()) / indices.std(ddof=0)).fillna(0).assign(intercept=1.0)
    tables = {}
    for outcome in REGRESSED:
        with np.errstate(all="ignore"):  # accuracy may be 1 at every bound
            fit = OLS(means[outcome], z).fit()
            interval = fit.conf_int().set_axis(["ci_low", "ci_high"], axis=1)
            table = pd.DataFrame({"beta": fit.params, "se": fit.bse, "p": fit.pvalues}).join(
                interval
            )
        tables[outcome] = table.drop("intercept").rename_axis("predictor").reset_index()
    return concat_levels(tables, "outcome")


def compare_with_reference(models: pd.DataFrame, reference: ContextReference) -> pd.DataFrame:
    """Return the distance of each bound's mean direct-conflict accuracy from `reference`."""
    means = models.groupby("init_bound")[["direct_a", "direct_b"]].mean()
    differences = (means - [reference.direct_a, reference.direct_b]).abs().add_suffix("_difference")
    return differences.assign(
        summed_difference=differences.sum(axis=1), people=reference.label
    ).reset_index()


def build_recovery_tables(
    posterior: np.ndarray, lapses: tuple
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the confusion table and summary of (schedules, lapses, networks, true, fitted)."""
    bounds = np.arange(len(INIT_BOUNDS))
    best = posterior.argmax(axis=4)
    index = pd.MultiIndex.from_product(
        [lapses, INIT_BOUNDS, INIT_BOUNDS], names=["lapse", "true_bound", "fitted_bound"]
    )
    proportion = (best[..., None] == bounds).mean(axis=(0, 2))
    groups = np.digitize(INIT_BOUNDS, [0.3, 0.9])  # low, moderate and high, as in the paper
    hits = {
        "exact": best == bounds,
        "within_one_step": abs(best - bounds) <= 1,
        "right_third": groups[best] == groups,
        "posterior_of_truth": posterior[..., bounds, bounds],
    }
    rows = []
    for name, hit in hits.items():
        for lapse, values in zip(lapses, hit.mean(axis=(2, 3)).T, strict=True):
            mean = estimate_mean(values, "")
            rows.append((name, lapse, mean.estimate, mean.ci_low, mean.ci_high))
    summary = pd.DataFrame(rows, columns=["measure", "lapse", "mean", "ci_low", "ci_high"])
    chance_levels = {
        "exact": 1 / len(bounds),
        "within_one_step": np.mean(abs(bounds[:, None] - bounds) <= 1),
        "right_third": np.mean(groups[:, None] == groups),
        "posterior_of_truth": 1 / len(bounds),
    }
    confusion = pd.DataFrame({"share": proportion.ravel()}, index).reset_index()
    return confusion, summary.assign(by_guessing=summary["measure"].map(chance_levels))
