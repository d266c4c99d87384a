"""A participant's objects, pairs, stream and test trials."""

from functools import partial
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from tempolearn.design.schedule import Columns, Factors, Schedule, create_rng
from tempolearn.paradigm import RngFactory
from tempolearn.paradigms.context.design.afc import build_afc_trials
from tempolearn.paradigms.context.design.runs import (
    draw_cued_contexts,
    draw_run_contexts,
    draw_run_lengths,
)
from tempolearn.paradigms.context.design.scanner import JITTER_CANDIDATE_COUNT, choose_jitter
from tempolearn.paradigms.context.design.settings import PRACTICE_OBJECTS, ContextSettings
from tempolearn.paradigms.context.design.stream import build_stream, replace_second_objects
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS, PairStructure

CONTEXTS = np.array(CONTEXT_LABELS)
MARKERS = np.array(["x", "plus"])
LOCATIONS = np.array(["up", "right", "down", "left"])
# Every prefix of this list is as balanced on both factors as possible.
KEYS_AND_BORDERS = [("left", "white"), ("right", "black"), ("left", "black"), ("right", "white")]
LOCATION_DRAWS, LOCATION_SWAPS = 2000, 2000


def list_factor_combinations(settings: ContextSettings) -> list[Factors]:
    """Return one cycle of the condition, the side of the × key, and context A's border colour."""
    return [
        {"condition": condition, "x_side": x_side, "border_a": border_a}
        for (x_side, border_a), condition in product(KEYS_AND_BORDERS, settings.condition_names)
    ]


def get_slot_settings(settings: ContextSettings, factors: Factors) -> ContextSettings:
    """Return the settings of the condition that `factors` names."""
    return settings.resolve_condition(str(factors["condition"]))


def build_schedule_tables(
    settings: ContextSettings, slot: int, factors: Factors
) -> dict[str, Columns]:
    """Return the tables `pairs`, `objects`, `practice`, `learning` and `afc`.

    A study with more than two contexts also has `cues`.
    """
    design, rng = (
        get_slot_settings(settings, factors).design,
        partial(create_rng, settings.seed, slot),
    )
    pairs = assign_pairs(design.structure, rng("pairs"))
    objects = {
        "object": np.arange(1, design.objects + 1),
        "marker": assign_markers(pairs, rng("markers")),
    }
    tables = {"pairs": pairs, "objects": objects}
    if len(settings.context_labels) > 2:
        cues = rng("cue assignment").permutation(design.contexts) + 1
        tables["cues"] = {"context": CONTEXTS[: design.contexts], "cue": cues}
    return tables | draw_trials(settings, Schedule(slot, factors, tables), rng)


def get_cue_numbers(schedule: Schedule) -> dict[str, int]:
    """Return which colour, scene, tone or position each context has, counted from 1."""
    if cues := schedule.tables.get("cues"):
        return dict(zip(cues["context"].tolist(), cues["cue"].tolist(), strict=True))
    return {"A": 1, "B": 2} if schedule.factors["border_a"] == "white" else {"A": 2, "B": 1}


def draw_trials(
    settings: ContextSettings, schedule: Schedule, rng: RngFactory
) -> dict[str, Columns]:
    """Return new `practice`, `learning` and `afc` tables on the pairs of `schedule`."""
    design = get_slot_settings(settings, schedule.factors).design
    return {
        "practice": build_practice_trials(design.practice_trials, rng("practice")),
        "learning": _build_learning_trials(settings, schedule, rng),
        "afc": build_afc_trials(schedule.tables["pairs"], design, rng("afc")),
    }


def _build_learning_trials(
    settings: ContextSettings, schedule: Schedule, rng: RngFactory
) -> Columns:
    """Return the stream. Every condition has an optional column that any condition needs."""
    own, conditions = get_slot_settings(settings, schedule.factors), settings.list_conditions()
    design, pairs = own.design, schedule.tables["pairs"]
    contexts = draw_run_contexts(design, rng("contexts"))
    lengths = draw_run_lengths(design, contexts, rng("run lengths"))
    trials = build_stream(pairs, design, contexts, lengths, rng("stream"))
    if any(each.design.transition_probability < 1 for each in conditions):
        trials |= replace_second_objects(trials, pairs, design, rng("transitions"))
    if any(each.cue.type != "none" and each.cue.validity < 1 for each in conditions):
        cued = draw_cued_contexts(contexts, design.contexts, own.cue.validity, rng("cues"))
        labels = np.full(design.runs, "none") if own.cue.type == "none" else CONTEXTS[cued]
        trials["cued_context"] = labels[trials["run"] - 1]
    stimuli = trials["object"]
    if any(each.timing.jitter_ms for each in conditions):
        jitter_ms = draw_jitter(own, trials, jitter_rng := rng("jitter"))
        if own.scanner.is_scanned("learning") and own.timing.jitter_ms:
            draws = [draw_jitter(own, trials, jitter_rng) for _ in range(JITTER_CANDIDATE_COUNT)]
            jitter_ms = choose_jitter(own, trials, np.array(draws))
        trials["fixation"] = (own.timing.fixation_ms + jitter_ms) / 1000
    if design.locations == "fixed":
        # An object keeps its location in later sessions too.
        location_rng = create_rng(settings.seed, schedule.slot, "locations")
        locations = assign_fixed_locations(pairs, location_rng)[stimuli - 1]
    else:
        locations = draw_random_locations(len(stimuli), rng("locations"))
    trials["location"] = LOCATIONS[locations]
    trials["marker"] = schedule.tables["objects"]["marker"][stimuli - 1]
    return trials | draw_scrambles(stimuli, design.objects, rng("scrambles"))


