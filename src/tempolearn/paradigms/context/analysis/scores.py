"""Each participant's scores in the context study. Spoiled trials never count."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tempolearn.analysis.scoring import (
    PER_PARTICIPANT,
    compute_subset_means,
    match_value,
    require_columns,
    select_unspoiled,
    to_float_array,
)
from tempolearn.arguments import check_argument_types
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS, TRIAL_TYPES

PAIR_TYPES = ("dependent", "independent")
CONFLICT_TYPES = ("direct", "indirect")


def list_afc_labels(contexts: Sequence[str]) -> dict[str, str]:
    """Return the label of each subset of 2AFC trials in a study with `contexts`, by name."""
    return (
        {context: f"Context {context}" for context in contexts}
        | {"independent": "Independent pair", "dependent": "Dependent pairs"}
        | {name: f"{name.capitalize()} conflict" for name in CONFLICT_TYPES}
        | {
            f"{context}_{name}": f"Context {context}, {name} conflict"
            for context in contexts
            for name in CONFLICT_TYPES
        }
    )


AFC_LABELS = list_afc_labels(CONTEXT_LABELS[:2])


def select_afc_subsets(
    afc: pd.DataFrame, contexts: Sequence[str] | None = None
) -> dict[str, np.ndarray]:
    """Return a mask for each subset of `list_afc_labels`. A context's has dependent trials only.

    By default, `contexts` are A, B and any other up to the last that `afc` has.
    """
    if contexts is None:
        last = max({"B", *afc["context"].dropna().unique()})
        contexts = [label for label in CONTEXT_LABELS if label <= last]
    subsets = {name: match_value(afc["trial_type"], name) for name in TRIAL_TYPES}
    subsets["dependent"] = subsets["direct"] | subsets["indirect"]
    for context in contexts:
        in_context = match_value(afc["context"], context)
        subsets[context] = in_context & subsets["dependent"]
        subsets |= {f"{context}_{name}": in_context & subsets[name] for name in CONFLICT_TYPES}
    return {name: subsets[name] for name in list_afc_labels(contexts)}


@check_argument_types
def afc_accuracy(afc: pd.DataFrame, by: Sequence[str] = PER_PARTICIPANT) -> pd.DataFrame:
    """Return the proportion correct in each subset of the unspoiled 2AFC trials.

    Parameters
    ----------
    afc
        Rows of the `afc` table, with at least `context`, `trial_type` and `correct`.
    by
        The columns to group by.

    Returns
    -------
    pandas.DataFrame
        A row per group. The columns are A, B, independent, dependent, direct, indirect, A_direct,
        A_indirect, B_direct and B_indirect, and the same for any further context. A context's
        column covers dependent trials only. A subset without an answered trial is NaN.

    Raises
    ------
    UserError
        If `afc` lacks a column.
    """
    require_columns(afc, ["context", "trial_type", "correct", *by], "afc")
    return compute_subset_means(afc, to_float_array(afc["correct"]), select_afc_subsets(afc), by)


def compute_confidence(afc: pd.DataFrame) -> pd.DataFrame:
    """Return mean confidence in columns such as dependent_correct and independent_wrong."""
    trial_types = select_afc_subsets(afc, ())
    subsets = {
        f"{pair_type}_{name}": trial_types[pair_type] & match_value(afc["correct"], correct)
        for pair_type in PAIR_TYPES
        for name, correct in (("correct", 1), ("wrong", 0))
    }
    return compute_subset_means(afc, to_float_array(afc["confidence"]), subsets, PER_PARTICIPANT)


def select_scorable_rt(learning: pd.DataFrame, limits_ms: Sequence[float] = ()) -> np.ndarray:
    """Return RTs in ms, NaN unless the trial is correct, unspoiled, regular and within limits."""
    rt = to_float_array(learning["response_time"]) * 1000
    is_scorable = match_value(learning["correct"], 1) & select_unspoiled(learning)
    if "regular" in learning:
        is_scorable &= ~match_value(learning["regular"], 0)
    if limits_ms:
        is_scorable &= (rt >= limits_ms[0]) & (rt <= limits_ms[1])
    return np.where(is_scorable, rt, np.nan)


def compute_mean_rt(learning: pd.DataFrame, limits_ms: Sequence[float] = ()) -> pd.DataFrame:
    """Return mean correct RT in ms: a row per participant, pair type and block.

    The columns are item_1, item_2, and anticipation, which is the first minus the second.
    """
    items = {f"item_{position}": match_value(learning["position"], position) for position in (1, 2)}
    keys = ("participant_id", "pair_type", "block")
    means = compute_subset_means(learning, select_scorable_rt(learning, limits_ms), items, keys)
    return means.assign(anticipation=means["item_1"] - means["item_2"])


def pivot_by_block(rt: pd.Series, pair_type: str, block_count: int) -> pd.DataFrame:
    """Return a column of `compute_mean_rt` for one pair type, as participants × blocks."""
    rows = rt.index.get_level_values("pair_type") == pair_type
    wide = rt[rows].droplevel("pair_type").unstack("block")
    return wide.reindex(columns=range(1, block_count + 1)).astype(float)


def get_trend_weights(block_count: int) -> np.ndarray:
    """Return the linear contrast as integers: -3, -1, 1, 3 for four blocks."""
    centred = 2 * np.arange(block_count) - (block_count - 1)
    return centred // 2 if block_count % 2 else centred


def compute_linear_trend(means: pd.DataFrame) -> pd.Series:
    """Return each participant's least-squares slope per block; NaN if a block is missing.

    The slope is proportional to the linear contrast, so both give the same t and p.
    """
    block_count = means.shape[1]
    weights = get_trend_weights(block_count)
    trend = (
        means.to_numpy() @ weights / (weights @ np.arange(block_count))
        if block_count > 1
        else np.nan
    )
    return pd.Series(trend, index=means.index, dtype=float)


def compute_trial_scores(
    afc: pd.DataFrame, rt: pd.DataFrame, block_count: int, contexts: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return accuracy, confidence and anticipation by participant. `rt` is `compute_mean_rt`'s."""
    correct, subsets = to_float_array(afc["correct"]), select_afc_subsets(afc, contexts)
    parts = [
        compute_subset_means(afc, correct, subsets, PER_PARTICIPANT).add_prefix("afc_"),
        compute_confidence(afc).add_prefix("confidence_"),
    ]
    for pair_type in PAIR_TYPES:
        anticipation = pivot_by_block(rt["anticipation"], pair_type, block_count)
        parts.append(anticipation.add_prefix(f"anticipation_{pair_type}_block"))
        parts.append(compute_linear_trend(anticipation).to_frame(f"trend_{pair_type}"))
    return pd.concat(parts, axis=1)


def select_block_columns(scores: pd.DataFrame, pair_type: str) -> pd.DataFrame:
    """Return one pair type's anticipation in `scores` as participants × blocks."""
    means = scores.filter(like=f"anticipation_{pair_type}_block")
    return means.set_axis(range(1, means.shape[1] + 1), axis=1)
