"""RT around the switches of context, which the paper does not report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tempolearn.analysis.scoring import (
    PER_PARTICIPANT,
    compute_subset_means,
    match_value,
    to_float_array,
)
from tempolearn.analysis.stats.between import run_welch_test
from tempolearn.analysis.stats.results import Result, mark_beyond_paper
from tempolearn.paradigms.context.analysis.scores import PAIR_TYPES, select_scorable_rt
from tempolearn.paradigms.context.analysis.statistics import (
    list_condition_pairs,
    run_pair_type_tests,
)

MAX_MISSING_PAIRS = 5  # a longer gap in the rows counts as a break


def select_switch_trials(
    learning: pd.DataFrame, window_pairs: int, limits_ms: Sequence[float] = ()
) -> pd.DataFrame:
    """Return the rows of `learning` within `window_pairs` of a switch, with `offset` and `rt_ms`.

    `offset` is -1 for the last pair before a switch and 1 for the first pair after it. A switch at
    a break or an interruption is omitted. A window covers at most half of a run, so that no trial
    is both after one switch and before the next. Offsets come from trial numbers, so `learning`
    may be a sample of the rows, as it is for split-half reliability.
    """

    def find_changes(name: str) -> np.ndarray:
        return np.diff(pd.factorize(learning[name])[0], prepend=-2) != 0

    pair = (to_float_array(learning["trial"]) - to_float_array(learning["position"])) // 2
    is_break = np.diff(pair, prepend=0) > MAX_MISSING_PAIRS + 1
    for name in learning.columns.intersection(["participant_id", "block", "sitting"]):
        is_break |= find_changes(name)
    starts = np.flatnonzero(is_break | find_changes("context"))
    row_counts = np.diff(starts, append=len(learning))
    first, last = pair[starts], pair[starts + row_counts - 1]
    windows, is_switch = np.minimum((last - first + 1) // 2, window_pairs), ~is_break[starts]
    after, before = pair - first.repeat(row_counts) + 1, last.repeat(row_counts) - pair + 1
    is_after = after <= (windows * is_switch).repeat(row_counts)
    is_selected = is_after | (before <= (windows * np.roll(is_switch, -1)).repeat(row_counts))
    trials, offsets = learning[is_selected], np.where(is_after, after, -before)[is_selected]
    return trials.assign(offset=offsets.astype(int), rt_ms=select_scorable_rt(trials, limits_ms))


def compute_switch_costs(trials: pd.DataFrame) -> pd.DataFrame:
    """Return anticipation before minus after a switch, from `select_switch_trials`.

    A row per participant, with the columns switch_cost_dependent and switch_cost_independent.
    """
    is_after, is_second = trials["offset"].to_numpy() > 0, match_value(trials["position"], 2)
    signs = {(False, False): 1, (False, True): -1, (True, False): -1, (True, True): 1}
    costs = {}
    for pair_type in PAIR_TYPES:
        is_type = match_value(trials["pair_type"], pair_type)
        subsets = {
            f"{after}_{second}": is_type & (is_after == after) & (is_second == second)
            for after, second in signs
        }
        means = compute_subset_means(trials, trials["rt_ms"], subsets)
        costs[f"switch_cost_{pair_type}"] = means @ np.array(list(signs.values()))
    return pd.DataFrame(costs, dtype=float)


def compute_switch_curves(trials: pd.DataFrame) -> pd.Series:
    """Return anticipation on dependent pairs in ms, indexed by participant and offset."""
    is_dependent = match_value(trials["pair_type"], "dependent")
    items = {f"item_{k}": is_dependent & match_value(trials["position"], k) for k in (1, 2)}
    means = compute_subset_means(trials, trials["rt_ms"], items, (*PER_PARTICIPANT, "offset"))
    return means["item_1"] - means["item_2"]


def run_switch_tests(scores: pd.DataFrame) -> list[Result]:
    """Test each switch cost against zero, and that of dependent pairs between conditions."""
    results = run_pair_type_tests(scores, "switch_cost", "The switch cost", "ms")
    results += [
        run_welch_test(
            pair.first["switch_cost_dependent"],
            pair.second["switch_cost_dependent"],
            "switch_cost_condition",
            group=pair.group,
            label=f"The {pair.label} switch cost on dependent pairs",
            unit="ms",
        )
        for pair in list_condition_pairs(scores)
    ]
    return mark_beyond_paper(results)
