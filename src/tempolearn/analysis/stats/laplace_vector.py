"""Maximum likelihood for logistic models with a vector of correlated effects per participant.

This is the Laplace approximation that lme4's `glmer` maximises for `(terms | participant)`. The
random effects are `root @ u`, with `u` standard normal and `root` the symmetric square root of
their covariance. A singular covariance is therefore an interior point, and no bounds are needed.
Participants are independent, so every operation is batched over them. The gradient is analytic,
and Newton steps use the Hessian of the working linear mixed model.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tempolearn.analysis.stats.laplace import (
    NOT_CONVERGED,
    SEPARATED_LOG_ODDS,
    SEPARATION,
    STEP_SIZES,
    Cells,
    Estimates,
    fit_without_random_effects,
)
from tempolearn.analysis.stats.results import NotComputableError

MAX_ITERATIONS = 100
APPROXIMATE_HESSIAN_ITERATIONS = 20  # later iterations differentiate the gradient numerically
DEVIANCE_TOLERANCE, MODE_TOLERANCE, DIFFERENCE_STEP = 1e-8, 1e-8, 1e-5
MAX_STEP = 2.0  # in sampling SDs of one participant's effects
SINGULAR_ROOT = 1e-3  # in the same unit


def maximise_vector_model(cells: Cells, random_design: np.ndarray) -> Estimates:
    """Fit a model whose random effects have an unstructured covariance.

    Parameters
    ----------
    cells : Cells
        Binomial counts. `cells.first` is the participant index, and `cells.second` is not used.
    random_design : ndarray, shape (cell_count, effect_count)
        The predictors whose coefficients vary between participants.

    Raises
    ------
    NotComputableError
        If the likelihood has no finite or no unique maximum.
    """
    coefficients, _ = fit_without_random_effects(cells)
    probability = special.expit(cells.x @ coefficients)
    weight = cells.trials * probability * (1 - probability) / (cells.first.max() + 1)
    fixed_scale, random_scale = (_get_whitening(x, weight) for x in (cells.x, random_design))
    deviance = _VectorDeviance(cells, cells.x @ fixed_scale, random_design @ random_scale)
    state = _minimise_deviance(
        deviance, deviance.get_start(np.linalg.solve(fixed_scale, coefficients))
    )

    # The Schur complement allows for the uncertainty of the covariance parameters, as lme4 does.
    hessian, count = deviance.differentiate_gradient(state), len(coefficients)
    coupling = hessian[:count, count:]
    inverse = np.linalg.pinv(hessian[count:, count:], 1e-6, hermitian=True)
    information = (hessian[:count, :count] - coupling @ inverse @ coupling.T) / 2
    if np.linalg.eigvalsh(information)[0] <= 0:
        raise NotComputableError(NOT_CONVERGED)
    gradients = state.participant_gradients
    scores = (gradients[:, count:] @ inverse @ coupling.T - gradients[:, :count]) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(state.root)
    nonzero = np.abs(eigenvalues) > SINGULAR_ROOT
    loadings = random_scale @ (eigenvectors * eigenvalues)[:, nonzero]
    return Estimates(
        coefficients=fixed_scale @ state.parameters[:count],
        covariance=fixed_scale @ np.linalg.inv(information) @ fixed_scale.T,
        random_sd=np.linalg.norm(loadings, axis=1),
        log_likelihood=-state.value / 2,
        random_rank=int(nonzero.sum()),
        influence=np.linalg.solve(information, scores.T).T @ fixed_scale.T,
    )


def _get_whitening(design: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the matrix that gives `design` unit information in an average participant."""
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise NotComputableError("a predictor does not vary in these data")
    return np.linalg.inv(np.linalg.cholesky((design.T * weight) @ design)).T


@dataclass(frozen=True)
class _DevianceState:
    """The deviance at `parameters`, and the per-participant arrays that its Hessian needs."""

    parameters: np.ndarray
    root: np.ndarray
    value: float
    participant_gradients: np.ndarray
    modes: np.ndarray
    weight: np.ndarray
    residual: np.ndarray
    mode_covariance: np.ndarray

    @property
    def gradient(self) -> np.ndarray:
        return self.participant_gradients.sum(axis=0)


