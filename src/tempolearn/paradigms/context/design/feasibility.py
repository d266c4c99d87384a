"""The rules by which a design is possible, and the nearest possible values if it is not."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from tempolearn.paradigms.context.design.structure import has_lead_ins

if TYPE_CHECKING:
    from tempolearn.paradigms.context.design.design_settings import ContextDesign

MIN_PAIRS, MAX_PAIRS = 10, 20_000
MIN_PAIRS_PER_CONTEXT, MAX_PAIRS_PER_TYPE = 3, 8
MAX_LEAD_IN_PAIRS = 6
MAX_OBJECTS = 36

Changes = dict[str, Any]


def check_design(design: ContextDesign) -> None:
    """Raise `ValueError` with the nearest possible values if `design` has no schedule."""
    if problem := _find_pair_problem(design):
        raise ValueError(f"{problem} {_format_suggestions(_suggest_pair_changes(design))}")
    if problem := _find_stream_problem(design):
        raise ValueError(f"{problem} {_format_suggestions(_suggest_stream_changes(design))}")


def count_runs_per_block(design: ContextDesign) -> int:
    """Return the number of runs that fill a block with lengths nearest the middle of their range.

    Return 0 if no number of runs does.
    """
    (shortest, longest), length = design.run_length_range, design.pairs // design.blocks
    min_count, max_count = -(-length // longest), length // shortest
    nearest = round(2 * length / (shortest + longest))
    return min(max(nearest, min_count), max_count) if min_count <= max_count else 0


def _find_pair_problem(design: ContextDesign) -> str | None:
    structure = design.structure
    counts = (
        f"shared_pairs = {design.shared_pairs}, swapped_pairs = {design.swapped_pairs} and "
        f"specific_pairs = {design.specific_pairs}"
    )
    if design.swapped_pairs == 1:
        return "swapped_pairs = 1 has no other pair to exchange its second object with."
    if structure.pair_count < MIN_PAIRS_PER_CONTEXT:
        return f"{counts} give a context fewer than {MIN_PAIRS_PER_CONTEXT} pairs."
    if len(set(structure.seconds)) < design.contexts:
        return f"{counts} cannot make contexts = {design.contexts} different sets of pairs."
    if design.objects > MAX_OBJECTS:
        return f"{counts} need {design.objects} objects, and the limit is {MAX_OBJECTS}."
    if not has_lead_ins(structure, design.lead_in_pairs, design.hides_lure):
        return (
            f"With {counts}, some 2AFC trials have no lead-in of lead_in_pairs = "
            f'{design.lead_in_pairs} that obeys lead_in = "{design.lead_in}" and tells the '
            "contexts apart."
        )
    return None


def _find_stream_problem(design: ContextDesign) -> str | None:
    pair_count, length = design.structure.pair_count, design.pairs_per_run
    mismatch = (
        f"pairs = {design.pairs} does not fit blocks = {design.blocks} and pairs_per_run = "
        f"{_format_value(length)}."
    )
    if isinstance(length, int):
        if length % pair_count:
            return (
                f"pairs_per_run = {length} cannot show a context's {pair_count} pairs equally "
                f"often. Use a multiple of {pair_count}."
            )
        if design.contexts == 2 and design.pairs % (step := 2 * design.blocks * length):
            return (
                f"{mismatch} Each block needs as many whole runs of A as of B, so pairs must be a "
                f"multiple of 2 × {design.blocks} × {length} = {step}."
            )
    if design.pairs % design.blocks or not count_runs_per_block(design):
        return f"{mismatch} Blocks are equally long and consist of whole runs."
    if design.runs < design.contexts:
        return f"{mismatch} The stream has fewer runs than contexts = {design.contexts}."
    if design.pairs < design.contexts * pair_count:
        return f"pairs = {design.pairs} cannot show each pair of each context once."
    return None


def _suggest_pair_changes(design: ContextDesign) -> list[Changes]:
    """Return the nearest change of each single setting that suffices, or else the defaults."""
    counts = range(MAX_PAIRS_PER_TYPE + 1)
    candidates = dict.fromkeys(("shared_pairs", "swapped_pairs", "specific_pairs"), counts) | {
        "contexts": range(2, design.contexts),
        "lead_in_pairs": range(1, MAX_LEAD_IN_PAIRS + 1),
    }
    suggestions: list[Changes] = []
    for name, values in candidates.items():
        nearest = sorted(values, key=lambda value: abs(value - getattr(design, name)))
        suggestions += _find_first(design, ({name: v} for v in nearest), _find_pair_problem)
    suggestions += _find_first(design, [{"lead_in": "other_pairs"}], _find_pair_problem)
    fields = type(design).model_fields
    defaults = {name: fields[name].default for name in candidates if name != "contexts"}
    suggestions = suggestions or [{n: v for n, v in defaults.items() if v != getattr(design, n)}]
    # Another number of pairs per context can need another run length too.
    changed_designs = [design.model_copy(update=changes) for changes in suggestions]
    return [
        changes | (_suggest_stream_changes(changed)[0] if _find_stream_problem(changed) else {})
        for changes, changed in zip(suggestions, changed_designs, strict=True)
    ]


def _suggest_stream_changes(design: ContextDesign) -> list[Changes]:
    """Return the nearest possible `pairs` on either side, with the nearest possible run length."""
    pair_count, length = design.structure.pair_count, design.pairs_per_run
    longest = MAX_PAIRS // (design.blocks * design.contexts)
    if isinstance(length, int):
        length = pair_count * max(1, min(round(length / pair_count), longest // pair_count))
    elif length[1] > longest:
        length = (min(length[0], longest - 1), longest)
    changes = {} if length == design.pairs_per_run else {"pairs_per_run": length}
    if not _find_stream_problem(design.model_copy(update=changes)):
        return [changes]
    step = design.blocks * (length if isinstance(length, int) else 1)
    below = design.pairs // step * step
    suggestions = [
        suggestion
        for counts in (range(below, MIN_PAIRS - 1, -step), range(below + step, MAX_PAIRS + 1, step))
        for suggestion in _find_first(
            design, (changes | {"pairs": count} for count in counts), _find_stream_problem
        )
    ]
    return sorted(suggestions, key=lambda suggestion: abs(suggestion["pairs"] - design.pairs))


def _find_first(
    design: ContextDesign,
    candidates: Iterable[Changes],
    find_problem: Callable[[ContextDesign], str | None],
) -> list[Changes]:
    """Return the first of `candidates` that is feasible, as a list of one or none."""
    for changes in candidates:
        if not find_problem(design.model_copy(update=changes)):
            return [changes]
    return []


def _format_suggestions(suggestions: list[Changes]) -> str:
    options = (
        ", ".join(f"{name} = {_format_value(value)}" for name, value in changes.items())
        for changes in suggestions
    )
    return f"The nearest possible values: {'; or '.join(options)}."


def _format_value(value: object) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    return str(list(value) if isinstance(value, tuple) else value)
