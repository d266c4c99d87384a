"""Percentile bootstrap bands for curves of group means."""

import numpy as np
import pandas as pd

RESAMPLE_BATCH_SIZE = 500


def compute_bootstrap_band(
    curves: pd.DataFrame, resamples: int = 2000, seed: int = 0
) -> pd.DataFrame:
    """Return the mean curve and its 95% band, from a table of participants × steps.

    Whole participants are resampled, and missing values are skipped. The result has a row per
    step and the columns n, mean, ci_low and ci_high. A step with fewer than 2 values has no band.
    """
    values = curves.to_numpy(dtype=float)
    is_observed = ~np.isnan(values)
    band = pd.DataFrame(
        {"n": is_observed.sum(axis=0), "mean": curves.mean().to_numpy()}, curves.columns
    )
    band[["ci_low", "ci_high"]] = np.nan
    has_band = band["n"].to_numpy() > 1
    if not has_band.any():
        return band
    values, is_observed = np.nan_to_num(values[:, has_band]), is_observed[:, has_band].astype(float)
    rng, n = np.random.default_rng(seed), len(values)
    means = []
    for start in range(0, resamples, RESAMPLE_BATCH_SIZE):
        size = min(RESAMPLE_BATCH_SIZE, resamples - start)
        counts = rng.multinomial(n, np.full(n, 1 / n), size).astype(float)
        with np.errstate(invalid="ignore"):  # a resample may have no value at that step
            means.append(counts @ values / (counts @ is_observed))
    limits = np.nanpercentile(np.concatenate(means), [2.5, 97.5], axis=0)
    band.loc[has_band, ["ci_low", "ci_high"]] = limits.T
    return band
