"""Checks of the claims about networks in the context paper's supplements."""

import pandas as pd

from tempolearn.modeling.claims import (
    Claim,
    check_mean_above,
    check_mean_below,
    check_mean_near,
    check_peak_level,
)
from tempolearn.paradigms.context.modeling.claims import MODERATE, SCORE_LABELS
from tempolearn.paradigms.context.modeling.tables import pivot_scores


def check_architecture_claims(epochs: pd.DataFrame) -> list[Claim]:
    """Check the claims of Supplement S2."""

    def select_scores(cell: str, score: str, epoch: int = 50) -> pd.Series:
        return pivot_scores(epochs[epochs["cell"] == cell], score, "epoch")[epoch]

    first = epochs[epochs["epoch"] == 1].groupby("model")["independent"].mean()
    return [
        check_mean_near(
            "Independent accuracy of all three after one epoch", "perfect", first, 1, 0.01
        ),
        check_mean_near(
            "Feedforward: dependent accuracy at epoch 50",
            "almost .75",
            select_scores("feedforward", "dependent"),
            0.75,
        ),
        check_mean_near(
            "Feedforward: dependent accuracy, with direct and indirect trials weighed equally",
            "almost .75",
            sum(
                select_scores("feedforward", f"{kind}_{c}")
                for kind in ("direct", "indirect")
                for c in "ab"
            )
            / 4,
            0.75,
        ),
        check_mean_near(
            "Feedforward: B at epoch 50",
            "near perfect",
            select_scores("feedforward", "context_b"),
            1,
        ),
        check_mean_near(
            "Feedforward: A at epoch 50",
            "near chance",
            select_scores("feedforward", "context_a"),
            0.5,
        ),
        check_mean_below(
            "RNN minus feedforward: dependent accuracy at epoch 50",
            "no better",
            select_scores("rnn", "dependent") - select_scores("feedforward", "dependent"),
            0.05,
        ),
        check_mean_above(
            "RNN: A, epoch 50 minus epoch 1",
            "rises",
            select_scores("rnn", "context_a") - select_scores("rnn", "context_a", 1),
        ),
        check_mean_below(
            "RNN: B, epoch 50 minus epoch 1",
            "falls",
            select_scores("rnn", "context_b") - select_scores("rnn", "context_b", 1),
        ),
        check_mean_near(
            "GRU minus feedforward: dependent accuracy at epoch 1",
            "comparable",
            select_scores("gru", "dependent", 1) - select_scores("feedforward", "dependent", 1),
            0,
        ),
        check_mean_above("GRU: A at epoch 20", "high", select_scores("gru", "context_a", 20), 0.85),
        check_mean_above("GRU: B at epoch 20", "high", select_scores("gru", "context_b", 20), 0.85),
    ]


def check_feature_claims(models: pd.DataFrame, one_hot: pd.DataFrame) -> list[Claim]:
    """Check the claims of Supplement S3."""
    gains = {
        s: (pivot_scores(models, s) - pivot_scores(one_hot, s)).mean(axis=1) for s in SCORE_LABELS
    }
    return [
        check_peak_level(
            "With features, the bound with the best dependent accuracy",
            "moderate",
            pivot_scores(models, "dependent"),
            MODERATE,
        ),
        *(
            check_mean_above(
                f"Features minus one-hot: {SCORE_LABELS[s]} accuracy", "higher", gains[s]
            )
            for s in SCORE_LABELS
        ),
    ]


def check_overlap_claims(models: pd.DataFrame, main: pd.DataFrame) -> list[Claim]:
    """Check the claims of Supplement S4."""
    differences = pivot_scores(models, "dependent") - pivot_scores(main, "dependent")
    return [
        check_peak_level(
            "With 10 objects, the bound with the best dependent accuracy",
            "0.4 to 0.6",
            pivot_scores(models, "dependent"),
            MODERATE,
        ),
        check_mean_near(
            "10 minus 11 objects: dependent accuracy where they differ most",
            "unaffected",
            differences[differences.mean().abs().idxmax()],
            0,
        ),
    ]


def check_size_claims(epochs: pd.DataFrame) -> list[Claim]:
    """Check the claims of Supplement S5."""
    curves = {
        n: pivot_scores(rows, "dependent", "epoch") for n, rows in epochs.groupby("hidden_units")
    }
    return [
        *(
            check_mean_near(
                f"{n} units: dependent accuracy at epoch 50", "about .90", curve[50], 0.9
            )
            for n, curve in curves.items()
        ),
        *(
            check_mean_above(
                f"150 minus {n} units: dependent accuracy over all epochs",
                "learns faster",
                (curves[150] - curves[n]).mean(axis=1),
            )
            for n in (50, 100)
        ),
    ]
