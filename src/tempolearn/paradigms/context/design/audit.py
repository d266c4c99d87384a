"""Every rule of the context design, checked on a finished schedule."""

from collections import Counter
from typing import Any

import numpy as np

from tempolearn.design.schedule import (
    Columns,
    Schedule,
    are_counts_balanced,
    are_sides_balanced,
    require_rules,
)
from tempolearn.paradigms.context.design.afc import (
    SecondObjects,
    count_cell_trials,
    get_second_objects,
)
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.runs import count_invalid_runs, list_balancing_transfers
from tempolearn.paradigms.context.design.schedule import (
    CONTEXTS,
    get_cue_numbers,
    get_slot_settings,
)
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.design.stream import count_irregular_pairs
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS, TRIAL_TYPES


def audit_schedule(schedule: Schedule, settings: ContextSettings) -> None:
    """Raise an AuditError that names the rules which `schedule` violates."""
    settings = get_slot_settings(settings, schedule.factors)
    design, learning = settings.design, schedule.tables["learning"]
    second_objects = get_second_objects(schedule.tables["pairs"])
    require_rules(_check_pairs(second_objects, design))
    require_rules(
        {
            "the stream has two trials per pair": len(learning["trial"]) == 2 * design.pairs,
            "runs are numbered in order": np.array_equal(
                learning["run"][np.diff(learning["run"], prepend=0) != 0],
                np.arange(1, design.runs + 1),
            ),
        }
    )
    require_rules(
        _check_runs(learning, design)
        | _check_stream(learning, second_objects, design)
        | _check_cues(schedule, settings)
        | _check_fixations(learning, settings)
        | _check_display(schedule, design)
        | _check_afc(schedule, second_objects, design)
    )


def _check_pairs(second_objects: SecondObjects, design: ContextDesign) -> dict[str, Any]:
    contexts = list(second_objects.values())
    firsts = contexts[0].keys()
    context_counts = Counter(second for pairs in contexts for second in pairs.values())
    partner_counts = [
        Counter(context_counts[pairs.get(first, 0)] for pairs in contexts) for first in firsts
    ]
    return {
        "all contexts have the same first objects, and distinct second ones": [
            pairs.keys() == firsts and len(set(pairs.values())) == design.structure.pair_count
            for pairs in contexts
        ],
        "the contexts all differ": len({tuple(sorted(pairs.items())) for pairs in contexts})
        == design.contexts,
        "each object is always first or always second": sorted([*firsts, *context_counts])
        == list(range(1, design.objects + 1)),
        "shared_pairs are the same in all contexts": design.shared_pairs
        == sum(len({pairs.get(first) for pairs in contexts}) == 1 for first in firsts),
        "the context-specific objects follow the same cues": design.specific_pairs
        == partner_counts.count(Counter({1: design.contexts})),
    }


