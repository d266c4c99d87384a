"""CPU time of the learners beside JAX and cpm-toolbox, and how time and memory grow.

    OMP_NUM_THREADS=1 python benchmarks/learner_speed.py [jax] [cpm] [scaling]

The first two parts need jax and cpm-toolbox. Compilation is not timed.
"""

import resource
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tempolearn.learners import (
    LEARNERS,
    FitSettings,
    compute_surprisal,
    create_stream,
    fit_cohort,
    fit_participant,
    simulate_response_times,
)
from tempolearn.learners.baseline import build_design
from tempolearn.learners.builtin import CONTEXT_COUNT
from tempolearn.learners.events import build_events
from tempolearn.learners.regression import NOISE_DECAYS, Regression

SETTINGS = FitSettings()


def build_stream(stimulus_count, trial_count):
    rng = np.random.default_rng(0)
    steps = rng.choice([1, 2, 3], trial_count, p=[0.6, 0.3, 0.1])
    stream = create_stream(np.cumsum(steps) % stimulus_count, block=np.arange(trial_count) // 400)
    return replace(stream, outcome=simulate_response_times("bigram", stream, rng))


def measure_cpu_seconds(function, repeat_count=15):
    function()
    seconds = []
    for _ in range(repeat_count):
        start = time.process_time()
        function()
        seconds.append(time.process_time() - start)
    return min(seconds)


def build_jax_likelihood(name, stream, regression):
    """Return a jitted, vmapped scan from parameter sets to the evidence of `regression`."""
    import jax
    import jax.numpy as jnp

    count, events = stream.stimulus_count, build_events(stream)
    row_index = {
        "frequency": np.zeros_like(stream.stimulus),
        "trigram": events.get_previous(1) * (count + 1) + events.get_previous(2),
    }.get(name, events.get_previous(1))
    row_count = row_index.max() + 1
    # Forgetting is applied to one row when it is read, which is faster than decaying the table.
    ages = pd.Series(range(len(row_index))).groupby(row_index).diff().fillna(1).to_numpy("float32")

    def step_counts(p, table, row, stimulus, age):
        counts = table[row] * jnp.exp2((1 - age) / p["half_life"])
        probability = (counts[stimulus] + p["prior_count"] / count) / (
            counts.sum() + p["prior_count"]
        )
        updated = counts * jnp.exp2(-1 / p["half_life"]) + jax.nn.one_hot(stimulus, count)
        return table.at[row].set(updated), probability

    def step_matrix(p, table, row, stimulus, age):
        target = jax.nn.one_hot(stimulus, count)
        if "discount" in p:
            target = (1 - p["discount"]) * target + p["discount"] * table[stimulus]
        values = table[row]
        probability = (1 - p["uniform_weight"]) * values[stimulus] + p["uniform_weight"] / count
        return table.at[row].set(values + p["learning_rate"] * (target - values)), probability

    def step_contexts(p, state, row, stimulus, age):
        inactive, excess, belief, peak = state
        entry = jnp.concatenate([jnp.ones(1), peak[:-1] ** 2 + 1e-6])
        entry *= p["hazard"] / entry.sum()
        prior = (1 - p["hazard"]) * belief + entry
        stay = (1 - p["hazard"] + entry) * belief / prior
        leave = (p["hazard"] - entry) * belief / (1 - prior)
        counts = inactive[row] + stay * excess[row]
        joint = prior * (counts[stimulus] + p["prior_count"] / count)
        joint /= counts.sum(axis=0) + p["prior_count"]
        inactive += leave * excess
        excess = (excess * (stay - leave)).at[row, stimulus].add(1)
        belief = joint / joint.sum()
        return (inactive, excess, belief, jnp.maximum(peak, belief)), joint.sum()

    if name == "latent_context":
        tables, first = jnp.zeros((row_count, count, CONTEXT_COUNT)), jnp.eye(CONTEXT_COUNT)[0]
        step, initial = step_contexts, (tables, tables, first, first)
    elif name in ("delta_rule", "successor"):
        step, initial = step_matrix, jnp.full((row_count, count), 1 / count)
    else:
        step, initial = step_counts, jnp.zeros((row_count, count))
    inputs = (jnp.asarray(row_index), jnp.asarray(stream.stimulus), jnp.asarray(ages))
    model, data = regression.model, regression.whitened
    basis = jnp.asarray(model.inverse_factor @ data[:, :-1].T)
    residuals = jnp.asarray(data[:, -1] - data[:, :-1] @ model.coefficients)
    precision = SETTINGS.slope_prior_sd**-2

    def compute_log_factor(p):
        def advance(carry, trial):
            state, probability = step(p, carry[0], *trial)
            bits = -jnp.log2(probability)
            averages = carry[1] + (1 - NOISE_DECAYS) * (bits - carry[1])
            return (state, averages), bits - (carry[1] * regression.noise_weights).sum()

        whitened = jax.lax.scan(advance, (initial, jnp.zeros(3)), inputs)[1]
        variance = whitened @ whitened - ((basis @ whitened) ** 2).sum() + precision
        explained = (residuals @ whitened) ** 2 / (variance * model.residual_sum)
        return -(jnp.log(variance / precision) + (len(data) - 1) * jnp.log1p(-explained)) / 2

    compiled = jax.jit(jax.vmap(compute_log_factor))
    grid = {key: jnp.asarray(values) for key, values in LEARNERS[name].grid.items()}
    return lambda: np.asarray(compiled(grid))


def prepare_regression(stream):
    outcome = np.log(stream.outcome)
    outcome = (outcome - outcome.mean()) / outcome.std()
    return Regression(build_design(stream, SETTINGS), outcome, np.arange(len(outcome)), SETTINGS)


def compute_log_factors(name, stream, regression):
    return regression.compute_posterior(compute_surprisal(name, stream)).two_sided_log_factor


def compare_with_jax():
    print("ns per trial and parameter set, from stimuli to evidence")
    print("stimuli  learner     tempolearn     JAX  ratio  largest difference (nats)")
    for stimulus_count, trial_count in ((4, 3485), (11, 1600)):
        stream = build_stream(stimulus_count, trial_count)
        regression = prepare_regression(stream)
        for name, learner in LEARNERS.items():
            run_tempolearn = partial(compute_log_factors, name, stream, regression)
            run_jax = build_jax_likelihood(name, stream, regression)
            scale = 1e9 / (trial_count * learner.set_count)
            tempolearn_ns, jax_ns = (
                measure_cpu_seconds(f) * scale for f in (run_tempolearn, run_jax)
            )
            print(
                f"{stimulus_count:7}  {name:15} {tempolearn_ns:6.1f} {jax_ns:7.1f} "
                f"{jax_ns / tempolearn_ns:6.1f}  {np.abs(run_tempolearn() - run_jax()).max():.3f}"
            )


def compare_with_cpm():
    """Time one maximum-likelihood fit of the delta rule, with one start and no covariates."""
    from cpm.generators import Parameters, Value, Wrapper
    from cpm.optimisation import FminBound, minimise

    stream = build_stream(11, 1600)
    outcome = np.log(stream.outcome)
    trials = pd.DataFrame(
        {
            "ppt": 1,
            "previous": build_events(stream).get_previous(1),
            "stimulus": stream.stimulus,
            "observed": (outcome - outcome.mean()) / outcome.std(),
        }
    )

    def run_trial(parameters, trial):
        values = np.array(parameters.values.value)
        row, stimulus = int(trial["previous"]), int(trial["stimulus"])
        weight, rate = parameters.uniform_weight.value, parameters.learning_rate.value
        bits = -np.log2((1 - weight) * values[row, stimulus] + weight / 11)
        values[row] *= 1 - rate
        values[row, stimulus] += rate
        prediction = parameters.intercept.value + parameters.slope.value * bits
        return {"values": values, "dependent": np.array([prediction])}

    bounds = {
        "learning_rate": (0.005, 0.64),
        "uniform_weight": (0.01, 0.64),
        "slope": (0, 1),
        "intercept": (-2, 2),
    }
    parameters = Parameters(
        **{
            name: Value(value=(low + high) / 2, lower=low, upper=high, prior="uniform")
            for name, (low, high) in bounds.items()
        },
        values=np.full((12, 11), 1 / 11),
    )
    optimizer = FminBound(
        model=Wrapper(model=run_trial, data=trials, parameters=parameters),
        data=trials,
        initial_guess=[[0.08, 0.04, 0.1, 0]],
        minimisation=minimise.LogLikelihood.continuous,
        ppt_identifier="ppt",
        approx_grad=True,
        hessian="finite_differences",
    )
    start = time.process_time()
    optimizer.optimise(display=False)
    toolbox_s = time.process_time() - start
    tempolearn_s = measure_cpu_seconds(lambda: fit_participant(stream, ["delta_rule"]))
    estimate = fit_participant(stream, ["delta_rule"]).learners["delta_rule"].parameters
    print(
        f"One fit: tempolearn {tempolearn_s * 1000:.1f} ms, cpm-toolbox {toolbox_s:.1f} s, "
        f"{toolbox_s / tempolearn_s:.0f}×"
    )
    print(
        f"learning_rate: tempolearn {estimate['learning_rate'].estimate:.3f}, "
        f"cpm-toolbox {optimizer.parameters[0]['learning_rate']:.3f}"
    )


def measure_scaling():
    def print_row(label, seconds):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{label}: {seconds:.3f} s, peak memory so far {megabytes:.0f} MB")

    for participant_count in (10, 100, 1000):
        stream = build_stream(11, 1600)
        streams = {
            str(index): create_stream(stream.stimulus, stream.outcome)
            for index in range(participant_count)
        }
        fit_participant(stream)
        start = time.process_time()
        fit_cohort(streams)
        print_row(f"{participant_count} participants", time.process_time() - start)
    for stimulus_count, trial_count in ((11, 1000), (11, 10_000), (11, 100_000), (500, 5000)):
        fit = partial(fit_participant, build_stream(stimulus_count, trial_count))
        print_row(f"{stimulus_count} stimuli, {trial_count} trials", measure_cpu_seconds(fit, 1))


if __name__ == "__main__":
    parts = {"scaling": measure_scaling, "jax": compare_with_jax, "cpm": compare_with_cpm}
    for part in sys.argv[1:] or parts:
        parts[part]()
