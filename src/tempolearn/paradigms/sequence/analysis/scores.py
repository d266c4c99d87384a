"""Each participant's scores and curves."""

import numpy as np
import pandas as pd

from tempolearn.analysis.scored_sample import Curves
from tempolearn.analysis.trial_data import TrialData
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigms.sequence.design.settings import SequenceSettings
from tempolearn.paradigms.sequence.inclusion import score_responses

MAX_TRIAL_TYPE_COUNT = 8
MAX_BLOCK_COUNT = 200
PART_COUNT = 10
RT_PREFIX, ACCURACY_PREFIX = "rt_", "accuracy_"
RT_CURVE = "Median RT (ms)"


def score_trials(data: TrialData[SequenceSettings]) -> pd.DataFrame:
    """Return a row per trial, with `rt_ms` for correct, unspoiled responses and NaN otherwise.

    `part` is the tenth of the participant's stream. A response without an accuracy is correct.
    """
    trials = data.get_trials("stream")
    scores, by_participant = score_responses(trials), trials.groupby("participant_id")["trial"]
    is_scored = (scores["response_rate"] == 1) & (scores["accuracy"] != 0)
    position = (by_participant.rank(method="first") - 1) / by_participant.transform("size")
    return scores.assign(
        participant_id=trials["participant_id"],
        trial_type=trials["trial_type"],
        block=trials["block"],
        part=(position * PART_COUNT + 1e-9).astype(int) + 1,
        rt_ms=1000 * trials["response_time"].where(is_scored),
    )


def list_trial_types(data: TrialData[SequenceSettings]) -> list[str]:
    """Return the `MAX_TRIAL_TYPE_COUNT` most frequent trial types in the study, sorted."""
    counts = data.tables["stream"]["trial_type"].value_counts().sort_index()
    return sorted(counts.nlargest(MAX_TRIAL_TYPE_COUNT).index)


def get_contrast(data: TrialData[SequenceSettings]) -> tuple[str, ...]:
    """Return the two trial types whose RTs `type_effect` subtracts, or none.

    Raise `UserError` if `trial_type_contrast` names a type that no trial has.
    """
    trial_types = sorted(data.tables["stream"]["trial_type"].dropna().unique())
    if not (contrast := data.settings.analysis.trial_type_contrast):
        return tuple(trial_types[::-1]) if len(trial_types) == 2 else ()
    # A network's table, or one of several sessions, may lack a type that the study has.
    is_single_session_study = (
        data.source != "model" and data.study and data.study.session_count == 1
    )
    for name in contrast if is_single_session_study else ():
        if name not in trial_types:
            raise UserError(
                f"analysis.trial_type_contrast has '{name}', which no trial has as its "
                f"trial_type. {format_suggestion(name, trial_types[:100] or ['none'])}"
            )
    return contrast


def compute_scores(data: TrialData[SequenceSettings]) -> pd.DataFrame:
    """Return the overall scores, and the median RT and the accuracy of each trial type."""
    trials, trial_types = score_trials(data), list_trial_types(data)
    by_participant = trials.groupby("participant_id")
    fifths = _pivot(trials.assign(fifth=(trials["part"] + 1) // 2), "rt_ms", "fifth")
    fifths = fifths.reindex(columns=[1, 5])
    rts = _pivot(trials, "rt_ms", "trial_type")
    contrast = rts.reindex(columns=list(get_contrast(data)))
    scores = pd.DataFrame(
        {
            "median_rt": by_participant["rt_ms"].median(),
            "proportion_correct": by_participant["accuracy"].mean(),
            "speedup": fifths[1] - fifths[5],
            "type_effect": contrast.iloc[:, 0] - contrast.iloc[:, 1] if contrast.size else np.nan,
        }
    )
    accuracies = _pivot(trials, "accuracy", "trial_type")
    return scores.join(rts.reindex(columns=trial_types).add_prefix(RT_PREFIX)).join(
        accuracies.reindex(columns=trial_types).add_prefix(ACCURACY_PREFIX)
    )


def compute_curves(data: TrialData[SequenceSettings]) -> Curves:
    """Return RT and accuracy by tenth of the stream and trial type, and RT by block."""
    trials, parts = score_trials(data), pd.RangeIndex(1, PART_COUNT + 1, name="Tenth of the stream")
    subsets = {name: trials[trials["trial_type"] == name] for name in list_trial_types(data)}
    subsets = subsets if len(subsets) > 1 else {"All trials": trials}

    def compute_lines(column_name: str) -> dict[str, pd.DataFrame]:
        return {
            name: _pivot(rows, column_name, "part").reindex(columns=parts)
            for name, rows in subsets.items()
        }

    curves = {RT_CURVE: compute_lines("rt_ms")}
    if (contrast := get_contrast(data)) and subsets.keys() >= set(contrast):
        first, second = (curves[RT_CURVE][name] for name in contrast)
        curves["RT difference (ms)"] = {" − ".join(contrast): first - second}
    if trials["accuracy"].notna().any():
        curves["Accuracy (%)"] = {k: 100 * v for k, v in compute_lines("accuracy").items()}
    if 1 < (block_count := trials["block"].max()) <= MAX_BLOCK_COUNT:
        blocks = pd.RangeIndex(1, int(block_count) + 1, name="Block")
        by_block = _pivot(trials, "rt_ms", "block").reindex(columns=blocks)
        curves["Median RT by block (ms)"] = {"All trials": by_block}
    return curves


def _pivot(trials: pd.DataFrame, value_name: str, column_name: str) -> pd.DataFrame:
    """Return participants × values of `column_name`: the median RT, or the mean accuracy."""
    groups = trials.groupby(["participant_id", column_name])[value_name]
    return (groups.median() if value_name == "rt_ms" else groups.mean()).unstack()
