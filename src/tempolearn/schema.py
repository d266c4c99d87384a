"""Declaring the tables that a paradigm writes. This module is public API for plugin authors.

A column is declared once. The writer, the reader and its checks, the BIDS sidecars, the privacy
rules of `export` and the data dictionary all derive from that declaration::

    TRIALS = Table(
        "trials",
        "A row per stimulus.",
        (
            *declare_onset_and_duration("The stimulus onset", "Until the response."),
            declare_count("trial", "The trial number."),
            declare_response_time("From the stimulus onset."),
            declare_flag("correct", "The correct key was pressed."),
            SITTING,
            RESUMED,
            SPOILED,
        ),
    )

The session fills in `SITTING`, `RESUMED` and `SPOILED` if a table has them. Networks fill in
`SURPRISAL`, `CHOICE_PROBABILITY` and `DRAW`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product, repeat
from typing import Any, Literal, get_args

import pandas as pd

from tempolearn.cell_text import MISSING, escape_cell_text
from tempolearn.errors import UserError

ColumnKind = Literal["integer", "number", "flag", "level", "text"]
PUBLIC = "public"
# A spreadsheet saves such a cell unchanged.
INTEGER_LABEL = re.compile(r"0|-?[1-9][0-9]{0,8}")
# The values of `Column.private` other than `PUBLIC`, and of `include` in `export_bids`.
PRIVACY_CHOICES = {
    "answers": "typed answers",
    "questionnaires": "the choice, scale and number items of questionnaires",
    "notes": "notes and typed reasons for exclusion",
    "initials": "the assistants' initials",
    "stations": "station names",
    "dates": "dates and times of day",
    "added_columns": "columns that the lab added to its table of participants",
    "excluded": "the data of those whom the lab excluded by hand",
    "eye_data": "the eye tracker's original files",
}


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Parameters
    ----------
    name
        The header of the column.
    kind
        `integer`, `number`, `flag` (0 or 1), `level` (one of `levels`) or `text`.
    description
        A sentence for the sidecar and the data dictionary.
    units
        The BIDS unit.
    levels
        The description of each value of a `level` column.
    bounds
        The inclusive minimum and maximum of an `integer` or `number` column.
    nullable
        A cell may be `n/a`. Such integers and flags are read as floats, with NaN.
    optional
        A file may lack the column, which is then read as `default`.
    default
        The value of a missing cell.
    networks_only
        Only networks write the column.
    scheduled_only
        A session writes the column only if its schedule has it.
    private
        The key of `PRIVACY_CHOICES` that releases the column in an export, or `PUBLIC`. By default
        text needs `answers`, a timestamp needs `dates`, and any other column is public.
    is_timestamp
        The column holds calendar dates or times of day.
    public_where
        Another column and a value of it, which select the rows where this column is public.
    is_session_time
        The column holds seconds from the start of the session. Tasks give it in task time.
    presence_flag
        A flag column that is 1 where text was entered, to distinguish a typed `n/a` from none.
    decimals
        The number of decimals with which a number in `s` is stored.
    integer_if_complete
        A nullable integer or flag is read as integers if no cell is missing.
    is_label
        A `text` column names stimuli or conditions, so an integer is stored without an apostrophe.

    Raises
    ------
    UserError
        If `kind` or `private` is unknown, `levels` is empty for a `level` column or has a key that
        cannot be stored, or `bounds` is reversed.
    """

    name: str
    kind: ColumnKind
    description: str
    units: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)
    bounds: tuple[float, float] = (float("-inf"), float("inf"))
    nullable: bool = False
    optional: bool = False
    default: int | None = None
    networks_only: bool = False
    private: str | None = None
    is_timestamp: bool = False
    public_where: tuple[str, str] | None = None
    is_session_time: bool = False
    presence_flag: str | None = None
    decimals: int = 5
    integer_if_complete: bool = False
    is_label: bool = False
    scheduled_only: bool = False

    def __post_init__(self) -> None:
        if self.kind not in get_args(ColumnKind):
            kinds = ", ".join(get_args(ColumnKind))
            raise UserError(
                f"Column {self.name!r}: kind must be one of {kinds}; got {self.kind!r}."
            )
        if self.private not in (None, PUBLIC, *PRIVACY_CHOICES):
            choices = ", ".join([PUBLIC, *PRIVACY_CHOICES])
            raise UserError(
                f"Column {self.name!r}: private must be one of {choices}; got {self.private!r}."
            )
        if self.kind == "level" and not (self.levels and isinstance(self.levels, Mapping)):
            raise UserError(
                f"Column {self.name!r}: levels must map each value to its description; "
                f"got {self.levels!r}."
            )
        for level in self.levels:
            if not isinstance(level, str) or level != level.strip() or level in ("", MISSING):
                raise UserError(
                    f"Column {self.name!r}: each key of levels must be a string without "
                    f"surrounding spaces, other than '' and {MISSING!r}; got {level!r}."
                )
        if self.bounds[0] > self.bounds[1]:
            raise UserError(
                f"Column {self.name!r}: bounds must be (minimum, maximum); got {self.bounds}."
            )

    @property
    def is_always_present(self) -> bool:
        """Whether a table that is read or written without the column gets it, as missing."""
        return not (self.networks_only or self.scheduled_only)

    @property
    def condition_labels(self) -> dict[Any, str]:
        """The label of each possible value, such as `position_2`; empty if they are unbounded."""
        if self.kind == "level":
            return {level: level for level in self.levels}
        minimum, maximum = (0, 1) if self.kind == "flag" else self.bounds
        if self.kind not in ("flag", "integer") or maximum - minimum == float("inf"):
            return {}
        return {value: f"{self.name}_{value}" for value in range(int(minimum), int(maximum) + 1)}

    @property
    def privacy_choice(self) -> str:
        """The key of `PRIVACY_CHOICES` that releases the column, or `PUBLIC`."""
        if self.private:
            return self.private
        if self.is_timestamp:
            return "dates"
        return "answers" if self.kind == "text" else PUBLIC

    def format_cell(self, value: Any) -> str:
        """Return the cell text for a value that may be missing.

        Parameters
        ----------
        value
            A value of the column's `kind`, None or NaN.

        Returns
        -------
        str
            For a missing value, `default` if the column has one, and otherwise `n/a`.
        """
        if value is None or pd.isna(value):
            return MISSING if self.default is None else str(self.default)
        return self.format_value(value)

    def format_value(self, value: Any) -> str:
        """Return the cell text for a value that is not missing.

        Parameters
        ----------
        value
            A value of the column's `kind`.

        Returns
        -------
        str
            A number in seconds has `decimals` decimal places, and another number 9 significant
            digits. Text is stripped and escaped, and empty text is `n/a`.
        """
        if self.kind == "text" and not (self.is_label and INTEGER_LABEL.fullmatch(str(value))):
            return escape_cell_text(str(value).strip() or MISSING)
        return str(value) if self.kind in ("text", "level") else next(self.format_values([value]))

    def format_values(self, values: Iterable[Any]) -> Iterator[str]:
        """Yield `format_value` of each value. Numbers need no Python call per value.

        Parameters
        ----------
        values
            Values of the column's `kind`. They must not be missing.

        Yields
        ------
        str
        """
        if self.kind == "number":
            return map(
                format, values, repeat(f"z.{self.decimals}f" if self.units == "s" else "z.9g")
            )
        if self.kind in ("integer", "flag"):
            return map(str, map(int, values))
        return map(self.format_value, values)


