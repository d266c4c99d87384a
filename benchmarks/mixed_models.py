"""CPU time of the mixed models and of a power run, beside lme4 and gpboost on the same trials.

    OMP_NUM_THREADS=1 python benchmarks/mixed_models.py [random-effects crossed all power]

Run it from the repository's root. It needs Rscript with lme4 and emmeans; `crossed` needs gpboost.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd

from tempolearn.analysis.power_simulation import estimate_rejection_rates
from tempolearn.analysis.stats.mixed import fit_logistic
from tempolearn.design import default_settings
from tempolearn.paradigms.mole.analysis import models
from tempolearn.paradigms.mole.synthetic import responses
from tempolearn.synthetic import MoleEffects
from tempolearn.synthetic.cohort import plan_cohort

SETTINGS = default_settings("mole", 2)
COHORTS, POWER_COHORTS, POWER_COHORTS_IN_R = 7, 1000, 20
Trials = tuple[pd.DataFrame, pd.DataFrame]


def simulate_cohorts(n: int, cohort_count: int) -> list[Trials]:
    cohort, rng = plan_cohort(SETTINGS, range(1, n + 1)), np.random.default_rng(n)
    simulations = [
        responses.simulate_scored_trials(cohort, MoleEffects(), rng) for _ in range(cohort_count)
    ]
    wordings = cohort.participants["wording"]
    return [
        (
            models.select_probe_trials(tables["prediction"]),
            models.select_similarity_trials(tables["similarity"], wordings),
        )
        for tables in simulations
    ]


def measure_cpu_time(function: Callable, *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def measure_r_cpu_time(job: str, data: list[Trials]) -> list[float]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directories = [Path(temporary_directory) / str(k) for k in range(len(data))]
        for directory, (probes, similarity) in zip(directories, data, strict=True):
            directory.mkdir()
            probes.to_csv(directory / "probe_trials.csv")
            similarity.to_csv(directory / "similarity_trials.csv")
        command = ["Rscript", "benchmarks/mixed_models.R", job, *directories]
        return [float(line) for line in subprocess.check_output(command).split()]


def fit_with_tempolearn(probes: pd.DataFrame) -> np.ndarray:
    terms = {"intercept": 1, "time": probes["time"]}
    fit = fit_logistic(
        probes["congruent"], terms, probes["participant_id"], {"game": probes["game"]}
    )
    return np.array([fit.estimates.coefficients, fit.estimates.covariance.diagonal() ** 0.5])


def fit_random_slope(probes: pd.DataFrame, similarity: pd.DataFrame) -> None:
    high = probes[probes["measure"] == "high"]
    terms = {"intercept": 1, "time": high["time"]}
    fit_logistic(high["congruent"], terms, high["participant_id"], random_effects=terms)


def fit_random_rules(probes: pd.DataFrame, similarity: pd.DataFrame) -> None:
    terms = {rule: (similarity["rule"] == rule).to_numpy() for rule in models.RULE_LABELS}
    fit_logistic(similarity["correct"], terms, similarity["participant_id"], random_effects=terms)


def fit_with_gpboost(probes: pd.DataFrame) -> np.ndarray:
    """Fit with the settings at which its standard errors are right."""
    import gpboost

    model = gpboost.GPModel(
        group_data=np.column_stack([probes["participant_id"].cat.codes, probes["game"]]),
        likelihood="bernoulli_logit",
        matrix_inversion_method="cholesky",
    )
    x = np.column_stack([np.ones(len(probes)), probes["time"]])
    model.fit(probes["congruent"].to_numpy(), x, params={"delta_rel_conv": 1e-10})
    return np.asarray(model.get_coef(std_err=True))


def print_timings(label: str, tempolearn_s: float, **peer_seconds: float) -> None:
    others = ", ".join(
        f"{name} {s:.3f} s ({s / tempolearn_s:.1f}x)" for name, s in peer_seconds.items()
    )
    print(f"{label}: tempolearn {tempolearn_s:.4f} s, {others}", flush=True)


def time_random_effects(sizes: tuple[int, ...] = (24, 96, 1000)) -> None:
    jobs = {"slope": fit_random_slope, "rules": fit_random_rules}
    for n in sizes:
        data = simulate_cohorts(n, 3)
        for job, fit in jobs.items():
            print_timings(
                f"One model with random {job}, {n} participants",
                median(measure_cpu_time(fit, *trials) for trials in data),
                lme4=median(measure_r_cpu_time(job, data)),
            )


def time_crossed_model() -> None:
    for n in (24, 96, 1000):
        data = simulate_cohorts(n, COHORTS)
        high = [probes[probes["measure"] == "high"] for probes, _ in data]
        print_timings(
            f"One crossed model, {n} participants",
            median(measure_cpu_time(fit_with_tempolearn, probes) for probes in high),
            gpboost=median(measure_cpu_time(fit_with_gpboost, probes) for probes in high),
            lme4=median(measure_r_cpu_time("fit", data)),
        )
        max_difference = max(
            np.abs(fit_with_tempolearn(probes) - fit_with_gpboost(probes)).max() for probes in high
        )
        print(f"  largest difference from gpboost in a coefficient or its SE: {max_difference:.1e}")


def time_all_models() -> None:
    data = simulate_cohorts(96, COHORTS)
    print_timings(
        "Every model and contrast, 96 participants",
        median(measure_cpu_time(models.fit_all_models, *trials) for trials in data),
        lme4=median(measure_r_cpu_time("all", data)),
    )


def time_power() -> None:
    print_timings(
        f"Power, {POWER_COHORTS} cohorts of 96 (lme4: fits only, scaled from {POWER_COHORTS_IN_R})",
        measure_cpu_time(
            estimate_rejection_rates, SETTINGS, MoleEffects(), [96], POWER_COHORTS, 1, 1
        ),
        lme4=POWER_COHORTS
        * mean(measure_r_cpu_time("power", simulate_cohorts(96, POWER_COHORTS_IN_R))),
    )


if __name__ == "__main__":
    parts = {
        "random-effects": time_random_effects,
        "crossed": time_crossed_model,
        "all": time_all_models,
        "power": time_power,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
