"""The regression of each participant's response times on their own network's surprisal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tempolearn.analysis.scoring import match_value, select_unspoiled, to_float_array
from tempolearn.paradigm import SettingsT, StreamColumns

MIN_RESIDUAL_DF = 5


@dataclass(frozen=True)
class SurprisalTerms:
    """The terms of the regression other than surprisal, each with a value per trial.

    Attributes
    ----------
    rt_ms
        The response time, or NaN to leave the trial out.
    strata
        A factor, such as the block, each of whose levels has its own intercept. A missing value,
        as in imported data, is one more level.
    covariates
        Further predictors.
    """

    rt_ms: np.ndarray
    strata: ArrayLike
    covariates: Sequence[ArrayLike]


@dataclass(frozen=True)
class SurprisalModel(Generic[SettingsT]):
    """What the adjusted slope controls for.

    Attributes
    ----------
    covariate_description
        Completes "The adjusted slope holds constant ...".
    build_terms
        Given the rows of the stream table and the settings, returns the terms.
    """

    covariate_description: str
    build_terms: Callable[[pd.DataFrame, SettingsT], SurprisalTerms]


def create_default_surprisal_model(stream: StreamColumns) -> SurprisalModel[Any]:
    """Return a model of correct, unspoiled trials that controls for segment and log trial index."""

    def build_terms(trials: pd.DataFrame, settings: object) -> SurprisalTerms:
        is_scored = select_unspoiled(trials)
        if stream.correct:
            # Imported data may have no accuracy, and a trial without a response has no RT.
            is_scored = is_scored & ~match_value(trials[stream.correct], 0)
        rt_ms = np.where(is_scored, to_float_array(trials[stream.response_time]) * 1000, np.nan)
        strata = trials[stream.segment] if stream.segment else np.zeros(len(trials))
        trial_numbers = trials.groupby("participant_id").cumcount() + 1
        return SurprisalTerms(rt_ms, strata, [np.log(trial_numbers)])

    segment = f"the {stream.segment.replace('_', ' ')} and " if stream.segment else ""
    return SurprisalModel(f"{segment}the log of the trial number", build_terms)


def compute_surprisal_slopes(trials: pd.DataFrame, terms: SurprisalTerms) -> pd.DataFrame:
    """Return each participant's OLS slope of RT on surprisal in ms per nat: `raw` and `adjusted`.

    RT and surprisal both fall with practice, and both differ between trial types, so the raw
    slope can be positive with no link from trial to trial. The adjusted one controls for `terms`.
    """
    surprisal = to_float_array(trials["surprisal"])
    strata, _ = pd.factorize(np.asarray(terms.strata), use_na_sentinel=False)
    covariates = np.column_stack([np.empty((len(trials), 0)), *terms.covariates])
    is_usable = ~np.isnan(terms.rt_ms) & np.isfinite(surprisal)
    slopes = {}
    for participant_id, rows in trials.groupby("participant_id").indices.items():
        rows = rows[is_usable[rows]]
        intercepts = strata[rows, None] == np.unique(strata[rows])
        slopes[participant_id] = [
            _fit_slope(terms.rt_ms[rows], surprisal[rows], design)
            for design in (np.ones((len(rows), 1)), np.hstack([intercepts, covariates[rows]]))
        ]
    return pd.DataFrame.from_dict(slopes, orient="index", columns=["raw", "adjusted"], dtype=float)


def _fit_slope(y: np.ndarray, x: np.ndarray, covariates: np.ndarray) -> float:
    """Return the coefficient of `x` given `covariates`, which may be collinear among themselves."""
    if len(y) <= covariates.shape[1] + MIN_RESIDUAL_DF:
        return np.nan
    residuals = x - covariates @ np.linalg.lstsq(covariates, x, rcond=None)[0]
    return residuals @ y / (residuals @ residuals) if residuals.std() > 1e-9 else np.nan
