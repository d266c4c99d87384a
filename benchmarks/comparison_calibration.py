"""False-positive rates of the comparisons with networks, and of the equivalence decision.

    python benchmarks/comparison_calibration.py [context|mole|equivalence ...] [--cohorts N]
        [--participants N]

One cohort's networks are trained once, and the participants' responses are redrawn for each cohort.
Synthetic responses never depend on a network, so every correlation and every trial-level slope is
null. In the `null` scenario nobody learns on average, and in `paper` they have the papers' effects.
For the paired differences, the networks' scores are centred on chance and resampled.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.analysis import TrialData, t_test
from tempolearn.analysis.comparison import run_paired_tests
from tempolearn.analysis.stats.equivalence import CREDIBLE_MASS
from tempolearn.analysis.surprisal import compute_surprisal_slopes
from tempolearn.data import Study
from tempolearn.design import default_settings
from tempolearn.modeling import model_study
from tempolearn.paradigm import get_paradigm
from tempolearn.paradigms.context.analysis import afc_accuracy
from tempolearn.paradigms.context.analysis.statistics import run_equivalence_tests
from tempolearn.synthetic import choose_effects, simulate
from tempolearn.synthetic.cohort import plan_cohort

SEED, ALPHA = 1, 0.05
NETWORK_SETTINGS = {"context": {"likelihood_networks": 0}, "mole": {}}


def train_networks(paradigm_name: str, participant_count: int) -> dict[str, pd.DataFrame]:
    """Return the tables of one network per participant of a synthetic cohort."""
    with tempfile.TemporaryDirectory() as name:
        directory, network = Path(name), NETWORK_SETTINGS[paradigm_name]
        plan = Study.create(directory / "plan", paradigm_name, SEED, network=network)
        cohort = simulate(plan, participant_count, directory / "cohort")
        networks = model_study(cohort, directory / "networks", jobs=1)
        return {table_name: networks.table(table_name) for table_name in networks.tables}


def simulate_decisions(
    paradigm_name: str, participant_count: int, cohort_count: int
) -> Iterator[tuple[str, str, bool, float]]:
    """Yield (scenario, test, rejected, estimate) for each cohort, test and Holm family."""
    paradigm, settings = get_paradigm(paradigm_name), default_settings(paradigm_name, SEED)
    analyzer, stream_name = paradigm.load_analyzer(), paradigm.stream_columns.table
    cohort = plan_cohort(settings, range(1, participant_count + 1))
    factors, names = cohort.participants, list(analyzer.measures)
    network_tables = train_networks(paradigm_name, participant_count)
    network_scores = analyzer.score_participants(
        TrialData(settings, factors, network_tables, "model")
    )[names]
    chance = pd.Series({name: measure.chance for name, measure in analyzer.measures.items()})
    centred_scores = network_scores - network_scores.mean() + chance
    keys = ["participant_id", *paradigm.tables[stream_name].key]
    planned = cohort.tables[stream_name][keys].astype({"participant_id": "str"})
    surprisal = planned.merge(network_tables[stream_name], "left", keys)["surprisal"].to_numpy()
    paper = choose_effects(paradigm_name)
    spreads = {name: value for name, value in paper if name.endswith("_spread")}
    scenarios = {"null": choose_effects(paradigm_name, "none", spreads), "paper": paper}
    simulator, model = paradigm.load_simulator(), analyzer.network_comparison.surprisal_model
    # Only the context study's scored trials include the response times of the stream.
    simulate_tables = (
        simulator.simulate_for_power if paradigm_name == "context" else simulator.simulate_session
    )
    for scenario_index, (scenario, effects) in enumerate(scenarios.items()):
        for index in range(cohort_count):
            rng = np.random.default_rng([SEED, scenario_index, index])
            tables = simulate_tables(cohort, effects, rng)
            trials = tables[stream_name].assign(surprisal=surprisal)
            slopes = compute_surprisal_slopes(trials, model.build_terms(trials, settings))
            families = {"": [t_test(slopes["adjusted"], 0, "surprisal_slope_adjusted")]}
            if scenario == "null":
                scores = analyzer.score_participants(
                    TrialData(settings, factors, tables, "synthetic")
                )
                resampled = centred_scores.sample(frac=1, replace=True, random_state=rng)
                differences, correlations = run_paired_tests(
                    scores, resampled.set_axis(scores.index), analyzer.measures
                )
                families |= {"differences": differences, "correlations": correlations}
            for family, results in families.items():
                computed = [result for result in results if not result.not_computed]
                yield from ((scenario, r.test, r.p < ALPHA, r.estimate) for r in computed)
                if family:
                    is_rejected = any(result.p_adjusted < ALPHA for result in computed)
                    yield scenario, f"family:{family}", is_rejected, np.nan


def measure_equivalence_rate(participant_count: int, cohort_count: int) -> float:
    """Return how often equivalence is declared when the true difference is at the ROPE's edge."""
    # The length of the stream does not affect synthetic 2AFC choices.
    settings = default_settings("context", SEED).changed(design={"pairs": 40, "pairs_per_run": 5})
    cohort = plan_cohort(settings, range(1, participant_count + 1))
    changes = {"signal_benefit": settings.analysis.rope_points / 100}
    effects, rng = choose_effects("context", "paper", changes), np.random.default_rng(SEED)
    simulator, masses = get_paradigm("context").load_simulator(), []
    for _ in range(cohort_count):
        afc = simulator.simulate_for_power(cohort, effects, rng)["afc"]
        scores = cohort.participants.join(afc_accuracy(afc).add_prefix("afc_"))
        (result,), _ = run_equivalence_tests(scores, settings.analysis, fast=True)
        masses.append(result.extras["rope_mass"])
    return float(np.mean(np.array(masses) >= CREDIBLE_MASS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["context", "mole", "equivalence"])
    parser.add_argument("--cohorts", type=int, default=1000)
    parser.add_argument("--participants", type=int, default=32, help="for the networks")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "equivalence":
            for participant_count in (100, 400):
                rate = measure_equivalence_rate(participant_count, arguments.cohorts)
                print(f"Equivalence at the ROPE's edge, n = {participant_count}: {rate:.1%}")
            continue
        decisions = pd.DataFrame(
            simulate_decisions(part, arguments.participants, arguments.cohorts),
            columns=["scenario", "test", "rate", "estimate"],
        )
        print(f"{part}: {arguments.cohorts} cohorts of {arguments.participants}")
        rates = decisions.groupby(["scenario", "test"], sort=False).mean()
        print(rates.round(4).to_string(), flush=True)
