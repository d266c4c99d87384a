"""The trials of the 2AFC test."""

from collections import Counter
from typing import Any

import numpy as np

from tempolearn.design.schedule import (
    Columns,
    balance_sides_and_shuffle,
    build_trial_columns,
    draw_evenly,
)
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.structure import (
    CONTEXT_LABELS,
    TRIAL_TYPES,
    ChoiceItem,
    PairStructure,
)

SecondObjects = dict[str, dict[int, int]]
# A trial type and a context.
Cell = tuple[str, int]


def get_second_objects(pairs: Columns) -> SecondObjects:
    """Return the second object of each pair, by context and first object."""
    second_objects: SecondObjects = {}
    for context, first, second in zip(
        *(pairs[name].tolist() for name in ("context", "first", "second")), strict=True
    ):
        second_objects.setdefault(context, {})[first] = second
    return second_objects


def count_cell_trials(design: ContextDesign) -> dict[Cell, int]:
    """Return the number of trials of each type and context, as `build_afc_trials` draws them."""
    sizes = Counter(
        (item.trial_type, item.context) for item in design.structure.list_choice_items()
    )
    set_count, remainder = divmod(design.afc_trials, sizes.total())
    cells = _list_cells(design)
    ranked = [cell for rank in range(max(sizes.values())) for cell in cells if sizes[cell] > rank]
    drawn = Counter(ranked[:remainder])
    return {cell: set_count * sizes[cell] + drawn[cell] for cell in cells if sizes[cell]}


def build_afc_trials(pairs: Columns, design: ContextDesign, rng: np.random.Generator) -> Columns:
    """Return `afc_trials` trials in random order. `lead_in` holds the objects before the cue."""
    structure, cells = design.structure, _list_cells(design)
    items, firsts = structure.list_choice_items(), pairs["first"].tolist()
    indices = (second for row in structure.seconds for second in row)
    objects = dict(zip(indices, pairs["second"].tolist(), strict=True))
    trials: list[dict[str, Any]] = []
    while (missing_count := design.afc_trials - len(trials)) > 0:
        full_set: dict[Cell, list[dict[str, Any]]] = {cell: [] for cell in cells}
        for item in items:
            seconds = structure.seconds[item.context]
            full_set[item.trial_type, item.context].append(
                {
                    "context": CONTEXT_LABELS[item.context],
                    "trial_type": item.trial_type,
                    "lead_in": " ".join(
                        f"{firsts[pair]} {objects[seconds[pair]]}"
                        for pair in _draw_lead_in(design, structure, item, rng)
                    ),
                    "cue": firsts[item.pair],
                    "target": objects[seconds[item.pair]],
                    "lure": objects[item.lure],
                }
            )
        trials += draw_evenly(list(full_set.values()), missing_count, rng)
    trials.sort(key=lambda trial: (TRIAL_TYPES.index(trial["trial_type"]), trial["context"]))
    return build_trial_columns(balance_sides_and_shuffle(trials, rng))


def _list_cells(design: ContextDesign) -> list[Cell]:
    """Return the cells in the order of drawing. A test too short for all starts with direct."""
    is_short = design.afc_trials < len(TRIAL_TYPES) * design.contexts
    trial_types = ("direct", "indirect", "independent") if is_short else TRIAL_TYPES
    return [(name, context) for name in trial_types for context in range(design.contexts)]


def _draw_lead_in(
    design: ContextDesign, structure: PairStructure, item: ChoiceItem, rng: np.random.Generator
) -> tuple[int, ...]:
    """Return distinct pairs of the item's context that determine its target."""
    allowed = structure.list_lead_in_pairs(item, design.hides_lure)
    while True:
        shuffled = allowed.copy()
        rng.shuffle(shuffled)
        lead_in = tuple(shuffled[: design.lead_in_pairs])
        if structure.determines_target(item, lead_in):
            return lead_in
