"""Invalid arguments of the public statistical functions."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis.stats.classical import correlation, t_test
from tempolearn.analysis.stats.mixed import fit_logistic, likelihood_ratio
from tempolearn.errors import UserError

PARTICIPANTS = pd.Series(["a", "a", "b", "b"])


def fit_intercept(outcome, participants=PARTICIPANTS):
    return fit_logistic(outcome, {"intercept": 1}, participants)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: t_test(np.ones((3, 2)), 0, "test"), "values must be one-dimensional"),
        (lambda: t_test(["high", "low"], 0, "test"), "values must be numbers"),
        (lambda: correlation([1, 2, 3], [1, 2], "test"), "same length; got 3 and 2"),
        (lambda: fit_intercept([0, 1, np.nan, 1]), "outcome has missing values"),
        (lambda: fit_intercept([0, 1, 0, 1], PARTICIPANTS.shift()), "participant has missing"),
        (lambda: fit_intercept([0, 1, 0]), "participant must have 3 values"),
        (lambda: fit_intercept([1, 2, 1, 2]), "outcome must be from 0"),
        (lambda: likelihood_ratio(fit_intercept([0, 1, 0, 1]), {}, "test"), "full must be Mixed"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()
