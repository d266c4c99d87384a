"""Learning in aware and in unaware participants, which the paper does not compare."""

import pandas as pd

from tempolearn.analysis.stats.between import run_welch_test
from tempolearn.analysis.stats.classical import t_test
from tempolearn.analysis.stats.results import Result, Unit, mark_beyond_paper
from tempolearn.paradigms.context.analysis.statistics import split_by_condition

# By column of the scores, the participants whose value is 1 and those whose value is 0.
SPLITS = {
    "aware": ("rated aware", "rated unaware"),
    "noticed": ("who said yes", "who said no"),
}
# By column of the scores: the label, chance, the unit, and the unit of a difference.
OUTCOMES: dict[str, tuple[str, float, Unit, Unit]] = {
    "afc_direct": ("Direct-conflict accuracy", 0.5, "proportion", "difference"),
    "afc_dependent": ("Accuracy on dependent trials", 0.5, "proportion", "difference"),
    "trend_dependent": ("The trend of anticipation", 0, "ms_per_block", "ms_per_block"),
}


def run_awareness_split_tests(scores: pd.DataFrame) -> list[Result]:
    """Compare aware with unaware participants, and test the unaware against chance.

    The tests are within each condition, which may itself change awareness. They are named
    `SPLIT_difference_OUTCOME` and `not_SPLIT_OUTCOME`. A split without any value is omitted.
    """
    results = []
    for split, (aware_label, unaware_label) in SPLITS.items():
        if scores[split].isna().all():
            continue
        for group, group_scores in split_by_condition(scores):
            aware, unaware = (group_scores[group_scores[split] == value] for value in (1, 0))
            for name, (label, chance, unit, difference_unit) in OUTCOMES.items():
                results += [
                    run_welch_test(
                        aware[name],
                        unaware[name],
                        f"{split}_difference_{name}",
                        group=group,
                        label=f"{label} of those {aware_label} minus those {unaware_label}",
                        unit=difference_unit,
                    ),
                    t_test(
                        unaware[name],
                        chance,
                        f"not_{split}_{name}",
                        group=group,
                        label=f"{label} of those {unaware_label}",
                        unit=unit,
                    ),
                ]
    return mark_beyond_paper(results)
