"""What learners are fitted to: response times, a gaze measure, or a user's own values."""

from dataclasses import dataclass

import pandas as pd

from tempolearn.analysis.sample import Sample
from tempolearn.analysis.trimming import trim_response_times
from tempolearn.errors import UserError, format_suggestion
from tempolearn.learners.trial_tables import OUTLIER_COLUMN, list_trial_keys
from tempolearn.paradigm import StreamColumns

RESPONSE_TIME = "response_time"
CUSTOM = "custom"


@dataclass(frozen=True)
class Outcome:
    """The name of an outcome in provenance.json, and its label and unit in the report."""

    name: str
    label: str
    unit: str

    @property
    def is_time(self) -> bool:
        """Whether it is the response time, whose logarithm is modelled."""
        return self.name == RESPONSE_TIME


def describe_outcome(outcome: str | pd.DataFrame) -> Outcome:
    """Return the description of `outcome`. Raise `UserError` if its name is unknown."""
    if isinstance(outcome, pd.DataFrame):
        return Outcome(CUSTOM, "outcome", "units")
    if outcome == RESPONSE_TIME:
        return Outcome(RESPONSE_TIME, "RT", "ms")
    from tempolearn.gaze.outcomes import GAZE_OUTCOMES

    if outcome not in GAZE_OUTCOMES:
        suggestion = format_suggestion(outcome, [RESPONSE_TIME, *GAZE_OUTCOMES])
        raise UserError(f"'{outcome}' is not an outcome. {suggestion}")
    return Outcome(outcome, f"{outcome.replace('_', ' ')} score", "units")


def read_outcome_trials(
    sample: Sample, columns: StreamColumns, outcome: str | pd.DataFrame
) -> pd.DataFrame:
    """Return the stream table of all sessions, with `outcome` instead of the response time."""
    trials, name = sample.all_tables[columns.table], columns.response_time
    if isinstance(outcome, str):
        if outcome == RESPONSE_TIME:
            trimmed = trim_response_times(sample.study.settings, {columns.table: trials})
            return trials.assign(**{OUTLIER_COLUMN: trimmed[columns.table][name].isna()})
        from tempolearn.gaze.outcomes import compute_gaze_outcome

        outcome = compute_gaze_outcome(sample.study, list(sample.included.index), outcome)
    keys = ["participant_id", *list_trial_keys(trials, sample.study.tables[columns.table])]
    if missing := [key for key in (*keys, "outcome") if key not in outcome]:
        raise UserError(f"outcome lacks the columns {missing}; got {list(outcome.columns)}.")
    if outcome.duplicated(keys).any():
        raise UserError(f"outcome must have at most one row for each {' and '.join(keys)}.")
    values = outcome.set_index(keys)["outcome"].reindex(pd.MultiIndex.from_frame(trials[keys]))
    return trials.assign(**{name: values.to_numpy()})
