"""The whack-a-mole study's tests on one score per participant."""

from itertools import combinations

import pandas as pd

from tempolearn.analysis.stats.classical import run_pairwise_correlations, t_test
from tempolearn.analysis.stats.results import Result
from tempolearn.paradigms.mole.analysis.scores import (
    PAPER_LETTERS,
    SENSITIVITY_LABELS,
    SIMILARITY_LABELS,
)

SENSITIVITY_PHRASES = {
    "low": "low-level",
    "high": "high-level",
    "high_trial2": "trial-2 high-level",
}
TYPE_PHRASES = {
    name: f"type {PAPER_LETTERS[name]} ({label.lower()})"
    for name, label in SIMILARITY_LABELS.items()
}
CORRELATED = SENSITIVITY_LABELS | {
    name: f"{label} ({PAPER_LETTERS[name]})"
    for name, label in SIMILARITY_LABELS.items()
    if name != "attention"
}


def run_sensitivity_tests(scores: pd.DataFrame) -> list[Result]:
    """Test each sensitivity against zero, and their paired differences."""
    values = {name: scores[f"sensitivity_{name}"].to_numpy() for name in SENSITIVITY_PHRASES}
    phrases = dict(SENSITIVITY_PHRASES)
    for a, b in combinations(SENSITIVITY_PHRASES, 2):
        values[f"{a}_minus_{b}"] = values[a] - values[b]
        phrases[f"{a}_minus_{b}"] = f"{phrases[a]} minus {phrases[b]}"
    return [
        t_test(
            values[name],
            0,
            f"sensitivity_{name}",
            label=f"{phrases[name].capitalize()} sensitivity",
        )
        for name in values
    ]


def run_similarity_tests(scores: pd.DataFrame) -> list[Result]:
    """Test each trial type against 50%."""
    labels = {name: f"Accuracy on {text}" for name, text in TYPE_PHRASES.items()}
    labels["low_vs_high"] = "The share of similarity choices by the high rule on type g"
    return [
        t_test(
            scores[f"similarity_{name}"], 0.5, f"similarity_{name}", label=label, unit="proportion"
        )
        for name, label in labels.items()
    ]


def run_rule_tests(scores: pd.DataFrame) -> list[Result]:
    """Test low-rule and high-rule similarity against 50% and against each other."""
    low, high = scores["similarity_low_rule"], scores["similarity_high_rule"]
    label = "Low-rule minus high-rule similarity accuracy"
    return [
        t_test(low, 0.5, "by_person_low", label="Accuracy on low-rule trials", unit="proportion"),
        t_test(
            high, 0.5, "by_person_high", label="Accuracy on high-rule trials", unit="proportion"
        ),
        t_test(low - high, 0, "by_person_low_minus_high", label=label, unit="difference"),
    ]


def run_correlation_tests(scores: pd.DataFrame, prior_scale: float) -> list[Result]:
    """Correlate all pairs of the three sensitivities and similarity types b to g."""
    measures = scores.rename(columns=lambda name: name.partition("_")[2])
    phrases = {
        name: f"{text} sensitivity" for name, text in SENSITIVITY_PHRASES.items()
    } | TYPE_PHRASES
    return run_pairwise_correlations(
        measures, {name: phrases[name] for name in CORRELATED}, prior_scale
    )
