"""Maximum likelihood for logistic models with one or two crossed random intercepts.

This is the Laplace approximation that lme4's `glmer` maximises. It is fast because the
gradient is analytic, and the first factor's block of the system is diagonal, so that each step
is linear in the number of participants.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from tempolearn.analysis.stats.results import NotComputableError

STEP_SIZES = [0.5**halvings for halvings in range(30)]
SEPARATED_LOG_ODDS = 15.0
NOT_CONVERGED = "the model did not converge"
SEPARATION = "the answers are perfectly separated, so the log odds have no finite estimate"


@dataclass(frozen=True)
class Cells:
    """Trials that share predictors and levels, pooled. Levels are codes from 0."""

    x: np.ndarray
    successes: np.ndarray
    trials: np.ndarray
    first: np.ndarray  # the factor with many levels
    second: np.ndarray | None = None


@dataclass(frozen=True)
class Estimates:
    """The fixed effects, their covariance, each random effect's SD and the log-likelihood.

    The fit is singular if `random_rank`, the rank of the random effects' covariance, is less than
    `len(random_sd)`. `influence` has a row per participant, if they are independent: the
    first-order contribution of that participant to the coefficients.
    """

    coefficients: np.ndarray
    covariance: np.ndarray
    random_sd: np.ndarray
    log_likelihood: float
    random_rank: int
    influence: np.ndarray | None = None


def maximise_likelihood(cells: Cells) -> Estimates:
    """Fit the model. Raise `NotComputableError` if it has no finite or no unique maximum."""
    start, information = fit_without_random_effects(cells)
    deviance = _InterceptDeviance(cells)
    k = len(deviance.factors)
    # On this scale the curvature is near 1 in every direction, which BFGS needs to converge fast.
    scale = np.diag(np.r_[0.5 / np.sqrt(deviance.levels[:k]), np.zeros(len(start))])
    scale[k:, k:] = np.linalg.cholesky(np.linalg.inv(information))
    origin = np.r_[np.full(k, 0.5), start]

    def evaluate_objective(z: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = deviance(origin + scale @ z)
        return value, scale.T @ gradient

    optimum = optimize.minimize(evaluate_objective, 0 * origin, jac=True, method="BFGS", tol=1e-5)
    parameters = origin + scale @ optimum.x
    if np.abs(parameters[:k]).max() > SEPARATED_LOG_ODDS:
        raise NotComputableError(SEPARATION)

    step = 1e-4
    hessian = np.array(
        [evaluate_objective(optimum.x + dz)[1] - optimum.jac for dz in step * np.eye(len(origin))]
    )
    hessian = (hessian + hessian.T) / (2 * step)
    free = np.r_[np.abs(parameters[:k]) > 1e-4, np.ones(len(start), dtype=bool)]
    hessian, scale = hessian[np.ix_(free, free)], scale[k:, free]
    if np.abs(optimum.jac).max() > 1e-2 or np.linalg.eigvalsh(hessian)[0] <= 0:
        raise NotComputableError(NOT_CONVERGED)
    covariance = 2 * scale @ np.linalg.inv(hessian) @ scale.T
    random_sd = np.where(free[:k], np.abs(parameters[:k]), 0)
    return Estimates(parameters[k:], covariance, random_sd, -optimum.fun / 2, int(free[:k].sum()))


def fit_without_random_effects(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and information matrix of the plain logistic regression."""
    x = cells.x
    if np.linalg.matrix_rank(x) < x.shape[1]:
        raise NotComputableError("a predictor does not vary in these data")
    beta = np.zeros(x.shape[1])
    for _ in range(100):
        if np.abs(eta := x @ beta).max() > SEPARATED_LOG_ODDS:
            break
        p = special.expit(eta)
        information = (x.T * (cells.trials * p * (1 - p))) @ x
        step = np.linalg.solve(information, x.T @ (cells.successes - cells.trials * p))
        beta += step
        if np.abs(x @ step).max() < 1e-6:
            return beta, information
    raise NotComputableError(SEPARATION)


