"""Each participant's scores in the whack-a-mole study. Spoiled trials never count."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tempolearn.analysis.scoring import (
    PER_PARTICIPANT,
    compute_subset_means,
    match_value,
    select_unspoiled,
    to_float_array,
)

SENSITIVITY_LABELS = {
    "low": "Low-level rule",
    "high": "High-level rule",
    "high_trial2": "High-level rule at trial 2",
}
SIMILARITY_LABELS = {
    "attention": "Attention check",
    "same_vs_both": "Same vs both differ",
    "same_vs_low": "Same vs low differs",
    "same_vs_high": "Same vs high differs",
    "high_vs_both": "High differs vs both",
    "low_vs_both": "Low differs vs both",
    "low_vs_high": "Low differs vs high",
}
PAPER_LETTERS = dict(zip(SIMILARITY_LABELS, "abcdefg", strict=True))
# The rule that determines the correct answer, for each trial type that has one.
RULE_TESTED = {
    "same_vs_both": "both",
    "same_vs_low": "low",
    "same_vs_high": "high",
    "high_vs_both": "low",
    "low_vs_both": "high",
}


def select_probe_subsets(prediction: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return masks of the answered probes that measure each sensitivity of `SENSITIVITY_LABELS`."""
    answered = prediction["congruence"].notna().to_numpy()
    first = answered & match_value(prediction["position"], 1)
    return {
        "low": answered & match_value(prediction["position"], 2),
        "high": first,
        "high_trial2": first & match_value(prediction["trial"], 2),
    }


def compute_sensitivity(
    prediction: pd.DataFrame, by: Sequence[str] = PER_PARTICIPANT
) -> pd.DataFrame:
    """Return the proportion of probes congruent with a rule minus that with its opposite.

    A row per group of `by`, with the columns low, high and high_trial2. Reads the columns
    position, trial and congruence. Select the rounds before calling.
    """
    congruence = prediction["congruence"]
    signs = match_value(congruence, "congruent").astype(float) - match_value(congruence, "opposite")
    return compute_subset_means(prediction, signs, select_probe_subsets(prediction), by)


def compute_similarity_accuracy(
    similarity: pd.DataFrame, by: Sequence[str] = PER_PARTICIPANT
) -> pd.DataFrame:
    """Return the proportion correct: a row per group of `by`, a column per trial type.

    On low_vs_high trials it is the proportion of choices that follow the high rule.
    """
    subsets = {name: match_value(similarity["trial_type"], name) for name in SIMILARITY_LABELS}
    return compute_subset_means(similarity, to_float_array(similarity["correct"]), subsets, by)


def compute_accuracy_by_rule(similarity: pd.DataFrame) -> pd.DataFrame:
    """Return the proportion correct over all trials that test one rule: low_rule and high_rule."""
    tested = similarity["trial_type"].map(RULE_TESTED)
    subsets = {f"{rule}_rule": match_value(tested, rule) for rule in ("low", "high")}
    return compute_subset_means(
        similarity, to_float_array(similarity["correct"]), subsets, PER_PARTICIPANT
    )


def compute_trial_scores(
    prediction: pd.DataFrame, similarity: pd.DataFrame, rounds: range
) -> pd.DataFrame:
    """Return sensitivity over `rounds` and accuracy by similarity type, a row per participant."""
    scored = prediction[prediction["round"].between(rounds[0], rounds[-1])]
    parts = [
        compute_sensitivity(scored).add_prefix("sensitivity_"),
        compute_similarity_accuracy(similarity).add_prefix("similarity_"),
        compute_accuracy_by_rule(similarity).add_prefix("similarity_"),
    ]
    return pd.concat(parts, axis=1)


def compute_learning_curves(prediction: pd.DataFrame, rounds: int) -> dict[str, pd.DataFrame]:
    """Return each sensitivity as participants × rounds."""
    by_round = compute_sensitivity(prediction, ("participant_id", "round"))
    return {
        name: by_round[name].unstack("round").reindex(columns=range(1, rounds + 1))
        for name in SENSITIVITY_LABELS
    }


def compute_hit_rates(game: pd.DataFrame, rounds: int) -> pd.DataFrame:
    """Return the proportion of targets clicked in time, as participants × rounds."""
    rates = (
        game[select_unspoiled(game)]
        .groupby(["participant_id", "round"])["hit"]
        .mean()
        .unstack("round")
    )
    return rates.reindex(columns=range(1, rounds + 1))