@dataclass(frozen=True)
class Table:
    """The declaration of a table. `table[name]` is the `Column` of that name.

    Parameters
    ----------
    name
        The argument of `Study.table`, and the task label in file names.
    description
        A sentence for the sidecar and the data dictionary.
    columns
        The columns in stored order. A timed table starts with `declare_onset_and_duration`.
    key
        The columns whose values are unique in a file, and by which its rows are ordered. With an
        empty key, rows are ordered by `sitting` and `onset`.
    condition_columns
        The scheduled columns whose combinations are a trial's condition. Each condition has a
        trigger code, and is a `trial_type` of a scanner run. A column must be a `level`, a `flag`,
        or an `integer` with `bounds`.
    contrasts
        By name, the weight of each `trial_type`. A scanner run's sidecar has their efficiency.

    Raises
    ------
    UserError
        If an item of `columns` is not a `Column`, two have the same name, or an item of
        `condition_columns` has no finite set of values.
    """

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ("trial",)
    condition_columns: tuple[str, ...] = ()
    contrasts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names: set[str] = set()
        for index, column in enumerate(self.columns):
            if not isinstance(column, Column):
                raise UserError(
                    f"Table {self.name!r}: columns[{index}] must be a Column; got "
                    f"{type(column).__name__}. Unpack a tuple of columns with *."
                )
            if column.name in names:
                raise UserError(f"Table {self.name!r}: columns has {column.name!r} twice.")
            names.add(column.name)
        for name in self.condition_columns:
            if name not in names or not self[name].condition_labels:
                raise UserError(
                    f"Table {self.name!r}: condition_columns must name level, flag or bounded "
                    f"integer columns; got {name!r}."
                )

    @property
    def later_onset_names(self) -> list[str]:
        """The columns that time a later stimulus of the trial."""
        return [column.name for column in self.columns[1:] if column.is_session_time]

    def list_conditions(self) -> list[tuple[str, ...]]:
        """Return each combination of the labels of `condition_columns`.

        Returns
        -------
        list of tuple
            Each tuple has one label per column.
        """
        return list(product(*(self[n].condition_labels.values() for n in self.condition_columns)))

    def get_condition(self, row: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the condition of a trial.

        Parameters
        ----------
        row
            The trial's cells, by column name.

        Returns
        -------
        tuple of str
            The label for each of `condition_columns`, with `n/a` for a missing or undeclared value.
        """
        return tuple(
            self[name].condition_labels.get(row.get(name), MISSING)
            for name in self.condition_columns
        )

    @property
    def suffix(self) -> str:
        """The BIDS suffix: `events` for a timed table, and otherwise `beh`."""
        return "events" if self.columns[0].name == "onset" else "beh"

    @property
    def file_name(self) -> str:
        """The path in a session's directory, without the participant prefix."""
        return f"beh/task-{self.name}_{self.suffix}.csv"

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]