class _InterceptDeviance:
    """Minus twice the Laplace log-likelihood, and its gradient, at (SDs, coefficients).

    Random effects are SD × u with u standard normal, so an SD of 0 is an ordinary point. The
    modes of u are kept, since they start the next evaluation close to its solution.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.factors = [codes for codes in (cells.first, cells.second) if codes is not None]
        self.levels = np.array([codes.max() + 1 for codes in self.factors])
        self.modes = [np.zeros(n) for n in self.levels]
        self.crossed_index = cells.first * self.levels[-1] + self.factors[-1]

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        cells, k = self.cells, len(self.factors)
        sd, beta = parameters[:k], parameters[k:]
        penalised, p, system = self._find_modes(sd, cells.x @ beta)
        residual = cells.successes - cells.trials * p
        weight = system.weight

        # The log-determinant also depends on the parameters through the weights and the modes.
        influence = system.compute_influence()
        weight_term = (
            weight * (1 - 2 * p) * sum(s * part for s, part in zip(sd, influence, strict=True))
        )
        adjoint = system.solve(self._sum_by_level(sd, weight_term))
        by_cell = weight_term - 2 * residual - weight * self._expand_effects(sd, adjoint)
        sd_gradient = [
            by_cell @ u[codes] + residual @ v[codes] + 2 * weight @ part
            for codes, u, v, part in zip(self.factors, self.modes, adjoint, influence, strict=True)
        ]
        return penalised + system.compute_log_determinant(), np.append(
            sd_gradient, by_cell @ cells.x
        )

    def _find_modes(
        self, sd: np.ndarray, fixed: np.ndarray
    ) -> tuple[float, np.ndarray, "_CurvatureSystem"]:
        """Run Newton's method, halving any step that does not lower the penalised deviance."""
        value, p = self._compute_penalised_deviance(sd, fixed, self.modes)
        for _ in range(200):
            system = _CurvatureSystem(self, sd, self.cells.trials * p * (1 - p))
            scores = self._sum_by_level(sd, self.cells.successes - self.cells.trials * p)
            steps = system.solve([s - u for s, u in zip(scores, self.modes, strict=True)])
            if max(np.abs(step).max() for step in steps) < 1e-9:
                return value, p, system
            for size in STEP_SIZES:
                modes = [u + size * step for u, step in zip(self.modes, steps, strict=True)]
                new_value, p = self._compute_penalised_deviance(sd, fixed, modes)
                if new_value <= value + 1e-8:
                    break
            self.modes, value = modes, new_value
        raise NotComputableError(NOT_CONVERGED)

    def _compute_penalised_deviance(
        self, sd: np.ndarray, fixed: np.ndarray, modes: list[np.ndarray]
    ) -> tuple[float, np.ndarray]:
        eta = np.minimum(fixed + self._expand_effects(sd, modes), 200)  # or exp overflows
        odds = np.exp(eta)
        log_likelihood = self.cells.successes @ eta - self.cells.trials @ np.log1p(odds)
        return sum(u @ u for u in modes) - 2 * log_likelihood, odds / (1 + odds)

    def _expand_effects(self, sd: np.ndarray, effects: list[np.ndarray]) -> np.ndarray:
        parts = [(s * u)[codes] for s, u, codes in zip(sd, effects, self.factors, strict=True)]
        return sum(parts[1:], parts[0])

    def _sum_by_level(self, sd: np.ndarray, by_cell: np.ndarray) -> list[np.ndarray]:
        return [s * np.bincount(codes, by_cell) for s, codes in zip(sd, self.factors, strict=True)]


class _CurvatureSystem:
    """The curvature of the penalised likelihood in u, solved through its Schur complement."""

    def __init__(self, model: _InterceptDeviance, sd: np.ndarray, weight: np.ndarray) -> None:
        self.model, self.sd, self.weight = model, sd, weight
        self.crossed = len(sd) == 2
        self.diagonal = 1 + sd[0] ** 2 * np.bincount(model.factors[0], weight)
        if self.crossed:
            rows, columns = model.levels
            table = np.bincount(model.crossed_index, weight, rows * columns).reshape(rows, columns)
            coupling = sd[0] * sd[1] * table
            self.ratio = coupling / self.diagonal[:, None]
            self.schur = np.diag(1 + sd[1] ** 2 * table.sum(axis=0)) - coupling.T @ self.ratio
            self.inverse = np.linalg.inv(self.schur)

    def solve(self, right: list[np.ndarray]) -> list[np.ndarray]:
        first = right[0] / self.diagonal
        if not self.crossed:
            return [first]
        second = self.inverse @ (right[1] - right[0] @ self.ratio)
        return [first - self.ratio @ second, second]

    def compute_log_determinant(self) -> float:
        schur_term = np.linalg.slogdet(self.schur)[1] if self.crossed else 0.0
        return float(np.log(self.diagonal).sum() + schur_term)

    def compute_influence(self) -> list[np.ndarray]:
        """Return the inverse times each cell's row of the random design, at that cell's levels."""
        sd, factors = self.sd, self.model.factors
        if not self.crossed:
            return [(sd[0] / self.diagonal)[factors[0]]]
        between = -self.ratio @ self.inverse
        first_diagonal = 1 / self.diagonal - (between * self.ratio).sum(axis=1)
        tables = (
            sd[0] * first_diagonal[:, None] + sd[1] * between,
            sd[0] * between + sd[1] * np.diag(self.inverse),
        )
        return [table.ravel()[self.model.crossed_index] for table in tables]
