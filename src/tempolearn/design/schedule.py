"""The schedule of one participant, and the functions that paradigms build schedules with."""

import json
import zlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydantic_core
from numpy.typing import NDArray

from tempolearn.design.study_settings import MAX_PARTICIPANTS

Columns = dict[str, NDArray[Any]]
Factors = dict[str, str | int]
"""A slot's level of each between-participant factor. `condition` names the cell."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """A slot's between-participant factors and its trials.

    Attributes
    ----------
    slot
        The slot, counted from 1.
    factors
        The level of each between-participant factor.
    tables
        By name, a dictionary of equally long arrays, which `pandas.DataFrame` accepts.
    """

    slot: int
    factors: Factors
    tables: dict[str, Columns]

    def list_rows(self, table: str) -> list[dict[str, Any]]:
        """Return the rows of a table as plain Python values.

        Parameters
        ----------
        table
            A key of `tables`.

        Returns
        -------
        list of dict
            Each trial's cells, by column name.
        """
        columns = self.tables[table]
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in values]

    def to_json(self) -> str:
        """Return the schedule as compact ASCII JSON.

        Returns
        -------
        str
            One line, with the keys `slot`, `factors` and `tables`.
        """
        tables = {
            name: _join_json_members({key: _dump_column(v) for key, v in columns.items()})
            for name, columns in self.tables.items()
        }
        members = {"slot": _dump_json(self.slot), "factors": _dump_json(self.factors)}
        return _join_json_members(members | {"tables": _join_json_members(tables)}) + "\n"

    @classmethod
    def from_json(cls, text: str, column_names: Container[str] | None = None) -> "Schedule":
        """Parse the result of `to_json`.

        Parameters
        ----------
        text
            The JSON text.
        column_names
            The columns to keep in each table. By default all are kept.

        Returns
        -------
        Schedule

        Raises
        ------
        ValueError
            If `text` is not JSON, or the columns of a table differ in length.
        """
        saved, tables = pydantic_core.from_json(text), {}
        for name, table in saved["tables"].items():
            if len(set(map(len, table.values()))) > 1:
                raise ValueError(f"the columns of {name} differ in length")
            tables[name] = {
                column: np.array(values)
                for column, values in table.items()
                if column_names is None or column in column_names
            }
        return cls(saved["slot"], saved["factors"], tables)


_dump_json = json.JSONEncoder(default=np.ndarray.tolist, separators=(",", ":")).encode


def _join_json_members(members: Mapping[str, str]) -> str:
    return "{" + ",".join(f"{_dump_json(key)}:{text}" for key, text in members.items()) + "}"


def _dump_column(values: NDArray[Any]) -> str:
    """Return `_dump_json(values)`. pydantic is faster, and differs in floats and non-ASCII text."""
    if (array := np.asarray(values)).dtype.kind in "iuU":
        text = pydantic_core.to_json(array.tolist()).decode()
        if text.isascii() and "\x7f" not in text:
            return text
    return _dump_json(values)


class AuditError(Exception):
    """A schedule violates a rule of its design."""


def require_rules(rules: Mapping[str, Any]) -> None:
    """Check a schedule's rules.

    Parameters
    ----------
    rules
        By the rule's description, a boolean or an array of booleans.

    Raises
    ------
    AuditError
        If any value is false. The message lists those rules.
    """
    if violated := [rule for rule, is_satisfied in rules.items() if not np.all(is_satisfied)]:
        raise AuditError("The schedule breaks these rules: " + "; ".join(violated))


def create_rng(seed: int, slot: int, purpose: str) -> np.random.Generator:
    """Return an independent random generator for one part of a schedule.

    Parameters
    ----------
    seed
        The study's seed.
    slot
        The participant's slot.
    purpose
        A name for the part, so that a change to one task leaves the other tasks' draws unchanged.

    Returns
    -------
    numpy.random.Generator
    """
    return np.random.default_rng([seed, slot, zlib.crc32(purpose.encode())])


def get_planned_slot(slot: int) -> int:
    """Return the slot that `slot` replaces: 10007 and 20007 replace slot 7, with new sequences."""
    return (slot - 1) % MAX_PARTICIPANTS + 1


def build_trial_columns(rows: list[dict[str, Any]]) -> Columns:
    """Convert rows to a schedule table.

    Parameters
    ----------
    rows
        A dictionary per trial. All have the same keys.

    Returns
    -------
    Columns
        The column `trial`, counted from 1, and an array for each key.
    """
    columns = {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
    return {"trial": np.arange(1, len(rows) + 1)} | columns


def draw_evenly(
    groups: list[list[dict[str, Any]]], trial_count: int, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Return `trial_count` trials, drawn as evenly as possible from `groups`, in their order."""
    ranks = np.concatenate([rng.permutation(len(group)) for group in groups])
    trials = [trial for group in groups for trial in group]
    return [trials[index] for index in np.sort(np.argsort(ranks, kind="stable")[:trial_count])]


def balance_sides_and_shuffle(
    trials: list[dict[str, Any]], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Alternate the target's side over sorted `trials`, which balances each level, and shuffle."""
    start = int(rng.integers(2))
    return [
        trials[index] | {"target_side": ("left", "right")[(start + index) % 2]}
        for index in rng.permutation(len(trials))
    ]


def are_counts_balanced(counts: Iterable[int | np.integer]) -> bool:
    """Return whether `counts` differ by at most 1."""
    values = list(counts)
    return not values or max(values) - min(values) <= 1


def are_sides_balanced(sides: NDArray[Any]) -> bool:
    return are_counts_balanced([np.sum(sides == "left"), np.sum(sides == "right")])
