"""The rules that give a published claim its verdict."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.modeling import claims

NOISE = np.resize([-0.1, 0.1], 48)  # a standard error of .0146


@pytest.mark.parametrize(
    ("mean", "verdict"),
    [
        (0.42, "reproduced"),
        (0.30, "same direction, other size"),
        (0.02, "not reproduced"),
        (-0.40, "not reproduced"),
    ],
)
def test_published_mean_requires_direction_and_size(mean, verdict):
    assert claims.check_published_mean("", 0.4, 31.0, mean + NOISE).verdict == verdict
    assert (
        claims.check_published_mean("", 0.1, -31.0, 0.5 - mean + NOISE, chance=0.5).verdict
        == verdict
    )


def test_direction_requires_entire_interval():
    for rule, sign in ((claims.check_mean_above, 1), (claims.check_mean_below, -1)):
        assert rule("", "", sign * 0.035 + NOISE).verdict == "reproduced"
        assert rule("", "", sign * 0.025 + NOISE).verdict == "not reproduced"
        assert rule("", "", [sign]).verdict == "not computed"
    assert claims.check_mean_near("", "", 0.94 + NOISE, 0.9).verdict == "reproduced"
    assert claims.check_mean_near("", "", 0.96 + NOISE, 0.9).verdict == "not reproduced"


def test_peak_level_has_bootstrap_interval():
    values = pd.DataFrame({0.2: NOISE, 0.4: 1 + NOISE, 0.6: 0.995 - NOISE, 0.8: NOISE})
    found = claims.check_peak_level("", "", values, [0.6])
    assert (found.estimate, found.ci_low, found.ci_high) == (0.4, 0.4, 0.6)
    assert found.verdict == "not reproduced"
