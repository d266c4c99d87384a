"""False-positive rates of the report's tests, and recovery of planted effects.

    python benchmarks/power_calibration.py [context|mole ...] [--cohorts N] [--participants N]
        [--scenarios small paper doubled recovery] [--further] [--out DIRECTORY]

In the null scenarios every population mean is at chance, and participants differ in accuracy, in
the rule that they follow and in learning rate by 0.25, 1 or 2 times the default `*_spread`
effects. The `recovery` scenario has the papers' effects. All cohorts go through the functions that
`analyze` calls. A row is one test's uncorrected p or, for `family:*`, whether any corrected p of a
family is significant. `--further` runs only the tests beyond the papers, including those on
awareness, and its `recovery` scenario plants `FURTHER_EFFECTS`.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from tempolearn.analysis.power_simulation import simulate_results
from tempolearn.analysis.stats.equivalence import CREDIBLE_MASS
from tempolearn.analysis.stats.results import Result, select_results
from tempolearn.analysis.trial_data import TrialData
from tempolearn.design import default_settings
from tempolearn.paradigm import get_paradigm
from tempolearn.paradigms.context.analysis.afc_model import count_afc_trials, run_afc_model_tests
from tempolearn.paradigms.context.analysis.awareness_split import run_awareness_split_tests
from tempolearn.paradigms.context.analysis.reconstruction import (
    compute_reconstruction_scores,
    run_reconstruction_tests,
)
from tempolearn.paradigms.context.analysis.switches import run_switch_tests
from tempolearn.paradigms.context.synthetic.optional_effects import apply_explicit_knowledge
from tempolearn.paradigms.context.synthetic.responses import simulate_reconstruction
from tempolearn.paradigms.mole.analysis import response_times
from tempolearn.paradigms.mole.analysis.statistics import run_correlation_tests
from tempolearn.synthetic import Effects, choose_effects
from tempolearn.synthetic.cohort import Cohort, plan_cohort

SEED, ALPHA, MONTE_CARLO_DRAWS = 1, 0.05, 499
SPREAD_FACTORS = {"small": 0.25, "paper": 1.0, "doubled": 2.0}
FAMILY_ADJUSTMENTS = ("Holm", "Tukey", "FDR")
AWARE_PROPORTION = 0.37
# This stream has the paper's 12 switches within blocks, and only the pairs next to a switch.
FURTHER_CONTEXT_DESIGN = {"pairs": 160, "pairs_per_run": 10}
FURTHER_EFFECTS = {
    "context": {"switch_cost": 30, "aware_knowledge": 0.2},
    "mole": {"low_rt_growth": 0.2, "high_rt_growth": 0.4},
}


def get_effects(paradigm: str, scenario: str) -> Effects:
    """Return the papers' effects for "recovery", otherwise null effects with scaled spreads."""
    paper = choose_effects(paradigm)
    if scenario == "recovery":
        return paper
    factor = SPREAD_FACTORS[scenario]
    changes = {name: factor * value for name, value in paper if name.endswith("_spread")}
    if paradigm == "mole":
        changes["attention"] = 0.5
    return choose_effects(paradigm, "none", changes)


def simulate_correlations(scores: pd.DataFrame, rng: np.random.Generator) -> list[Result]:
    """Test correlations after permuting each measure, since a shared ability correlates them."""
    permuted = pd.DataFrame(rng.permuted(scores.to_numpy(), axis=0), columns=scores.columns)
    return run_correlation_tests(permuted, 1 / 3)


def simulate_guessing(cohort: Cohort, rng: np.random.Generator) -> Iterator[Result]:
    """Test the reconstruction task against each null, on participants who guess as it assumes."""
    participant_ids = cohort.participants.index
    pairs = {i: s.tables["pairs"] for i, s in zip(participant_ids, cohort.schedules, strict=True)}
    for null, knows_roles in (("random", 0), ("roles", 1)):
        effects = choose_effects("context", "none", {"knows_roles": knows_roles})
        slots = simulate_reconstruction(cohort, effects, rng)
        scores = compute_reconstruction_scores(slots, pairs).join(cohort.participants["condition"])
        options = {"resamples": MONTE_CARLO_DRAWS, "seed": int(rng.integers(2**31))}
        results = run_reconstruction_tests(scores, cohort.settings.changed(analysis=options))
        yield from select_results(results, f"reconstruction_{null}")


