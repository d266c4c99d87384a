"""The choices that the mole paper leaves open, and its claims under each reading of them."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from scipy.special import softmax

from tempolearn.modeling.claims import Claim
from tempolearn.modeling.paper import PaperPart, ReproductionSection, ResultLoader, Simulation
from tempolearn.modeling.result_tables import build_long_table, stack_results
from tempolearn.modeling.specifications import (
    SAMPLES,
    TITLE,
    ClaimGroup,
    OpenChoice,
    Reading,
    build_specification_section,
    format_simulation_name,
    list_readings,
)
from tempolearn.modeling.sweep import Arrays
from tempolearn.paradigms.mole.design.settings import MoleSettings
from tempolearn.paradigms.mole.design.similarity import TRIAD_TYPES
from tempolearn.paradigms.mole.modeling import claims
from tempolearn.paradigms.mole.modeling.learner import STEPS
from tempolearn.paradigms.mole.modeling.simulations import (
    SCORES,
    NetworkSimulation,
    score_sensitivity,
)
from tempolearn.paradigms.mole.modeling.trajectories import (
    build_separation_table,
    compute_rule_separations,
)

CHOICES = {
    "games_per_update": OpenChoice("The games between two weight updates.", (1, 8)),
    "output": OpenChoice("The activation of the output units.", ("linear", "softmax")),
    "noise_at": OpenChoice(
        "Whether noise enters at the probe, anew at every step, or as one vector for a whole game.",
        ("probe", "every_step", "whole_game"),
    ),
    "noise_range": OpenChoice(
        "Whether the noisy inputs are clipped to the range 0 to 1.", ("unbounded", "clipped")
    ),
    "averaging": OpenChoice(
        "Whether each noise draw gives a choice, or the mean of their outputs gives one.",
        ("choices", "outputs"),
    ),
    "holes": OpenChoice(
        "Whether the strongest of the outer holes is chosen, or the strongest of all nine.",
        ("outer", "all"),
    ),
    "similarity_steps": OpenChoice(
        "The steps for which a game's unit is on before its hidden state is read.", (1, STEPS)
    ),
}
TRAINING_CHOICES = ("games_per_update", "output")
NOISE_CHOICES = ("noise_at", "noise_range")
DECISION_CHOICES = ("averaging", "holes")
TEST_ROUNDS = 24  # Noise before the probe means replaying each game for each draw.
COVERAGE = (
    "They are checked against the claims on predictions, similarity and trajectories, without "
    f"those on the learning curve and the noise grid. Tests use {TEST_ROUNDS} fresh rounds."
)


def create_specification_part(settings: MoleSettings, rounds: Sequence[int]) -> PaperPart:
    """Return a simulation for each sample and reading of `TRAINING_CHOICES`."""
    simulations = {
        format_simulation_name(sample, reading, TRAINING_CHOICES): Simulation(
            partial(measure_readings, rounds=rounds), settings.changed(network=reading), series
        )
        for reading in list_readings(CHOICES, TRAINING_CHOICES)
        for series, sample in enumerate(SAMPLES)
    }
    return PaperPart(TITLE, simulations, partial(build_section, rounds=rounds))


def measure_readings(settings: MoleSettings, slot: int, rounds: Sequence[int]) -> Arrays:
    """Train one network, and measure it under every reading that does not affect training.

    `sensitivity` has a row per reading of the noise and decision choices, and `similarity` one per
    number of steps. `separations` is after each of `rounds`, the last of which is the test's.
    """
    simulation, separations = NetworkSimulation(settings, slot, TEST_ROUNDS), []
    for round_ in rounds:
        simulation.train_until(round_)
        separations.append(compute_rule_separations(simulation.measure_distances()).T)
    learner, (table, probes) = simulation.learner, simulation.probes
    sensitivity = []
    for noise_reading in list_readings(CHOICES, NOISE_CHOICES):
        network = learner.settings = settings.network.model_copy(update=noise_reading)
        rng = simulation.rng("noise")
        (outputs,) = learner.compute_noisy_outputs(probes, [network.noise], network.draws, rng)
        for reading in list_readings(CHOICES, DECISION_CHOICES):
            choices = choose_holes(outputs, reading, network.output == "softmax")
            sensitivity.append(score_sensitivity(simulation.tables["pairs"], table, choices))
    step_counts = CHOICES["similarity_steps"].options
    return {
        "sensitivity": np.array(sensitivity),
        "similarity": np.array([simulation.measure_similarity(n)[0] for n in step_counts]),
        "separations": np.array(separations),
    }


def choose_holes(outputs: np.ndarray, reading: Reading, is_softmax: bool) -> np.ndarray:
    """Return the chosen holes as (probes, choices), from (probes, draws, holes) outputs."""
    if reading["averaging"] == "outputs":
        outputs = (softmax(outputs, axis=2) if is_softmax else outputs).mean(axis=1, keepdims=True)
    first_hole = int(reading["holes"] == "outer")
    return outputs[:, :, first_hole:].argmax(axis=2) + first_hole


def build_section(load_results: ResultLoader, rounds: Sequence[int]) -> ReproductionSection:
    @cache
    def load_simulation(name: str) -> list[Arrays]:
        return list(load_results(name))

    def load_array(sample: str, reading: Reading, name: str) -> np.ndarray:
        simulation_name = format_simulation_name(sample, reading, TRAINING_CHOICES)
        return stack_results(load_simulation(simulation_name), name)

    def check_sensitivity(sample: str, reading: Reading) -> list[Claim]:
        names = (*NOISE_CHOICES, *DECISION_CHOICES)
        index = list_readings(CHOICES, names).index({name: reading[name] for name in names})
        values = load_array(sample, reading, "sensitivity")[:, index]
        return claims.check_sensitivity_claims(build_long_table(values, SCORES[:2]))

    def check_similarity(sample: str, reading: Reading) -> list[Claim]:
        index = CHOICES["similarity_steps"].options.index(reading["similarity_steps"])
        values = load_array(sample, reading, "similarity")[:, index]
        return claims.check_similarity_claims(build_long_table(values, TRIAD_TYPES))

    def check_trajectories(sample: str, reading: Reading) -> list[Claim]:
        table = build_separation_table(load_array(sample, reading, "separations"), rounds)
        return claims.check_trajectory_claims(table)

    groups = [
        ClaimGroup((*TRAINING_CHOICES, *NOISE_CHOICES, *DECISION_CHOICES), check_sensitivity),
        ClaimGroup((*TRAINING_CHOICES, "similarity_steps"), check_similarity),
        ClaimGroup(TRAINING_CHOICES, check_trajectories),
    ]
    return build_specification_section(CHOICES, groups, COVERAGE)
