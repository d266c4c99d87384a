"""The hierarchical model: as a PyMC model, and as the compiled density that is sampled.

Each participant's slope and parameter set are integrated out. The quantities (the slope, then each
parameter) must be modelled jointly: they trade off in an individual, so the prior that an
individual fit puts on one would bias the population estimate of another.

PyMC needs up to a minute to compile the model for each design, so nutpie, its NUTS sampler, is
given `compute_log_density` instead. The tests require both to have the same density and gradient.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from tempolearn.learners.kernels import compile_kernel
from tempolearn.learners.regression import Doubles

CHAIN_COUNT = 4
TUNING_DRAW_COUNT = 400
SD_PRIOR_SCALE = 0.5


class PopulationData(NamedTuple):
    """Arrays over quantities (q), participants (p), terms (t) and parameter sets (s)."""

    design: Doubles  # q, p, t
    values: Doubles  # q, p, s; the slope's entries are unused
    widths: Doubles  # q
    score: Doubles  # p, s
    information: Doubles  # p, s
    log_prior: Doubles  # p, s


def build_pymc_model(data: PopulationData) -> Any:
    """Return the model with the variables `coefficients` (q, t) and `sd` (q)."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # arviz announces its next version
        import pymc as pm

    quantity_count, _, term_count = data.design.shape
    score, information = data.score, data.information
    with pm.Model() as model:
        coefficients = pm.Normal("coefficients", 0, 1, shape=(quantity_count, term_count))
        sd = pm.HalfNormal("sd", SD_PRIOR_SCALE, shape=quantity_count)
        mean = (data.design * coefficients[:, None, :]).sum(axis=2, keepdims=True)
        variance = sd**2 + data.widths**2
        distance = (data.values - mean) ** 2 / (2 * variance[:, None, None])
        log_weight = data.log_prior - distance[1:].sum(axis=0)
        inflation = 1 + information * variance[0]
        quadratic = score**2 * variance[0] + 2 * score * mean[0] - information * mean[0] ** 2
        log_ratio = (quadratic / inflation - pm.math.log(inflation)) / 2
        log_joint = pm.math.logsumexp(log_weight + log_ratio, axis=1)
        pm.Potential("participants", (log_joint - pm.math.logsumexp(log_weight, axis=1)).sum())
    return model


@compile_kernel
def compute_log_density(
    position: Doubles,
    design: Doubles,
    values: Doubles,
    widths: Doubles,
    score: Doubles,
    information: Doubles,
    log_prior: Doubles,
) -> tuple[float, Doubles]:
    """Return the unnormalised log posterior and its gradient.

    `position` holds the coefficients in row-major order, then the logarithms of the SDs.
    """
    quantity_count, participant_count, term_count = design.shape
    set_count, first_sd = score.shape[1], quantity_count * term_count
    total, gradient = 0.0, np.empty(len(position))
    for i in range(first_sd):
        total -= position[i] ** 2 / 2
        gradient[i] = -position[i]
    square, variance, mean = np.empty(len(widths)), np.empty(len(widths)), np.empty(len(widths))
    for q in range(quantity_count):
        square[q] = np.exp(2 * position[first_sd + q])
        variance[q] = square[q] + widths[q] ** 2
        total += position[first_sd + q] - square[q] / (2 * SD_PRIOR_SCALE**2)
        gradient[first_sd + q] = 1 - square[q] / SD_PRIOR_SCALE**2
    prior, joint, shrinkage = np.empty(set_count), np.empty(set_count), np.empty(set_count)
    for p in range(participant_count):
        for q in range(quantity_count):
            mean[q] = 0.0
            for t in range(term_count):
                mean[q] += design[q, p, t] * position[q * term_count + t]
        for s in range(set_count):
            prior[s] = log_prior[p, s]
        for q in range(1, quantity_count):
            center, factor = mean[q], 0.5 / variance[q]
            for s in range(set_count):
                prior[s] -= (values[q, p, s] - center) ** 2 * factor
        slope, spread = mean[0], variance[0]
        for s in range(set_count):
            shrinkage[s] = 1 / (1 + information[p, s] * spread)
            linear = score[p, s] * (score[p, s] * spread + 2 * slope)
            joint[s] = prior[s] + (linear - information[p, s] * slope**2) * shrinkage[s] / 2
        prior_max, joint_max, prior_sum, joint_sum = -np.inf, -np.inf, 0.0, 0.0
        for s in range(set_count):
            prior_max, joint_max = max(prior_max, prior[s]), max(joint_max, joint[s])
        for s in range(set_count):
            prior[s] = np.exp(prior[s] - prior_max)
            joint[s] = np.exp(joint[s] - joint_max) * np.sqrt(shrinkage[s])
            prior_sum, joint_sum = prior_sum + prior[s], joint_sum + joint[s]
        total += joint_max - prior_max + np.log(joint_sum / prior_sum)
        for s in range(set_count):
            joint[s] /= joint_sum
            prior[s] /= prior_sum
        for q in range(quantity_count):
            by_mean, by_variance = 0.0, 0.0  # the second is twice the derivative
            for s in range(set_count):
                if q == 0:
                    z = (score[p, s] - information[p, s] * slope) * shrinkage[s]
                    by_mean += joint[s] * z
                    by_variance += joint[s] * (z * z - information[p, s] * shrinkage[s])
                else:
                    z = (values[q, p, s] - mean[q]) / variance[q]
                    by_mean += (joint[s] - prior[s]) * z
                    by_variance += (joint[s] - prior[s]) * z * z
            gradient[first_sd + q] += by_variance * square[q]
            for t in range(term_count):
                gradient[q * term_count + t] += by_mean * design[q, p, t]
    return total, gradient


def sample_posterior(
    data: PopulationData, draw_count: int, seed: int, jobs: int
) -> tuple[Doubles, Doubles, int]:
    """Return the coefficients and SDs, by chain and draw, and the number of divergences."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # arviz announces its next version
        import arviz  # noqa: F401
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc

    quantity_count, _, term_count = data.design.shape
    size = quantity_count * (term_count + 1)
    compute_log_density(np.zeros(size), *data)  # Compiles before the sampler's threads start.
    model = from_pyfunc(
        size,
        lambda: lambda position: compute_log_density(position, *data),
        lambda *_seeds: lambda position: {"position": np.array(position)},
        [np.dtype(float)],
        [(size,)],
        ["position"],
        make_initial_point_fn=lambda key: np.random.default_rng(key).uniform(-1, 0, size),
    )
    trace = nutpie.sample(
        model,
        draws=draw_count,
        tune=TUNING_DRAW_COUNT,
        chains=CHAIN_COUNT,
        cores=min(jobs, CHAIN_COUNT),
        seed=seed,
        target_accept=0.9,
        save_warmup=False,
        progress_bar=False,
    )
    draws = trace.posterior["position"].to_numpy()
    coefficients = draws[..., :-quantity_count].reshape(CHAIN_COUNT, -1, quantity_count, term_count)
    divergence_count = int(trace.sample_stats["diverging"].sum())
    return coefficients, np.exp(draws[..., -quantity_count:]), divergence_count
