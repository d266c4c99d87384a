"""Conjugate regression of the outcome on the baseline and one column of surprisal at a time.

The noise variance has the prior 1 / variance, and each coefficient a normal prior in units of the
noise SD. Both integrate out in closed form, so each set costs one column of a matrix product.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from tempolearn.learners.baseline import Design
from tempolearn.learners.kernels import Floats, compute_products, whiten_rows
from tempolearn.learners.settings import FitSettings

Doubles = NDArray[np.float64]

INTERCEPT_PRECISION = 1e-6
COVARIATE_PRECISION = 1.0
LEVEL_PRECISIONS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
# Surprisal and RT both fall steeply at the start. If those trials were held out, the baseline would
# have to extrapolate the practice curve, and any learner could gain by approximating it.
WARM_UP_FRACTION = 0.05
NOISE_DECAYS = np.array([0.0, 0.75, 0.97], np.float32)  # the previous trial, and about 4 and 33


@dataclass(frozen=True, eq=False)
class SlopePosterior:
    """For each parameter set: the slope under its two-sided prior, and the log Bayes factor.

    The log likelihood ratio of a slope b is `score` × b - `information` × b² / 2.
    """

    mean: Doubles
    sd: Doubles
    two_sided_log_factor: Doubles
    score: Doubles
    information: Doubles

    @property
    def log_factor(self) -> Doubles:
        """The log Bayes factor over the baseline when the slope must be positive."""
        return self.two_sided_log_factor + np.log(2) + special.log_ndtr(self.mean / self.sd)

    @property
    def positive_mean(self) -> Doubles:
        """The posterior mean when the slope must be positive."""
        z = self.mean / self.sd
        return self.mean + self.sd * np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))


class RidgeModel:
    """The baseline, from the Gram matrix of its columns followed by the outcome.

    The prior precision of the indicator columns is the one with the highest evidence.
    """

    def __init__(self, gram: Doubles, row_count: int, level_count: int) -> None:
        self.degrees_of_freedom = row_count - 1
        self.log_evidence = -np.inf
        precision = np.full(len(gram) - 1, COVARIATE_PRECISION)
        precision[0] = INTERCEPT_PRECISION
        half = self.degrees_of_freedom / 2
        for level_precision in LEVEL_PRECISIONS:
            precision[len(precision) - level_count :] = level_precision
            # The constant keeps the matrix positive definite if the outcome does not vary.
            factor = np.linalg.cholesky(gram + np.diag(np.append(precision, 1e-9)))
            diagonal = np.diag(factor)
            log_evidence = (
                np.log(precision[1:]).sum() / 2
                - np.log(diagonal[:-1]).sum()
                + special.gammaln(half)
                - half * np.log(np.pi * diagonal[-1] ** 2)
            )
            if log_evidence > self.log_evidence:
                self.log_evidence, best_factor = float(log_evidence), factor
        self.residual_sum = best_factor[-1, -1] ** 2
        self._projected_outcome = best_factor[-1, :-1]
        self.inverse_factor = linalg.lapack.dtrtri(best_factor[:-1, :-1], lower=True)[0]
        self.coefficients = self.inverse_factor.T @ self._projected_outcome

    def solve(self, products: Doubles) -> Doubles:
        """Return the coefficients for a variable whose products with the columns are given."""
        return self.inverse_factor.T @ (self.inverse_factor @ products)

    def add_surprisal(self, products: Doubles, prior_sd: float) -> SlopePosterior:
        """Return each set's posterior, from the output of `compute_products`."""
        projected = self.inverse_factor @ products[:-2]
        precision = np.maximum(products[-1] - (projected**2).sum(axis=0), 0) + prior_sd**-2
        covariance = products[-2] - self._projected_outcome @ projected
        unexplained = np.maximum(1 - covariance**2 / (precision * self.residual_sum), 1e-9)
        log_factor = (
            -np.log(precision * prior_sd**2) - self.degrees_of_freedom * np.log(unexplained)
        ) / 2
        variance = self.residual_sum * unexplained / (self.degrees_of_freedom * precision)
        noise_variance = self.residual_sum * unexplained.min() / self.degrees_of_freedom
        return SlopePosterior(
            mean=covariance / precision,
            sd=np.sqrt(variance),
            two_sided_log_factor=log_factor,
            score=covariance / noise_variance,
            information=(precision - prior_sd**-2) / noise_variance,
        )