def _minimise_deviance(deviance: "_VectorDeviance", start: np.ndarray) -> _DevianceState:
    """Run Newton's method with absolute Hessian eigenvalues, which moves away from saddles."""
    state = deviance.evaluate(start, np.zeros_like(deviance.z[:, :1]).swapaxes(1, 2))
    for iteration in range(MAX_ITERATIONS):
        if iteration < APPROXIMATE_HESSIAN_ITERATIONS:
            hessian = deviance.approximate_hessian(state)
        else:
            hessian = deviance.differentiate_gradient(state)
        eigenvalues, eigenvectors = np.linalg.eigh(hessian)
        step = -eigenvectors @ (state.gradient @ eigenvectors / np.abs(eigenvalues).clip(1e-6))
        if -step @ state.gradient < DEVIANCE_TOLERANCE:
            return state
        step *= min(1, MAX_STEP * (1 + np.abs(state.root).max()) / np.abs(step).max())
        for size in STEP_SIZES:
            candidate = deviance.evaluate(state.parameters + size * step, state.modes)
            if candidate.value <= state.value + 0.1 * size * step @ state.gradient + 1e-9:
                break
        state = candidate
        if np.abs(deviance.z @ state.root).max() > SEPARATED_LOG_ODDS:
            raise NotComputableError(SEPARATION)
    raise NotComputableError(NOT_CONVERGED)


