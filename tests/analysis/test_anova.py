"""Type III ANOVA against R's car, and the linear trend against a hand calculation."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis.stats.anova import run_mixed_anova
from tempolearn.paradigms.context.analysis.scores import compute_linear_trend


def compute_anova(level_count):
    """Analyse deterministic scores of 40 against 10 participants."""
    index, level = np.arange(1, 51)[:, None], np.arange(1, level_count + 1)
    scores = np.sin(index * level * 1.7 + level) * level + np.cos(index * 0.9)
    scores += (index <= 40) * 0.5 * level
    return run_mixed_anova(
        pd.DataFrame(scores), pd.Series(["a"] * 40 + ["b"] * 10), "test", "level"
    )


# From car::Anova(type = 3) with sum contrasts: between, within, interaction.
@pytest.mark.parametrize(
    ("level_count", "expected_f", "expected_p"),
    [
        (2, [1.264648757, 0.881209997, 0.577934403], [0.266365300, 0.352570358, 0.450841223]),
        (4, [3.005923350, 1.203323697, 0.369937503], [0.089380282, 0.306052398, 0.704406945]),
    ],
)
def test_unequal_groups_match_car_type_3(level_count, expected_f, expected_p):
    results = compute_anova(level_count)
    assert [result.statistic for result in results] == pytest.approx(expected_f, abs=1e-8)
    assert [result.decisive_p for result in results] == pytest.approx(expected_p, abs=1e-8)


def test_within_effect_and_interaction_share_pooled_epsilon():
    epsilons = [result.extras.get("epsilon") for result in compute_anova(4)]
    assert epsilons == [None, pytest.approx(0.708277708), pytest.approx(0.708277708)]


@pytest.mark.parametrize("block_count", [2, 3, 4, 5])
def test_linear_trend_is_slope_per_block(block_count):
    means = pd.DataFrame([10 + 5.87 * np.arange(block_count)])
    assert compute_linear_trend(means).item() == pytest.approx(5.87)