def _check_runs(trials: Columns, design: ContextDesign) -> dict[str, Any]:
    starts, lengths = _find_runs(trials)
    labels, (shortest, longest) = trials["context"][starts], design.run_length_range
    contexts, shape = CONTEXTS.searchsorted(labels), (design.blocks, -1)
    cycles = np.split(contexts, range(design.contexts, design.runs, design.contexts))
    return {
        "each run has one context": trials["context"] == labels[trials["run"] - 1],
        "contexts take turns, A first": np.array_equal(cycles[0], np.arange(design.contexts))
        and all(len(set(cycle)) == len(cycle) for cycle in cycles)
        and np.diff(contexts).all(),
        "run lengths are within pairs_per_run": (shortest <= lengths) & (lengths <= longest),
        "blocks are equally long": trials["block"]
        == np.arange(1, design.blocks + 1).repeat(2 * design.pairs // design.blocks),
        "no run spans a break": trials["block"] == trials["block"][starts][trials["run"] - 1],
        "contexts are as equally frequent as the run lengths allow": not len(
            list_balancing_transfers(design, lengths.reshape(shape), contexts.reshape(shape))
        ),
    }


def _find_runs(trials: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's first row and its number of pairs."""
    _, starts, trial_counts = np.unique(trials["run"], return_index=True, return_counts=True)
    return starts, trial_counts // 2


def _check_stream(
    trials: Columns, second_objects: SecondObjects, design: ContextDesign
) -> dict[str, Any]:
    first, second, run = trials["object"][::2], trials["object"][1::2], trials["run"][::2] - 1
    context = CONTEXTS[: design.contexts - 1].searchsorted(trials["context"][::2])
    successor = np.zeros((design.contexts, design.objects + 1), dtype=int)
    for row, context_pairs in zip(successor, second_objects.values(), strict=True):
        row[list(context_pairs)] = list(context_pairs.values())
    is_regular = second == successor[context, first]
    regular_flags = trials.get("regular", np.ones(2 * design.pairs)).reshape(-1, 2)
    independent = (successor[:, first] == successor[0, first]).all(axis=0)
    firsts = list(second_objects["A"])

    def count_cues(groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the number of pairs by group and first object."""
        shape = (groups.max() + 1, design.objects + 1)
        cells = np.bincount(groups * shape[1] + first, weights, shape[0] * shape[1])
        return cells.reshape(shape)[:, firsts]

    starts, lengths = _find_runs(trials)
    repeats, remainders = np.divmod(lengths, len(firsts))
    first_half_count = repeats - repeats // 2
    in_first_half = np.arange(design.pairs) - starts[run] // 2 < first_half_count[run] * len(firsts)
    irregular_count = count_irregular_pairs(design)
    return {
        "each pair is one of its context's, or is labelled irregular": (regular_flags[:, 0] == 1)
        & (regular_flags[:, 1] == is_regular)
        & (successor[context] == second[:, None]).any(axis=1),
        "each pair ends regularly with transition_probability": np.sum(~is_regular)
        == irregular_count
        and np.all(
            abs(
                count_cues(context, ~is_regular)
                - count_cues(context) * irregular_count / design.pairs
            )
            < 1
        ),
        "positions and pair types are labelled correctly": (
            trials["position"].reshape(-1, 2) == [1, 2]
        )
        & ((trials["pair_type"] == "independent").reshape(-1, 2) == independent[:, None]),
        "each pair comes equally often in each run": np.ptp(count_cues(run), axis=1) <= 1,
        "each pair comes equally often in each context": np.ptp(count_cues(context), axis=1) <= 1,
        "each pair comes equally often in each half-run": (
            count_cues(run, in_first_half) == first_half_count[:, None]
        )[remainders == 0],
        "no pair comes twice in a row": first[1:] != first[:-1],
    }


def _check_cues(schedule: Schedule, settings: ContextSettings) -> dict[str, Any]:
    design, trials = settings.design, schedule.tables["learning"]
    if settings.cue.type == "none":
        return {"no run has a cue": trials.get("cued_context", "none") == "none"}
    starts, _ = _find_runs(trials)
    cued = trials.get("cued_context", trials["context"])
    invalid = trials["context"][starts][cued[starts] != trials["context"][starts]]
    labels = CONTEXT_LABELS[: design.contexts]
    return {
        "each context has its own cue": sorted(get_cue_numbers(schedule).values())
        == list(range(1, design.contexts + 1)),
        "each run has one cue": (cued == cued[starts][trials["run"] - 1]) & np.isin(cued, labels),
        "the cue has its validity": len(invalid)
        == count_invalid_runs(design.runs, settings.cue.validity),
        "invalid cues are spread evenly": are_counts_balanced(np.sum(invalid == c) for c in labels),
    }


def _check_fixations(trials: Columns, settings: ContextSettings) -> dict[str, Any]:
    timing, design = settings.timing, settings.design
    if "fixation" not in trials:
        return {"the gaps are jittered": not timing.jitter_ms}
    gaps_ms = np.round(trials["fixation"] * 1000).reshape(design.blocks, -1, 2)
    return {
        "the gaps are within jitter_ms": (gaps_ms >= timing.fixation_ms)
        & (gaps_ms <= timing.fixation_ms + timing.jitter_ms),
        "the mean gap is the same in each block and position": abs(
            gaps_ms.mean(axis=1) - timing.mean_fixation_ms
        )
        <= 0.5,
    }


def _check_display(schedule: Schedule, design: ContextDesign) -> dict[str, Any]:
    trials, pairs = schedule.tables["learning"], schedule.tables["pairs"]
    objects, location = trials["object"], trials["location"]
    markers = schedule.tables["objects"]["marker"]
    _, first_index, object_index = np.unique(objects, return_index=True, return_inverse=True)
    on_screen = np.sort([objects, *(trials[f"scramble_{k}"] for k in (1, 2, 3))], axis=0)
    has_x = markers[np.stack([pairs["first"], pairs["second"]], axis=1) - 1] == "x"
    return {
        "each object keeps its marker": trials["marker"] == markers[objects - 1],
        "half of each context's objects have each marker": has_x.reshape(design.contexts, -1).mean(
            axis=1
        )
        == 0.5,
        "the scrambles are of three other objects": np.diff(on_screen, axis=0) > 0,
        f"locations are {design.locations}": location == location[first_index][object_index]
        if design.locations == "fixed"
        else location[1:] != location[:-1],
    }


def _check_afc(
    schedule: Schedule, second_objects: SecondObjects, design: ContextDesign
) -> dict[str, Any]:
    trials, table = schedule.list_rows("afc"), schedule.tables["afc"]
    per_cell = Counter((t["trial_type"], CONTEXT_LABELS.index(t["context"])) for t in trials)
    per_lure = Counter((trial["context"], trial["cue"], trial["lure"]) for trial in trials)
    full_set = Counter(design.structure.list_choice_items())
    rules = {
        "the 2AFC has the set number of trials": len(trials) == design.afc_trials,
        "each kind of 2AFC trial comes in every context": per_cell
        == Counter(count_cell_trials(design)),
        "the target's side is balanced": [
            are_sides_balanced(table["target_side"][table["trial_type"] == trial_type])
            for trial_type in TRIAL_TYPES
        ],
    }
    set_count, remainder = divmod(design.afc_trials, full_set.total())
    if not remainder:
        rules["each cue and lure is tested equally often"] = sorted(per_lure.values()) == sorted(
            set_count * count for count in full_set.values()
        )
    trial_results = [_check_afc_trial(trial, second_objects, design) for trial in trials]
    return rules | {rule: [results[rule] for results in trial_results] for rule in trial_results[0]}


def _check_afc_trial(
    trial: dict[str, Any], second_objects: SecondObjects, design: ContextDesign
) -> dict[str, bool]:
    context_pairs = second_objects[trial["context"]]
    cue, target, lure = trial["cue"], trial["target"], trial["lure"]
    lead_in = [int(item) for item in trial["lead_in"].split()]
    lead_in_pairs = set(zip(lead_in[::2], lead_in[1::2], strict=False))
    partners = {pairs.get(cue) for pairs in second_objects.values()}
    conflict = "direct" if lure in partners else "indirect"
    return {
        "the target follows the cue in that context": context_pairs.get(cue) == target,
        "the lure is another second object": lure != target and lure not in context_pairs,
        "2AFC trials are labelled correctly": trial["trial_type"]
        == ("independent" if len(partners) == 1 else conflict),
        "the lead-in is lead_in_pairs distinct pairs of the context": len(lead_in)
        == 2 * len(lead_in_pairs & context_pairs.items())
        == 2 * design.lead_in_pairs,
        "the lead-in determines the target": all(
            pairs.get(cue) == target
            for pairs in second_objects.values()
            if lead_in_pairs <= pairs.items()
        ),
        "the lead-in shows neither option": target not in lead_in
        and not (design.hides_lure and lure in lead_in),
    }