def draw_jitter(
    settings: ContextSettings, trials: Columns, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return whole milliseconds that are evenly spaced within each block and position, shuffled.

    So all blocks are equally long, and the gap does not reveal where a pair ends.
    """
    design = settings.design
    count = design.pairs // design.blocks
    values = np.round((np.arange(count) + 0.5) / count * settings.timing.jitter_ms)
    return rng.permuted(np.tile(values[:, None], (design.blocks, 1, 2)), axis=1).ravel()


def assign_pairs(structure: PairStructure, rng: np.random.Generator) -> Columns:
    """Return each context's pairs: the shared ones, the swapped ones, then the specific ones."""
    pair_count, context_count = structure.pair_count, structure.contexts
    firsts, seconds = np.split(
        rng.permutation(pair_count + structure.second_count) + 1, [pair_count]
    )
    pair_types = np.where(np.arange(pair_count) < structure.shared, "independent", "dependent")
    return {
        "context": np.repeat(CONTEXTS[:context_count], pair_count),
        "pair": np.tile(np.arange(1, pair_count + 1), context_count),
        "pair_type": np.tile(pair_types, context_count),
        "first": np.tile(firsts, context_count),
        "second": seconds[np.ravel(structure.seconds)],
    }


def assign_markers(pairs: Columns, rng: np.random.Generator) -> NDArray[np.str_]:
    """Return each object's marker, such that half of each context's objects have each."""
    pair_count = pairs["pair"].max()
    markers = np.empty(max(pairs["first"].max(), pairs["second"].max()), dtype=int)
    alternating = (np.arange(pair_count) + rng.integers(2)) % 2
    seconds = pairs["second"].reshape(-1, pair_count) - 1
    markers[pairs["first"][:pair_count] - 1] = rng.permutation(alternating)
    markers[seconds[0]] = rng.permutation(1 - alternating)
    is_specific = ~np.isin(seconds[1], seconds[0])
    markers[seconds[1:, is_specific]] = markers[seconds[0, is_specific]]
    return MARKERS[markers]


def draw_random_locations(trial_count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    steps = rng.integers(1, len(LOCATIONS), trial_count)
    return (rng.integers(len(LOCATIONS)) + np.cumsum(steps)) % len(LOCATIONS)


def assign_fixed_locations(pairs: Columns, rng: np.random.Generator) -> NDArray[np.int64]:
    """Return a location per object, distinct for a cue and its second objects where possible.

    If no random assignment achieves that, a local search minimises the number of shared locations.
    """
    objects = [
        np.unique([first, *pairs["second"][pairs["first"] == first]]) - 1
        for first in np.unique(pairs["first"])
    ]
    left, right = np.array([edge for group in objects for edge in combinations(group, 2)]).T
    object_count = max(pairs["first"].max(), pairs["second"].max())

    def count_conflicts(locations: NDArray[np.int64]) -> int:
        return int(np.count_nonzero(locations[left] == locations[right]))

    for _ in range(LOCATION_DRAWS):
        locations = rng.permutation(object_count) % len(LOCATIONS)
        if not (conflict_count := count_conflicts(locations)):
            return locations
    for indices in rng.integers(object_count, size=(LOCATION_SWAPS, 2)):
        swapped = locations.copy()
        swapped[indices] = locations[indices[::-1]]
        if (count := count_conflicts(swapped)) <= conflict_count:
            locations, conflict_count = swapped, count
    return locations


def draw_scrambles(
    stimuli: NDArray[np.int64], object_count: int, rng: np.random.Generator
) -> Columns:
    """Return three other random objects per trial, for the other locations in clockwise order."""
    offsets = rng.permuted(np.tile(np.arange(1, object_count), (len(stimuli), 1)), axis=1)
    return {f"scramble_{k + 1}": (stimuli - 1 + offsets[:, k]) % object_count + 1 for k in range(3)}


def build_practice_trials(trial_count: int, rng: np.random.Generator) -> Columns:
    stimuli = np.resize(rng.permutation(PRACTICE_OBJECTS) + 1, trial_count)
    return {
        "trial": np.arange(1, trial_count + 1),
        "object": stimuli,
        "location": LOCATIONS[draw_random_locations(trial_count, rng)],
        "marker": MARKERS[rng.permutation(trial_count) % 2],
    } | draw_scrambles(stimuli, PRACTICE_OBJECTS, rng)
