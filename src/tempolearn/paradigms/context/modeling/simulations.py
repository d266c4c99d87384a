"""The per-network tasks of each part of the context paper."""

from functools import cache, partial

import numpy as np
import pandas as pd

from tempolearn.design.factory import make_schedule
from tempolearn.design.schedule import Columns, Schedule, create_rng
from tempolearn.modeling.lessons import Trace
from tempolearn.modeling.sweep import Arrays
from tempolearn.paradigms.context.analysis.scores import select_afc_subsets
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.modeling import indices
from tempolearn.paradigms.context.modeling.learner import ContextLearner, Questions, choose_targets
from tempolearn.paradigms.context.modeling.observers import compute_observer_accuracy

# The columns of models.csv, and the names that the analysis of people has for the same scores.
SCORES = {
    "independent": "independent",
    "direct_a": "A_direct",
    "direct_b": "B_direct",
    "indirect_a": "A_indirect",
    "indirect_b": "B_indirect",
    "context_a": "A",
    "context_b": "B",
    "dependent": "dependent",
}
LESIONS = np.array([0, 1, 5, 10, 25, 50, 75, 100, 125, 130, 135, 140, 145, 150])
SPLITS = ("alternate", "random", "by_run")


def scale_lesion_sizes(units: int) -> np.ndarray:
    """Return the paper's lesion sizes, scaled to a layer of `units`."""
    return np.unique(np.round(LESIONS * units / LESIONS[-1]).astype(int))


def compute_accuracy(correct: np.ndarray, afc: Columns) -> np.ndarray:
    """Return the accuracy of (..., trials) in each subset of `SCORES`; NaN for an empty one."""
    membership = np.array(list(map(_get_membership, afc["context"], afc["trial_type"])), float)
    with np.errstate(invalid="ignore"):
        return correct @ membership / membership.sum(axis=0)


@cache
def _get_membership(context: str, trial_type: str) -> tuple[bool, ...]:
    """Return whether such a trial is in each subset of `SCORES`."""
    subsets = select_afc_subsets(pd.DataFrame({"context": [context], "trial_type": [trial_type]}))
    return tuple(subsets[name][0] for name in SCORES.values())


def prepare_simulation(
    settings: ContextSettings, slot: int, features: np.ndarray | None = None
) -> tuple[Schedule, ContextLearner, np.random.Generator]:
    """Return a slot's schedule, its untrained network, and the generator for its tests."""
    rng = partial(create_rng, settings.seed, slot)
    objects = settings.design.objects
    learner = ContextLearner(settings.network, objects, rng("weights"), features=features)
    return make_schedule(settings, slot, audit=False), learner, rng("network tests")


def train_and_test(
    settings: ContextSettings, slot: int, features: np.ndarray | None = None
) -> Arrays:
    """Return the 2AFC accuracy after each epoch."""
    schedule, learner, rng = prepare_simulation(settings, slot, features)
    afc = schedule.tables["afc"]
    lesson, questions = learner.build_lesson(schedule.tables["learning"]), Questions.of(afc)
    correct = []
    for _ in range(settings.network.epochs):
        learner.trainer.train(lesson)
        correct.append(choose_targets(learner.margins(questions), rng))
    return {"accuracy": compute_accuracy(np.array(correct), afc)}


def train_and_analyze(settings: ContextSettings, slot: int) -> Arrays:
    """Return the measures of Figures 4 and 5: accuracy by lesion, indices and switch latency."""
    schedule, learner, rng = prepare_simulation(settings, slot)
    learning, afc = schedule.tables["learning"], schedule.tables["afc"]
    trace, design = train_all_epochs(learner, learning), settings.design
    f, sparse = measure_unit_selectivity(trace, learning, design)
    distributed = measure_distributed_code(trace, learning, design, SPLITS[0], rng)
    margins = learner.compute_lesion_margins(Questions.of(afc), list_lesions(f))
    latencies = compute_block_latencies(trace, learning, design)
    return {
        "accuracy": compute_accuracy(choose_targets(margins, rng), afc),
        "measures": np.append([sparse, distributed], latencies),
    }


def train_all_epochs(learner: ContextLearner, learning: Columns) -> Trace:
    """Train `learner`, and return the trace of its last epoch."""
    lesson = learner.build_lesson(learning)
    for _ in range(learner.settings.epochs):
        trace = learner.trainer.train(lesson)
    return trace


def list_lesions(f: np.ndarray) -> list[np.ndarray]:
    """Return the units with the largest `f`, for each of the paper's lesion sizes."""
    most_sensitive = np.argsort(-f, kind="stable")
    return [most_sensitive[:count] for count in scale_lesion_sizes(len(f))]


def measure_unit_selectivity(
    trace: Trace, learning: Columns, design: ContextDesign
) -> tuple[np.ndarray, float]:
    """Return each unit's F for context in the last block, and the sparse index."""
    steps = np.flatnonzero(learning["block"][:-1] == design.blocks)
    f = indices.compute_context_f(trace.hidden[steps], learning["context"][steps] == "B")
    return f, indices.compute_sparse_index(f, len(steps))


def measure_distributed_code(
    trace: Trace, learning: Columns, design: ContextDesign, split: str, rng: np.random.Generator
) -> float:
    """Return the distributed index in the last block, with halves by one of `SPLITS`.

    Each half has as many of an object's trials from early in a run as from late. Only the `random`
    split draws from `rng`.
    """
    cues = np.flatnonzero((learning["block"] == design.blocks) & (learning["position"] == 1))
    if split == "random":
        cues = rng.permutation(cues)
    cue, is_context_b = learning["object"][cues], learning["context"][cues] == "B"
    if split == "by_run":
        half = (learning["run"][cues] - 1) // 2 % 2
    else:
        is_late = cues // design.pairs_per_run % 2
        half = indices.split_halves(4 * cue + 2 * is_context_b + is_late)
    return indices.compute_distributed_index(trace.hidden[cues], cue, is_context_b, half)


def compute_block_latencies(trace: Trace, learning: Columns, design: ContextDesign) -> np.ndarray:
    """Return the mean switch latency of each block."""
    is_correct = trace.outputs[::2].argmax(axis=1) + 1 == learning["object"][1::2]
    by_run = indices.compute_switch_latency(is_correct.reshape(design.runs, -1))
    return by_run.reshape(design.blocks, -1).mean(axis=1)


def run_observers(settings: ContextSettings, slot: int) -> Arrays:
    """Return the reference observers' expected 2AFC accuracy."""
    tables, design = make_schedule(settings, slot, audit=False).tables, settings.design
    rng = create_rng(settings.seed, slot, "observers")
    correct = compute_observer_accuracy(
        tables["learning"], Questions.of(tables["afc"]), design.objects, rng
    )
    return {"accuracy": compute_accuracy(correct, tables["afc"])}
