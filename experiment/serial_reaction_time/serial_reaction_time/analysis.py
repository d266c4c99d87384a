"""The learning score and its tests, for `analyze` and `power`."""

import numpy as np
import pandas as pd

from serial_reaction_time.settings import Settings
from tempolearn import analysis
from tempolearn.analysis import Analyzer, Curves, Measure, Result, ScoredSample, TrialData

METHODS = (
    "*Learning score.* The score was the median RT of correct responses to low-probability "
    "triplets minus that to high-probability triplets, computed in each epoch and then averaged. "
    "Trills, repetitions, triplets that began in the warm-up and triplets that spanned an "
    "interruption were left out."
)
CONDITION_METHODS = {
    "fixed": " With the fixed sequence, it compared the transfer block with its two neighbours.",
    "random": " With the random sequence, triplets were labelled by a pattern that was not shown.",
}


def compute_median_rts(data: TrialData[Settings]) -> dict[str, pd.DataFrame]:
    """Return participants × epochs of median RTs in ms, for `low` and for `high` triplets."""
    trials, design = data.get_trials("srt"), data.settings.design
    # `has_cue` spoils the trial after an interruption, and the next triplet still spans it.
    is_unspoiled = analysis.select_unspoiled(trials)
    is_scored = is_unspoiled & np.roll(is_unspoiled, 1) & (trials["correct"] == 1)
    # The fixed sequence has low triplets only in its transfer block, the second last.
    is_fixed = trials["participant_id"].isin(data.participants.query("condition == 'fixed'").index)
    is_scored &= ~is_fixed | (trials["block"] >= design.block_count - 2)
    epochs = pd.RangeIndex(1, design.epochs + 1, name="Epoch")
    return {
        triplet: trials[is_scored & (trials["triplet"] == triplet)]
        .pivot_table("response_time", "participant_id", "epoch", "median")
        .reindex(index=data.participants.index, columns=epochs)
        .mul(1000)
        for triplet in ("low", "high")
    }


def compute_scores(data: TrialData[Settings]) -> pd.DataFrame:
    """Return the learning score over all epochs, and its value in each epoch."""
    medians = compute_median_rts(data)
    by_epoch = medians["low"] - medians["high"]
    scores = by_epoch.add_prefix("learning_epoch_")
    scores.insert(0, "learning", by_epoch.mean(axis=1))
    return scores


def run_tests(data: TrialData[Settings], scores: pd.DataFrame) -> list[Result]:
    """Test each condition's score against zero: overall, and by epoch with Holm's correction."""
    results = []
    for condition, group in scores.groupby(data.participants["condition"]):
        fields = {"group": condition, "unit": "ms"}
        results.append(
            analysis.t_test(group["learning"], 0, "learning", label="Learning", **fields)
        )
        if condition != "fixed" and data.settings.design.epochs > 1:
            results += analysis.adjust_holm([
                analysis.t_test(group[name], 0, name, label=f"Learning in epoch {epoch}", **fields)
                for epoch, name in enumerate(group.filter(like="learning_epoch_"), 1)
            ])  # fmt: skip
    return results


def compute_curves(data: TrialData[Settings]) -> Curves:
    """Return the learning score by epoch and the median RT by block, for each condition."""
    medians, trials = compute_median_rts(data), data.get_trials("srt")
    trials = trials[analysis.select_unspoiled(trials) & (trials["correct"] == 1)]
    by_block = 1000 * trials.pivot_table("response_time", "participant_id", "block", "median")
    charts = {
        "Learning score (ms)": medians["low"] - medians["high"],
        "Median RT (ms)": by_block.rename_axis(columns="Block"),
    }
    conditions = data.participants["condition"]
    return {title: dict(list(curve.groupby(conditions))) for title, curve in charts.items()}


def describe_methods(scored: ScoredSample[Settings]) -> list[str]:
    """Return the default Methods paragraphs, and one on the learning score."""
    notes = (CONDITION_METHODS.get(name, "") for name in scored.settings.design.sequences)
    return [*analysis.describe_default_methods(scored), METHODS + "".join(notes)]


ANALYZER = Analyzer(
    measures={"learning": Measure("Learning score", unit="ms", axis_label="Low − high (ms)")},
    compute_scores=compute_scores,
    run_tests=run_tests,
    compute_curves=compute_curves,
    build_summary=lambda scored: scored.build_results_block("learning"),
    describe_methods=describe_methods,
)