def simulate_further_tests(
    cohort: Cohort, effects: Effects, scenario: str, rng: np.random.Generator
) -> list[Result]:
    """Run the tests beyond the paper. Awareness is rated without error.

    The scenarios `small` and `doubled` run only the 2AFC model, since the others are t-tests.
    """
    paradigm = get_paradigm(cohort.settings.paradigm)
    tables = paradigm.load_simulator().simulate_for_power(cohort, effects, rng)
    if paradigm.name == "mole":
        advantages = response_times.compute_rt_advantages(
            tables["game"], tables["prediction"], cohort.settings.design.rounds
        )
        return response_times.run_rt_tests(response_times.compute_rt_growth(advantages))
    participants = cohort.participants.assign(
        aware=rng.random(len(cohort)) < AWARE_PROPORTION, noticed=np.nan
    )
    results = run_afc_model_tests(count_afc_trials(tables["afc"], participants["condition"]))
    if scenario in ("small", "doubled"):
        return results
    aware_ids = participants.index[participants["aware"]]
    afc = tables["afc"].assign(choice=0)
    tables["afc"] = apply_explicit_knowledge(afc, aware_ids, effects.aware_knowledge, rng)
    data = TrialData(cohort.settings, participants, tables, "synthetic", fast=True)
    scores = paradigm.load_analyzer().score_participants(data).join(participants)
    return results + run_switch_tests(scores) + run_awareness_split_tests(scores)


def get_decisions(results: list[Result]) -> Iterator[tuple[str, str, bool, float, bool]]:
    """Yield (test, group, rejected, estimate, not_computed) for each test and each family."""
    families: dict[tuple[str, str], bool] = {}
    for result in results:
        if result.adjustment in FAMILY_ADJUSTMENTS:
            key = (f"family:{re.sub('_.*', '', result.test)}", result.group)
            families[key] = families.get(key, False) or result.p_adjusted < ALPHA
            result = replace(result, p_adjusted=np.nan)
        rejected = result.decisive_p < ALPHA or result.extras.get("rope_mass", 0) >= CREDIBLE_MASS
        yield result.test, result.group, rejected, result.estimate, bool(result.not_computed)
    for (test, group), rejected in families.items():
        yield test, group, rejected, np.nan, False


def measure_rates(cohort: Cohort, scenario: str, cohort_count: int, further: bool) -> pd.DataFrame:
    """Return the rejection rate, mean estimate and failure count of each test and group."""
    paradigm, rows = cohort.settings.paradigm, []
    effects = get_effects(paradigm, scenario)
    if further and scenario == "recovery":
        effects = choose_effects(paradigm, effects, FURTHER_EFFECTS[paradigm])
    for index in range(cohort_count):
        rng = np.random.default_rng([SEED, [*SPREAD_FACTORS, "recovery"].index(scenario), index])
        if further:
            rows += get_decisions(simulate_further_tests(cohort, effects, scenario, rng))
            continue
        scores, (results,) = simulate_results(cohort, effects, [len(cohort)], rng)
        if scenario != "recovery":
            results = [result for result in results if result.test != "equivalence"]
            if paradigm == "mole":
                results += simulate_correlations(scores, rng)
            elif scenario == "paper":  # no spread affects the reconstruction task
                results += simulate_guessing(cohort, rng)
        rows += get_decisions(results)
    decisions = pd.DataFrame(rows, columns=["test", "group", "rate", "estimate", "not_computed"])
    return decisions.groupby(["test", "group"], sort=False).agg(
        {"rate": "mean", "estimate": "mean", "not_computed": "sum"}
    )


def print_rates(rates: pd.DataFrame, scenario: str, cohort_count: int) -> None:
    """Print `rates` and, for a null scenario, the tests outside the Monte Carlo intervals."""
    print(rates.round(4).to_string())
    if scenario == "recovery":
        return
    for name, level in (("pointwise", 0.95), ("simultaneous", 1 - 0.05 / len(rates))):
        low, high = np.array(stats.binom.interval(level, cohort_count, ALPHA)) / cohort_count
        outside = rates.index[~rates["rate"].between(low, high)].tolist()
        print(f"Outside the {name} 95% interval, {low:.1%} to {high:.1%}: {outside}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paradigms", nargs="*", default=["context", "mole"])
    parser.add_argument("--cohorts", type=int, default=1000)
    parser.add_argument("--participants", type=int, help="default: the paper's sample size")
    parser.add_argument("--scenarios", nargs="+", default=[*SPREAD_FACTORS, "recovery"])
    parser.add_argument("--further", action="store_true", help="only the tests beyond the papers")
    parser.add_argument("--out", type=Path, help="a directory for one CSV file per scenario")
    arguments = parser.parse_args()
    for paradigm in arguments.paradigms:
        settings = default_settings(paradigm, SEED)
        if arguments.further and paradigm == "context":
            settings = settings.changed(design=FURTHER_CONTEXT_DESIGN)
        participant_count = arguments.participants or settings.sample.participants
        cohort = plan_cohort(settings, range(1, participant_count + 1))
        for scenario in arguments.scenarios:
            rates = measure_rates(cohort, scenario, arguments.cohorts, arguments.further)
            print(f"\n{paradigm}, {scenario}: {arguments.cohorts} cohorts of {participant_count}")
            print_rates(rates, scenario, arguments.cohorts)
            if arguments.out:
                arguments.out.mkdir(parents=True, exist_ok=True)
                rates.to_csv(arguments.out / f"{paradigm}_{scenario}.csv")
