"""The statistics on the context networks' results."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tempolearn.paradigms.context.modeling import tables
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.simulations import SCORES


@pytest.fixture
def models():
    rng, names = np.random.default_rng(0), [*SCORES, *tables.INDICES]
    table = pd.DataFrame(rng.normal(0.53, 0.1, (160, len(names))), columns=names)
    return table.assign(init_bound=np.repeat(INIT_BOUNDS, 20), model=np.tile(range(20), 8))


def test_chance_tests_match_scipy_with_bonferroni(models):
    actual = tables.run_chance_tests(models).query("subset == 'direct_a'")
    values = models["direct_a"].to_numpy().reshape(8, 20)
    expected = stats.ttest_1samp(values, 0.5, axis=1, alternative="greater")
    np.testing.assert_allclose(actual["t"], expected.statistic)
    np.testing.assert_allclose(actual["p_bonferroni"], np.minimum(8 * expected.pvalue, 1))


def test_regressions_recover_planted_betas(models):
    means = models.groupby("init_bound")[list(tables.INDICES)].transform("mean")
    models["context_a"] = 0.7 + stats.zscore(means) @ np.array([0.02, -0.05])
    betas = tables.fit_regressions(models).query("outcome == 'context_a'")
    np.testing.assert_allclose(betas["beta"], [0.02, -0.05])


def test_reference_difference_sums_both_contexts(models):
    models[["direct_a", "direct_b"]] = np.outer(models["init_bound"], [0.5, 1])
    match = tables.compare_with_reference(
        models, tables.ContextReference("them", 0.5, 0.6)
    ).set_index("init_bound")
    assert match.loc[0.8, "summed_difference"] == pytest.approx(0.1 + 0.2)
    assert match["summed_difference"].idxmin() == 0.6
