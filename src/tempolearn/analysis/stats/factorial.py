"""Type III tests in a linear model whose cells may have unequal sizes and variances.

Coefficients come from least squares, and their covariance from the CR2 sandwich with a participant
as the cluster. The reference distribution is the approximate Hotelling T² of Pustejovsky and Tipton
(2018), under a working model with one variance per cell. For two groups this is Welch's t-test.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from math import nan

import numpy as np
import pandas as pd
from scipy import linalg, special

from tempolearn.analysis.stats.classical import is_constant
from tempolearn.analysis.stats.results import NotComputableError, Result

Term = tuple[str, ...]
"""The names of the predictors in a main effect or an interaction. The intercept is ()."""

MIN_VARIANCE_RATIO = 1e-6  # keeps the working model positive if a cell has no variance


def code_levels(values: pd.Series) -> np.ndarray:
    """Return sum-to-zero codes. With two levels, the coefficient is the second minus the first."""
    level_indices, levels = pd.factorize(values, sort=True)
    return compute_contrasts(len(levels))[level_indices] / np.sqrt(2)


def compute_contrasts(level_count: int) -> np.ndarray:
    """Return levels × orthonormal contrasts."""
    return -linalg.helmert(level_count).T


@dataclass(frozen=True)
class LinearDesign:
    """A model matrix and its decomposition, which any number of outcomes can share."""

    column_slices: Mapping[Term, slice]
    basis: np.ndarray
    """Participants × orthonormal columns that span the model matrix."""
    weights: np.ndarray
    """Participants × coefficients: the weight of each outcome in each estimate."""
    cell_indices: np.ndarray

    @classmethod
    def create(
        cls, codes: Mapping[str, np.ndarray], terms: list[Term], cell_indices: np.ndarray
    ) -> "LinearDesign":
        """Build the design of `terms` from each predictor's columns in `codes`.

        Raises
        ------
        NotComputableError
            If a predictor is constant or collinear, or one participant determines a coefficient.
        """
        intercept = np.ones((len(cell_indices), 1))
        blocks = [reduce(_multiply_rows, [codes[n] for n in term], intercept) for term in terms]
        matrix = np.hstack(blocks)
        if len(matrix) <= matrix.shape[1]:
            raise NotComputableError("too few participants to estimate the error")
        basis, triangle = np.linalg.qr(matrix)
        is_dependent = np.abs(np.diag(triangle)) <= 1e-8 * np.linalg.norm(matrix, axis=0)
        if is_dependent.any() or not all(block.size for block in blocks):
            raise NotComputableError("a predictor is constant, or is determined by the others")
        if (basis**2).sum(axis=1).max() > 1 - 1e-8:
            raise NotComputableError("a level or cell has too few participants")
        ends = np.cumsum([block.shape[1] for block in blocks])
        slices = {t: slice(e - b.shape[1], e) for t, b, e in zip(terms, blocks, ends, strict=True)}
        return cls(slices, basis, basis @ np.linalg.inv(triangle).T, cell_indices)

    def test_term(self, outcomes: np.ndarray, term: Term, template: Result) -> Result:
        """Test that the coefficients of `term` are 0 for every column of `outcomes`.

        A test with one degree of freedom also gives the coefficient with its interval.
        `effect_size` is the partial eta squared of the type III sums of squares.
        """
        basis, weights = self.basis, self.weights[:, self.column_slices[term]]
        residuals = outcomes - basis @ (basis.T @ outcomes)
        if is_constant(residuals):
            return template.mark_not_computed("the scores have no error variance")
        variances = self._estimate_cell_variances(residuals)
        # The working covariance of the residuals is diag(variances) + left @ right.T.
        scaled = basis * variances[:, None]
        left = np.hstack([basis, scaled])
        right = np.hstack([basis @ (basis.T @ scaled) - scaled, -basis])
        residual_variances = variances + (left * right).sum(axis=1)
        adjusted = weights * np.sqrt(variances / residual_variances)[:, None]

        estimates = weights.T @ outcomes
        influences = _multiply_rows(adjusted, residuals)
        covariance, df = influences.T @ influences, estimates.size
        root = np.linalg.cholesky(weights.T @ (weights * variances[:, None]))
        standardized = np.linalg.solve(root, adjusted.T).T
        total_variance = _sum_squared_products(standardized, variances, left, right)
        outcome_count = outcomes.shape[1]
        wishart_df = df * (df + 1) / (outcome_count * (outcome_count + 1) * total_variance)
        df_error = wishart_df - df + 1
        if df_error < 0.999 or np.linalg.cond(covariance) > 1e12:
            return template.mark_not_computed("too few participants to estimate the error")
        wald = estimates.ravel() @ np.linalg.solve(covariance, estimates.ravel())
        f = float(wald * df_error / (wishart_df * df))
        effect_ss = float(np.sum(estimates * np.linalg.solve(weights.T @ weights, estimates)))
        estimate, se = (estimates.item(), covariance.item() ** 0.5) if df == 1 else (nan, nan)
        margin = se * float(special.stdtrit(df_error, 0.975))
        return replace(
            template,
            estimate=estimate,
            se=se,
            ci_low=estimate - margin,
            ci_high=estimate + margin,
            statistic=f,
            df=df,
            df_error=df_error,
            p=float(special.fdtrc(df, df_error, f)),
            effect_size=effect_ss / (effect_ss + float(np.sum(residuals**2))),
        )

    def _estimate_cell_variances(self, residuals: np.ndarray) -> np.ndarray:
        """Return the relative variance of each participant's cell."""
        squares = np.bincount(self.cell_indices, (residuals**2).sum(axis=1))
        df = np.bincount(self.cell_indices, 1 - (self.basis**2).sum(axis=1))
        variances = squares / df
        return np.maximum(variances / variances.max(), MIN_VARIANCE_RATIO)[self.cell_indices]


def _multiply_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the Kronecker product of each row of `first` with the same row of `second`."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def _sum_squared_products(
    vectors: np.ndarray, diagonal: np.ndarray, left: np.ndarray, right: np.ndarray
) -> float:
    """Sum the squares of (diag(diagonal) + left @ right.T) * (vectors @ vectors.T).

    No matrix of participants × participants is formed, so the cost is linear in their number.
    """
    a, b = _multiply_rows(left, vectors), _multiply_rows(right, vectors)
    correction = diagonal * (diagonal + 2 * (left * right).sum(axis=1))
    return float(np.sum((a.T @ a) * (b.T @ b)) + correction @ (vectors**2).sum(axis=1) ** 2)
