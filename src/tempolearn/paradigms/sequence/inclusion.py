"""The sequence study's exclusion rules."""

from collections.abc import Mapping

import pandas as pd

from tempolearn.paradigm import InclusionRules
from tempolearn.paradigms.sequence.design.settings import SequenceSettings


def score_responses(trials: pd.DataFrame) -> pd.DataFrame:
    """Return `response_rate` and `accuracy` as 0 or 1 per trial, and NaN where they do not apply.

    Accuracy applies to trials with a response, and neither applies to a spoiled trial.
    """
    has_response = (trials["response_time"] > 0).astype(float).where(trials["spoiled"] == 0)
    accuracy = trials["correct"].where(has_response == 1)
    return pd.DataFrame({"response_rate": has_response, "accuracy": accuracy})


def apply_inclusion_rules(
    settings: SequenceSettings, tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return each participant's measures over unspoiled trials, and the failures by rule."""
    trials, limits = tables["stream"], settings.inclusion
    measures = score_responses(trials).groupby(trials["participant_id"]).mean()
    rate, accuracy = measures["response_rate"], measures["accuracy"]
    return measures, {
        "response_rate": rate[rate < limits.response_rate].map(
            lambda value: f"answered {value:.1%} of trials (needs {limits.response_rate:.0%})"
        ),
        "accuracy": accuracy[accuracy < limits.accuracy].map(
            lambda value: f"{value:.1%} of answers correct (needs {limits.accuracy:.0%})"
        ),
    }


INCLUSION_RULES = InclusionRules(
    ("stream",),
    apply_inclusion_rules,
    {"response_rate": "Trials answered", "accuracy": "Answers correct"},
)