class Regression:
    """One participant's baseline, prepared for the evidence and cross-validation of any learner.

    `outcome` has a value for each of `rows`, the fitted trials, and is standardised. The first
    `WARM_UP_FRACTION` of them are in every training set, and have NaN as their held-out prediction.
    """

    def __init__(
        self, design: Design, outcome: Doubles, rows: NDArray[np.int64], settings: FitSettings
    ) -> None:
        self._rows, self._prior_sd = rows, settings.slope_prior_sd
        count = len(rows)
        self._data = np.column_stack([design.matrix[rows], outcome.astype(np.float32)])
        self.heldout = slice(int(WARM_UP_FRACTION * count), count)
        edges = np.linspace(self.heldout.start, count, settings.fold_count + 1).astype(int)
        self._folds = [slice(start, stop) for start, stop in pairwise(edges)]
        gram = _compute_gram(self._data)
        self._fold_models = [
            RidgeModel(
                gram - _compute_gram(self._data[fold]),
                count - (fold.stop - fold.start),
                design.level_count,
            )
            for fold in self._folds
        ]
        self.heldout_baseline = np.full(count, np.nan)
        for fold, model in zip(self._folds, self._fold_models, strict=True):
            self.heldout_baseline[fold] = self._predict(fold, model.coefficients)
        coefficients = RidgeModel(gram, count, design.level_count).coefficients
        self.residuals = outcome - self._predict(slice(None), coefficients)
        self.noise_weights = _estimate_noise_weights(self.residuals)
        self.whitened = whiten_rows(self._data, np.arange(count), NOISE_DECAYS, self.noise_weights)
        self.model = RidgeModel(_compute_gram(self.whitened), count, design.level_count)

    def compute_posterior(self, surprisal: Floats) -> SlopePosterior:
        """Return each set's posterior from all fitted trials, with the noise whitened."""
        whitened = whiten_rows(surprisal, self._rows, NOISE_DECAYS, self.noise_weights)
        return self.model.add_surprisal(compute_products(self.whitened, whitened), self._prior_sd)

    def predict_heldout(self, surprisal: Floats, log_prior: Doubles) -> Doubles:
        """Return each fold's posterior mean prediction, given the outcomes of the other folds."""
        fitted = surprisal[self._rows]
        fold_products = [compute_products(self._data[fold], fitted[fold]) for fold in self._folds]
        warm_up = slice(self.heldout.start)
        total = sum(fold_products, compute_products(self._data[warm_up], fitted[warm_up]))
        prediction = self.heldout_baseline.copy()
        for fold, model, products in zip(
            self._folds, self._fold_models, fold_products, strict=True
        ):
            training = total - products
            posterior = model.add_surprisal(training, self._prior_sd)
            slopes = special.softmax(posterior.log_factor + log_prior) * posterior.positive_mean
            slopes[slopes < 1e-12] = 0  # avoids subnormal float32 values
            prediction[fold] += fitted[fold] @ slopes.astype(np.float32)
            prediction[fold] -= self._predict(fold, model.solve(training[:-2] @ slopes))
        return prediction

    def _predict(self, fold: slice, coefficients: Doubles) -> Doubles:
        return (self._data[fold] @ np.append(coefficients, 0).astype(np.float32)).astype(float)


def _compute_gram(data: Floats) -> Doubles:
    gram = np.zeros((data.shape[1], data.shape[1]))
    for start in range(0, len(data), 4096):
        chunk = data[start : start + 4096].astype(float)
        gram += chunk.T @ chunk
    return gram


def _estimate_noise_weights(residuals: Doubles) -> Floats:
    """Regress each residual on the exponential averages of those before it."""
    column, rows = residuals.astype(np.float32)[:, None], np.arange(len(residuals))
    averages = np.hstack(
        [
            column - whiten_rows(column, rows, NOISE_DECAYS, weights)
            for weights in np.eye(len(NOISE_DECAYS), dtype=np.float32)
        ]
    )
    return np.linalg.lstsq(averages.astype(float), residuals, rcond=None)[0].astype(np.float32)
