"""The choices that the context paper leaves open, and its claims under each reading of them."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from tempolearn.design.factory import make_schedule
from tempolearn.design.schedule import create_rng
from tempolearn.modeling.claims import Claim
from tempolearn.modeling.paper import PaperPart, ReproductionSection, ResultLoader, Simulation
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
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.modeling import claims, simulations
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS, Questions, choose_targets
from tempolearn.paradigms.context.modeling.simulations import SCORES
from tempolearn.paradigms.context.modeling.tables import ContextReference, build_sweep_tables

CHOICES = {
    "init_scope": OpenChoice("The weights to which the init bound applies.", ("all", "hidden")),
    "truncation": OpenChoice("The steps between updates, and of the gradient.", (1, 2)),
    "lead_in": OpenChoice(
        "Whether a 2AFC lead-in shows neither option, or any pairs but the tested one.",
        ("neither_option", "other_pairs"),
    ),
    "weighting": OpenChoice(
        "Whether A and B accuracy weigh all trials equally, or the direct and indirect types.",
        ("trials", "types"),
    ),
    "split": OpenChoice(
        "How the distributed index splits an object's trials into halves.", simulations.SPLITS
    ),
    "lesion": OpenChoice(
        "Whether lesioned units are zeroed after every step, or only at the readout.",
        ("every_step", "readout"),
    ),
}
TRAINING_CHOICES = ("init_scope", "truncation")
ACCURACY_CHOICES = (*TRAINING_CHOICES, "lead_in", "weighting")
COVERAGE = "They are checked against the claims of Figures 4 and 5, without the supplement's."


def create_specification_part(
    settings: ContextSettings, reference: ContextReference | None
) -> PaperPart:
    """Return a sweep over the bounds for each sample and reading of `TRAINING_CHOICES`."""
    part_simulations = {
        f"{format_simulation_name(sample, reading, TRAINING_CHOICES)}-{bound}": Simulation(
            measure_readings,
            settings.changed(network={**reading, "init_bound": bound}),
            sample_index * len(INIT_BOUNDS) + bound_index,
        )
        for reading in list_readings(CHOICES, TRAINING_CHOICES)
        for sample_index, sample in enumerate(SAMPLES)
        for bound_index, bound in enumerate(INIT_BOUNDS)
    }
    units = settings.network.hidden_units
    return PaperPart(
        TITLE, part_simulations, partial(build_section, units=units, reference=reference)
    )


def measure_readings(settings: ContextSettings, slot: int) -> Arrays:
    """Train one network, and measure it under every reading that does not affect training.

    `accuracy` is (lead-ins, lesion timings, lesion sizes, scores), and `measures` has a row per
    split. Their first entries are the result of `train_and_analyze`.
    """
    schedule, learner, rng = simulations.prepare_simulation(settings, slot)
    learning, design = schedule.tables["learning"], settings.design
    trace = simulations.train_all_epochs(learner, learning)
    f, sparse = simulations.measure_unit_selectivity(trace, learning, design)
    lesions = simulations.list_lesions(f)
    accuracy = []
    for lead_in in CHOICES["lead_in"].options:
        if lead_in != design.lead_in:
            schedule = make_schedule(
                settings.changed(design={"lead_in": lead_in}), slot, audit=False
            )
        afc = schedule.tables["afc"]
        questions = Questions.of(afc)
        margins = [
            learner.compute_lesion_margins(questions, lesions),
            learner.compute_readout_lesion_margins(questions, lesions),
        ]
        accuracy.append(simulations.compute_accuracy(choose_targets(np.array(margins), rng), afc))
    latencies = simulations.compute_block_latencies(trace, learning, design)
    split_rng = create_rng(settings.seed, slot, "split")
    distributed = [
        simulations.measure_distributed_code(trace, learning, design, split, split_rng)
        for split in CHOICES["split"].options
    ]
    measures = [[sparse, index, *latencies] for index in distributed]
    return {"accuracy": np.array(accuracy), "measures": np.array(measures)}


def weigh_types_equally(accuracy: np.ndarray) -> np.ndarray:
    """Return (..., `SCORES`) in which direct and indirect trials each count a half."""
    scores = dict(zip(SCORES, np.moveaxis(accuracy, -1, 0), strict=True))
    for context in "ab":
        scores[f"context_{context}"] = (
            scores[f"direct_{context}"] + scores[f"indirect_{context}"]
        ) / 2
    scores["dependent"] = (scores["context_a"] + scores["context_b"]) / 2
    return np.stack(list(scores.values()), axis=-1)


def build_section(
    load_results: ResultLoader, units: int, reference: ContextReference | None
) -> ReproductionSection:
    @cache
    def load_simulation(name: str) -> list[Arrays]:
        return list(load_results(name))

    def build_tables(sample: str, reading: Reading) -> tuple[pd.DataFrame, pd.DataFrame]:
        lead_in, lesion, split = (
            CHOICES[name].options.index(reading[name]) if name in reading else 0
            for name in ("lead_in", "lesion", "split")
        )
        weigh = weigh_types_equally if reading["weighting"] == "types" else np.asarray

        def load_reading(name: str) -> Iterator[Arrays]:
            for result in load_simulation(name):
                accuracy = weigh(result["accuracy"][lead_in, lesion])
                yield {"accuracy": accuracy, "measures": result["measures"][split]}

        name = format_simulation_name(sample, reading, TRAINING_CHOICES)
        return build_sweep_tables(load_reading, name, units)

    def check_accuracy(sample: str, reading: Reading) -> list[Claim]:
        return claims.check_accuracy_claims(build_tables(sample, reading)[0], reference)

    def check_indices(sample: str, reading: Reading) -> list[Claim]:
        return claims.check_index_claims(build_tables(sample, reading)[0])

    def check_lesions(sample: str, reading: Reading) -> list[Claim]:
        return claims.check_lesion_claims(*build_tables(sample, reading))

    groups = [
        ClaimGroup(ACCURACY_CHOICES, check_accuracy),
        ClaimGroup((*ACCURACY_CHOICES, "split"), check_indices),
        ClaimGroup((*ACCURACY_CHOICES, "lesion"), check_lesions),
    ]
    return build_specification_section(CHOICES, groups, COVERAGE)