class _VectorDeviance:
    """Minus twice the Laplace log-likelihood at (coefficients, lower triangle of the root).

    Arrays have the shape (participant, cell, column). Padding cells have zero trials.
    """

    def __init__(self, cells: Cells, x: np.ndarray, z: np.ndarray) -> None:
        order, cell_counts = np.argsort(cells.first, kind="stable"), np.bincount(cells.first)
        occupied = np.arange(cell_counts.max()) < cell_counts[:, None]

        def pad_cells(values: np.ndarray) -> np.ndarray:
            padded = np.zeros((*occupied.shape, values.shape[1]))
            padded[occupied] = values[order]
            return padded

        self.x, self.z, self.design = pad_cells(x), pad_cells(z), pad_cells(np.hstack([x, z]))
        self.successes = pad_cells(cells.successes[:, None])
        self.trials = pad_cells(cells.trials[:, None])
        self.fixed_count, self.identity = x.shape[1], np.eye(z.shape[1])
        self.rows, self.columns = np.tril_indices(z.shape[1])
        lower = self.identity[self.rows, :, None] * self.identity[self.columns, None, :]
        self.basis = np.maximum(lower, lower.swapaxes(1, 2))  # d root / d parameter

    def get_start(self, coefficients: np.ndarray) -> np.ndarray:
        """Return `coefficients` and a moment estimate of the root that is not singular."""
        expected = self.trials * special.expit(self.x @ coefficients[:, None])
        scores = (self.z.swapaxes(1, 2) @ (self.successes - expected))[..., 0]
        eigenvalues, eigenvectors = np.linalg.eigh(scores.T @ scores / len(scores))
        root = (eigenvectors * np.sqrt((eigenvalues - 1).clip(0.001))) @ eigenvectors.T
        return np.r_[coefficients, root[self.rows, self.columns]]

    def evaluate(self, parameters: np.ndarray, initial_modes: np.ndarray) -> _DevianceState:
        """Return the deviance and its gradient. The search for `u` starts at `initial_modes`."""
        root = (self.basis.T @ parameters[self.fixed_count :]).T
        loadings = self.z @ root
        offset = self.x @ parameters[: self.fixed_count, None]
        modes = initial_modes
        value, probability = self._get_penalised_deviance(offset + loadings @ modes, modes)
        for _ in range(MAX_ITERATIONS):
            expected = self.trials * probability
            weight, residual = expected * (1 - probability), self.successes - expected
            curvature = self.identity + loadings.swapaxes(1, 2) @ (weight * loadings)
            score = loadings.swapaxes(1, 2) @ residual - modes
            if np.abs(score).max() < MODE_TOLERANCE:
                break
            step, previous = np.linalg.solve(curvature, score), value
            for size in STEP_SIZES:
                candidate = modes + size * step
                value, probability = self._get_penalised_deviance(
                    offset + loadings @ candidate, candidate
                )
                if value <= previous + 1e-8:
                    break
            modes = candidate
        else:
            raise NotComputableError(NOT_CONVERGED)

        # The log-determinant also depends on the parameters through the weights and the modes.
        mode_covariance = np.linalg.inv(curvature)
        projection = loadings @ mode_covariance
        leverage = np.einsum("ijk,ijk->ij", projection, loadings)[..., None]
        weight_term = weight * (1 - 2 * probability) * leverage
        adjoint = projection.swapaxes(1, 2) @ weight_term
        by_cell = weight_term - 2 * residual - weight * (loadings @ adjoint)
        by_loading = (
            by_cell @ modes.swapaxes(1, 2)
            + residual @ adjoint.swapaxes(1, 2)
            + 2 * weight * projection
        )
        by_root = (self.z.swapaxes(1, 2) @ by_loading).reshape(len(modes), -1)
        by_coefficient = (self.x.swapaxes(1, 2) @ by_cell)[..., 0]
        gradients = np.hstack([by_coefficient, by_root @ self.basis.reshape(len(self.basis), -1).T])
        value += np.linalg.slogdet(curvature)[1].sum()
        return _DevianceState(
            parameters, root, value, gradients, modes, weight, residual, mode_covariance
        )

    def _get_penalised_deviance(
        self, log_odds: np.ndarray, modes: np.ndarray
    ) -> tuple[float, np.ndarray]:
        log_odds = np.minimum(log_odds, 200)  # or exp overflows
        odds = np.exp(log_odds)
        log_likelihood = np.vdot(self.successes, log_odds) - np.vdot(self.trials, np.log1p(odds))
        return float(np.vdot(modes, modes) - 2 * log_likelihood), odds / (1 + odds)

    def approximate_hessian(self, state: _DevianceState) -> np.ndarray:
        """Return the Hessian with the weights held constant, which is a linear mixed model's."""
        count, root, size = self.fixed_count, state.root, len(self.identity)
        gram = self.design.swapaxes(1, 2) @ (state.weight * self.design)
        coupling = gram[:, :, count:] @ root
        marginal = gram - coupling @ state.mode_covariance @ coupling.swapaxes(1, 2)
        precision, scores = (
            marginal[:, count:, count:],
            (self.z.swapaxes(1, 2) @ state.residual)[..., 0],
        )
        derivatives = self.basis @ root + root @ self.basis  # d covariance / d parameter
        jacobian = np.zeros((len(gram), count + size, len(state.parameters)))
        jacobian[:, :count, :count] = np.eye(count)
        jacobian[:, count:, count:] = (derivatives @ scores.T).T
        hessian = 2 * np.tensordot(jacobian, marginal @ jacobian, ((0, 1), (0, 1)))

        products = np.tensordot(precision, precision, (0, 0)).transpose(0, 2, 1, 3)
        flat = derivatives.reshape(len(derivatives), -1)
        by_covariance = precision.sum(axis=0) - scores.T @ scores
        hessian[count:, count:] += 2 * np.tensordot(
            by_covariance @ self.basis, self.basis, ((1, 2), (1, 2))
        )
        hessian[count:, count:] -= flat @ products.reshape(size**2, -1) @ flat.T
        return hessian

    def differentiate_gradient(self, state: _DevianceState) -> np.ndarray:
        """Return the Hessian by forward differences of the analytic gradient."""
        steps = DIFFERENCE_STEP * np.eye(len(state.parameters))
        gradients = [self.evaluate(state.parameters + step, state.modes).gradient for step in steps]
        hessian = (np.array(gradients) - state.gradient) / DIFFERENCE_STEP
        return (hessian + hessian.T) / 2