def declare_count(
    name: str, description: str, maximum: float = float("inf"), **options: Any
) -> Column:
    """Declare an integer column that counts from 1.

    Parameters
    ----------
    name, description, **options
        As for `Column`.
    maximum
        The largest valid value.

    Returns
    -------
    Column
    """
    return Column(name, "integer", description, bounds=(1, maximum), **options)


def declare_level(name: str, description: str, levels: Mapping[str, str], **options: Any) -> Column:
    """Declare a categorical column.

    Parameters
    ----------
    name, description, **options
        As for `Column`.
    levels
        The description of each valid value.

    Returns
    -------
    Column
    """
    return Column(name, "level", description, levels=levels, **options)


def declare_label(name: str, description: str, **options: Any) -> Column:
    """Declare a public categorical column whose values are not known in advance.

    Parameters
    ----------
    name, description, **options
        As for `Column`.

    Returns
    -------
    Column
    """
    return Column(name, "text", description, private=PUBLIC, is_label=True, **options)


def declare_flag(name: str, description: str, **options: Any) -> Column:
    """Declare a column of 0 and 1.

    Parameters
    ----------
    name, description, **options
        As for `Column`.

    Returns
    -------
    Column
    """
    return Column(name, "flag", description, **options)


def declare_seconds(name: str, description: str, **options: Any) -> Column:
    """Declare a nullable column of seconds.

    Parameters
    ----------
    name, description, **options
        As for `Column`.

    Returns
    -------
    Column
    """
    return Column(name, "number", description, units="s", nullable=True, **options)


def declare_response_time(description: str, name: str = "response_time", **options: Any) -> Column:
    """Declare a nullable column of seconds that are not negative.

    Parameters
    ----------
    description, name, **options
        As for `Column`.

    Returns
    -------
    Column
    """
    return declare_seconds(name, description, bounds=(0, float("inf")), **options)


def declare_onset_and_duration(onset: str, duration: str) -> tuple[Column, Column]:
    """Declare the first two columns of a timed table.

    Parameters
    ----------
    onset
        The event that `onset` times, without a full stop, such as `The stimulus onset`.
    duration
        The description of `duration`.

    Returns
    -------
    tuple of Column
        `onset` and `duration`.
    """
    return (
        declare_seconds("onset", f"{onset}, from the start of the session.", is_session_time=True),
        declare_seconds("duration", duration),
    )


# Sets of `Column` options: `declare_flag("hit", "The target was hit.", **OPTIONAL)`.
OPTIONAL: dict[str, Any] = {"optional": True, "nullable": True}
SCHEDULED_ONLY: dict[str, Any] = OPTIONAL | {"scheduled_only": True}
NETWORKS_ONLY: dict[str, Any] = OPTIONAL | {"networks_only": True}

DROPPED_FRAMES = Column(
    "dropped_frames",
    "integer",
    "Screen refreshes missed during the trial.",
    bounds=(0, float("inf")),
    nullable=True,
    optional=True,
)
ONSET_ERROR = declare_seconds("onset_error", "The onset minus its scheduled time.", optional=True)
RUN = declare_count(
    "run", "The run or file of the imported source, in the session.", optional=True, default=1
)
SITTING = declare_count("sitting", "1, and one more after each resume.", optional=True, default=1)
RESUMED = declare_flag(
    "resumed", "The first trial after an interruption.", optional=True, default=0
)
SPOILED = declare_flag(
    "spoiled",
    "An interruption disturbed this trial or separated it from its cue, so scores leave it out.",
    optional=True,
    default=0,
)
SURPRISAL = Column(
    "surprisal",
    "number",
    "A network's surprise at this trial, -ln p.",
    units="nat",
    **NETWORKS_ONLY,
)
CHOICE_PROBABILITY = Column(
    "choice_probability",
    "number",
    "A network's probability of the correct option.",
    **NETWORKS_ONLY,
)
DRAW = declare_count(
    "draw", "Which sample this is, where a network answers several times.", **NETWORKS_ONLY
)
