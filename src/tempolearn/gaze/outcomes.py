"""Gaze measures as alternative outcomes for `fit`."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.study import Study
from tempolearn.errors import UserError, format_suggestion
from tempolearn.gaze.cohort import measure_gaze

# By measure, the transformation after which it increases with surprisal.
GAZE_OUTCOMES: dict[str, Callable[[pd.Series], pd.Series]] = {
    "dwell": np.negative,
    "first_saccade": np.negative,
    "saccade_latency": np.log,
    "pupil": np.positive,
}
ANTICIPATION_MEASURES = ("dwell", "first_saccade")


def explain_missing_anticipation(study: Study) -> str:
    """Return the sentence for a study in which no trial has a contrast."""
    if study.definition.list_gaze_targets is None:
        cause = f"the paradigm '{study.paradigm}' does not define list_gaze_targets"
    else:
        cause = "the locations are random, so no context or rule predicts the next one"
    return f"Anticipation cannot be measured, because {cause}."


@check_argument_types
def compute_gaze_outcome(
    study: Study | Path | str, participant_ids: Collection[str] | None, measure: str
) -> pd.DataFrame:
    """Return one gaze measure for each trial, as `fit` takes it under `outcome`.

    Parameters
    ----------
    study
        A study, or the path of its directory.
    participant_ids
        The participants, or None for all but those with `exclude` 1.
    measure
        `dwell` or `first_saccade`, which are negated; `saccade_latency`, whose logarithm is
        taken; or `pupil`. Each outcome therefore increases with surprisal.

    Returns
    -------
    pandas.DataFrame
        `participant_id`, `session` if there are several, the key of the stream's table, and
        `outcome`. That is NaN without usable gaze, and throughout a session that fails a gaze rule.

    Raises
    ------
    UserError
        If `measure` is unknown or cannot be measured, or no participant has usable gaze.
    """
    if measure not in GAZE_OUTCOMES:
        suggestion = format_suggestion(measure, GAZE_OUTCOMES)
        raise UserError(f"'{measure}' is not a gaze measure. {suggestion}")
    study = Study.open(study)
    gaze = measure_gaze(study, participant_ids)
    trials, quality = gaze.trials, gaze.quality
    if measure in ANTICIPATION_MEASURES and trials["contrast"].isna().all():
        raise UserError(f"{explain_missing_anticipation(study)} '{measure}' is not available.")
    names = [name for name in ("participant_id", "session") if name in quality]
    is_usable = trials[names].merge(quality, "left", names)["gaze_usable"]
    outcome = GAZE_OUTCOMES[measure](trials[measure].where(is_usable))
    if outcome.isna().all():
        first = quality.iloc[0]
        raise UserError(
            f"No participant has a usable {measure} in any trial. {first['participant_id']}: "
            f"{first['gaze_reason'] or 'no trial has this measure'}. {first['problems']}".strip()
        )
    return trials.iloc[:, : trials.columns.get_loc("contrast")].assign(outcome=outcome)
