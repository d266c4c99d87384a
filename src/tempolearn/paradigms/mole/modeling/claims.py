"""Checks of the claims about networks in the mole paper (doi:10.1101/2024.01.15.575748)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tempolearn.modeling.claims import (
    Claim,
    bootstrap_means,
    check_best_level,
    check_mean_above,
    check_published_mean,
)
from tempolearn.paradigms.mole.analysis.published import (
    HUMAN_SENSITIVITY,
    NETWORK_SENSITIVITY,
    NETWORK_SIMILARITY,
)
from tempolearn.paradigms.mole.analysis.scores import PAPER_LETTERS, RULE_TESTED, SIMILARITY_LABELS
from tempolearn.paradigms.mole.modeling.simulations import NOISE_GRID
from tempolearn.paradigms.mole.modeling.trajectories import CONTRASTS

SIMILARITY_T = dict(
    zip(NETWORK_SIMILARITY, (9.682, 5.273, 3.143, 7.759, 3.661, -4.645), strict=True)
)
HUMAN_ROUNDS = 8


@dataclass(frozen=True)
class MoleReference:
    """Mean sensitivity in the second half of the session. The high rule's is at trial 2."""

    label: str = "the paper's people"
    low: float = HUMAN_SENSITIVITY["low"]
    high: float = HUMAN_SENSITIVITY["high_trial2"]

    def compute_misfit(self, sensitivity: np.ndarray) -> np.ndarray:
        """Return the summed absolute difference from pairs of low and high sensitivity."""
        return abs(sensitivity - [self.low, self.high]).sum(axis=-1)


def check_sensitivity_claims(models: pd.DataFrame) -> list[Claim]:
    low, high = models["low_sensitivity"], models["high_sensitivity"]
    return [
        check_published_mean("Low sensitivity", NETWORK_SENSITIVITY["low"], 31.145, low),
        check_published_mean(
            "High sensitivity at trial 2", NETWORK_SENSITIVITY["high_trial2"], 85.008, high
        ),
        check_published_mean("Low minus high sensitivity", 0.161, 11.479, low - high),
    ]


def check_similarity_claims(models: pd.DataFrame) -> list[Claim]:
    by_rule = models[list(RULE_TESTED)].T.groupby(RULE_TESTED).mean().T
    return [
        *(
            check_published_mean(
                f"Similarity ({PAPER_LETTERS[name]}): {SIMILARITY_LABELS[name].lower()}",
                mean,
                SIMILARITY_T[name],
                models[name],
                chance=0.5,
            )
            for name, mean in NETWORK_SIMILARITY.items()
        ),
        check_published_mean(
            "Similarity: low minus high trials", 0.014, 2.767, by_rule["low"] - by_rule["high"]
        ),
    ]


def check_curve_claims(curves: pd.DataFrame) -> list[Claim]:
    early = curves[curves["round"] == HUMAN_ROUNDS]
    difference = (curves["low_sensitivity"] - curves["high_sensitivity"])[curves["round"] > 0]
    return [
        check_mean_above(
            "Low minus high sensitivity over training",
            "positive",
            difference.groupby(curves["model"]).mean(),
        ),
        *(
            check_mean_above(
                f"{rule} sensitivity after 8 rounds",
                "both grow at once",
                early[f"{rule.lower()}_sensitivity"],
            )
            for rule in ("Low", "High")
        ),
    ]


def check_noise_claims(sensitivity: np.ndarray, reference: MoleReference) -> list[Claim]:
    """Check the best-fitting noise level. `sensitivity` is (networks, noise levels, 2)."""
    misfit = reference.compute_misfit(bootstrap_means(sensitivity))
    return [
        check_best_level(
            f"The noise that fits {reference.label} best", "SD 1.0", NOISE_GRID, -misfit, [1.0]
        )
    ]


def check_trajectory_claims(separations: pd.DataFrame) -> list[Claim]:
    first, last = separations["round"].min(), separations["round"].max()
    table = separations.set_index(["compared", "round", "model"]).sort_index()
    late = {name: table.loc[name, last] for name in CONTRASTS}
    growth = late["all_trials"] - table.loc["all_trials", first]
    return [
        *(
            check_published_mean(
                f"Low minus high separation, over {description}",
                0.396,
                6.103,
                late[name]["low_minus_high"],
            )
            for name, description in CONTRASTS.items()
        ),
        *(
            check_mean_above(
                f"Separation by the {rule} rule, round {last} minus {first}",
                "games cluster",
                growth[rule],
            )
            for rule in ("low", "high")
        ),
    ]
