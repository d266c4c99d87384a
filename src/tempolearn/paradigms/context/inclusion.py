"""The context study's exclusion rules."""

from collections.abc import Mapping

import pandas as pd

from tempolearn.paradigm import InclusionRules
from tempolearn.paradigms.context.design.settings import ContextSettings


def apply_inclusion_rules(
    settings: ContextSettings, tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return each participant's measures over unspoiled trials, and the failures by rule."""
    learning, limits = tables["learning"], settings.inclusion
    # Imported data may have only one of the two columns.
    has_response = learning["response"].notna() | learning["response_time"].notna()
    answered = has_response.astype(float).where(learning["spoiled"] == 0)
    correct = learning["correct"].where(answered == 1)
    measures = (
        pd.DataFrame({"response_rate": answered, "accuracy": correct})
        .groupby(learning["participant_id"])
        .mean()
    )
    rate, accuracy = measures["response_rate"], measures["accuracy"]
    has_passed = rate > limits.response_rate if limits.response_rate else rate.notna()
    return measures, {
        "response_rate": rate[~has_passed].map(
            lambda value: (
                "every learning trial is spoiled"
                if pd.isna(value)
                else f"answered {value:.1%} of trials (needs over {limits.response_rate:.0%})"
            )
        ),
        "accuracy": accuracy[accuracy <= limits.accuracy].map(
            lambda value: f"{value:.1%} of answers correct (needs over {limits.accuracy:.0%})"
        ),
    }


INCLUSION_RULES = InclusionRules(
    ("learning",),
    apply_inclusion_rules,
    {"response_rate": "Trials answered", "accuracy": "Answers correct"},
    {"response_rate": 0},
)
