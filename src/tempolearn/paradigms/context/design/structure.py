"""Which second object follows each first object in each context, and the trials that test it."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

CONTEXT_LABELS = ("A", "B", "C", "D", "E", "F")
TRIAL_TYPES = ("independent", "direct", "indirect")
MAX_INDEPENDENT_LURES = 3


class ChoiceItem(NamedTuple):
    """A 2AFC trial, as indices of a `PairStructure`."""

    trial_type: str
    context: int
    pair: int
    lure: int


@dataclass(frozen=True)
class PairStructure:
    """The pairs of a design, before objects are assigned.

    Contexts, pairs and second objects are indices from 0. The shared pairs come first, then the
    swapped ones, then the context-specific ones.
    """

    contexts: int
    shared: int
    swapped: int
    specific: int

    @property
    def pair_count(self) -> int:
        """The number of pairs in each context."""
        return self.shared + self.swapped + self.specific

    @property
    def second_count(self) -> int:
        """The number of objects that come second in a pair."""
        return self.shared + self.swapped + self.contexts * self.specific

    @cached_property
    def seconds(self) -> tuple[tuple[int, ...], ...]:
        """The second object of each pair, by context and pair."""
        return _list_seconds(self)

    @property
    def dependent_pair_count(self) -> int:
        """The number of distinct ordered pairs that do not hold in every context."""
        return len({pair for row in self.seconds for pair in enumerate(row)}) - self.shared

    def list_choice_items(self) -> list[ChoiceItem]:
        """Return one full set of 2AFC trials, by context and pair."""
        return [
            ChoiceItem(trial_type, context, pair, lure)
            for context in range(self.contexts)
            for pair in range(self.pair_count)
            for trial_type, lure in self._list_lures(context, pair)
        ]

    def list_lead_in_pairs(self, item: ChoiceItem, hides_lure: bool) -> list[int]:
        """Return the pairs that may precede the cue of `item`."""
        return [
            pair
            for pair, second in enumerate(self.seconds[item.context])
            if pair != item.pair and not (hides_lure and second == item.lure)
        ]

    def determines_target(self, item: ChoiceItem, lead_in: tuple[int, ...]) -> bool:
        """Return whether every context that has the `lead_in` pairs has the target of `item`."""
        seconds = self.seconds
        own = seconds[item.context]
        return all(
            row[item.pair] == own[item.pair] or any(row[pair] != own[pair] for pair in lead_in)
            for row in seconds
        )

    def _list_lures(self, context: int, pair: int) -> list[tuple[str, int]]:
        seconds = self.seconds
        own, others = seconds[context], seconds[context + 1 :] + seconds[:context]
        if pair < self.shared:
            dependent = own[self.shared :]
            lures = dependent[: self.swapped or None][:MAX_INDEPENDENT_LURES]
            return [("independent", lure) for lure in lures]
        partners = dict.fromkeys(row[pair] for row in (own, *others))
        direct = list(partners)[1:]
        every_second = dict.fromkeys(second for row in (own, *others) for second in row)
        indirect = [second for second in every_second if second not in partners]
        if self == TEN_OBJECT_STRUCTURE:
            # One lure repeats, to keep 54 trials. Two steps along the 4-cycle differs for each cue.
            indirect.append(others[0][own.index(others[0][pair])])
        if len(direct) == 1:
            direct *= 2
        return [("direct", lure) for lure in direct] + [("indirect", lure) for lure in indirect]


PAPER_STRUCTURE = PairStructure(contexts=2, shared=1, swapped=3, specific=1)
TEN_OBJECT_STRUCTURE = PairStructure(contexts=2, shared=1, swapped=4, specific=0)


@cache
def _list_seconds(structure: PairStructure) -> tuple[tuple[int, ...], ...]:
    """Rotate the swapped objects by one pair per context, and reverse them after a full turn."""
    shared, swapped, specific = structure.shared, structure.swapped, structure.specific
    rows = []
    for context in range(structure.contexts):
        turns, shift = divmod(context, swapped or 1)
        order = list(range(shared, shared + swapped))[:: -1 if turns % 2 else 1]
        start = shared + swapped + context * specific
        rows.append(
            (*range(shared), *order[shift:], *order[:shift], *range(start, start + specific))
        )
    return tuple(rows)


@cache
def has_lead_ins(structure: PairStructure, pair_count: int, hides_lure: bool) -> bool:
    """Return whether each 2AFC trial has a lead-in of `pair_count` that determines its target."""
    for item in structure.list_choice_items():
        allowed = structure.list_lead_in_pairs(item, hides_lure)
        # The last pairs distinguish contexts best, so a suitable combination comes early.
        lead_ins = combinations(reversed(allowed), pair_count)
        if not (
            structure.determines_target(item, tuple(allowed))
            and any(structure.determines_target(item, lead_in) for lead_in in lead_ins)
        ):
            return False
    return True
