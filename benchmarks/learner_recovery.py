"""Recovery and calibration of learners, on simulated response times to context-study schedules.

OMP_NUM_THREADS=1 python benchmarks/learner_recovery.py [recovery] [null] [power]
"""

import sys
from dataclasses import replace

import numpy as np

from tempolearn.design import default_settings, make_schedule
from tempolearn.learners import (
    SimulationSettings,
    compare_learners,
    create_stream,
    fit_cohort,
    run_recovery,
    select_models,
    simulate_response_times,
    summarize_slopes,
)

NOISE_MODELS = {
    "normal, independent": {"noise_shape": 0, "autocorrelation": 0, "drift_fraction": 0},
    "default": {},
    "extreme": {
        "noise_shape": 0.8,
        "autocorrelation": 0.5,
        "drift_fraction": 0.3,
        "practice_ms": 800,
    },
}


def build_streams(count):
    settings = default_settings("context", 1)
    tables = [make_schedule(settings, slot).tables["learning"] for slot in range(1, count + 1)]
    return {
        f"{index:03}": create_stream(table["object"], block=table["block"])
        for index, table in enumerate(tables)
    }


def simulate_cohort(streams, learner, settings, rng):
    return {
        key: replace(stream, outcome=simulate_response_times(learner, stream, rng, None, settings))
        for key, stream in streams.items()
    }


def print_recovery():
    streams, pair = build_streams(100), ["bigram", "latent_context"]
    for source in ("defaults", "grid"):
        for name in ("normal, independent", "default"):
            recovery = run_recovery(
                streams,
                pair,
                simulation_count=200,
                parameter_source=source,
                simulation_settings=SimulationSettings(**NOISE_MODELS[name]),
            )
            row = recovery.tabulate_pairs().iloc[-1]
            print(
                f"20 ms per bit, parameters from {source}, {name} noise: bigram "
                f"{row.first_accuracy:.1%}, latent_context {row.second_accuracy:.1%}"
            )
    recovery = run_recovery(streams, simulation_count=100)
    print(recovery.tabulate_pairs().round(2).to_string(index=False))
    print(recovery.summarize_parameters().round(2).to_string(index=False))


def print_null_rates(cohort_count=100):
    streams, rng = build_streams(12), np.random.default_rng(0)
    for name in ("extreme", "default"):
        settings = SimulationSettings(**NOISE_MODELS[name])
        outcomes = []
        for _ in range(cohort_count):
            cohort = simulate_cohort(streams, "baseline", settings, rng)
            fits = fit_cohort(cohort).tabulate_fits()
            tests = compare_learners(fits).query("reference == 'baseline'")
            selection = select_models(fits).query("learner != 'baseline'")
            fits = fits.query("learner != 'baseline'")
            outcomes.append(
                [
                    (tests["winner"] != "").any(),
                    (summarize_slopes(fits)["p_holm"] < 0.05).any(),
                    (selection["protected_exceedance_probability"] > 0.95).any(),
                    (fits["log_bayes_factor"] > np.log(3)).mean(),
                    ((fits["slope_ci_low"] > 0) | (fits["slope_ci_high"] < 0)).mean(),
                ]
            )
        paired, slope, selected, factor, interval = np.mean(outcomes, axis=0)
        print(
            f"No learning, {cohort_count} cohorts of 12, {name} noise: a learner wins the paired "
            f"test in {paired:.1%}, the slope test in {slope:.1%} and model selection in "
            f"{selected:.1%}. Individual fits: Bayes "
            f"factor above 3 in {factor:.1%}, slope interval without 0 in {interval:.1%}."
        )


def print_cohort_power(cohort_count=20):
    streams, rng = build_streams(50), np.random.default_rng(0)
    pair = ["bigram", "latent_context"]
    for learner in pair:
        outcomes = []
        for _ in range(cohort_count):
            cohort = simulate_cohort(streams, learner, SimulationSettings(ms_per_bit=5), rng)
            fits = fit_cohort(cohort, pair).tabulate_fits()
            tests = compare_learners(fits).set_index(["learner", "reference"])["winner"]
            totals = fits.groupby("learner")["log_evidence"].sum()[pair]
            slope_p = summarize_slopes(fits).set_index("learner").loc[learner, "p_holm"]
            winners = [tests[learner, "baseline"], tests[tuple(pair)], totals.idxmax()]
            outcomes.append([*(winner == learner for winner in winners), slope_p < 0.05])
        baseline, rival, evidence, slope = np.mean(outcomes, axis=0)
        print(
            f"{learner} at 5 ms per bit, {cohort_count} cohorts of 50: wins the paired test "
            f"against the baseline in {baseline:.0%} and the other learner in {rival:.0%}; has the "
            f"higher summed evidence in {evidence:.0%} and a significant slope in {slope:.0%}."
        )


if __name__ == "__main__":
    parts = {"recovery": print_recovery, "null": print_null_rates, "power": print_cohort_power}
    for part in sys.argv[1:] or parts:
        parts[part]()
