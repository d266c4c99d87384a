"""Checking a mapping's column names against the paradigm's declarations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tempolearn.data.imported import make_columns_nullable
from tempolearn.data.importing.mapping import SourceMapping, TableMapping
from tempolearn.data.importing.source_files import compile_pattern
from tempolearn.data.participants_file import build_participants_table
from tempolearn.data.tables import get_participants_table
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import Paradigm, StreamColumns
from tempolearn.schema import RUN, Column, Table

PARTICIPANT_ID = "participant_id"
SESSION = "session"
EXPECTED_RESPONSE = "expected_response"
# The key of the source's runs among a table's arrays. A paradigm may have its own column `run`.
SOURCE_RUN = "source run"


@dataclass(frozen=True)
class TablePlan:
    """How one section of a mapping is read.

    Attributes
    ----------
    section
        Its name in the mapping file, for messages.
    table
        The trial table, with nullable columns. For `[participants]` it has no columns.
    participant_columns
        The columns of `participants.csv` that the section can name.
    stream
        The paradigm's `stream_columns`, if they are in `table`.
    """

    section: str
    mapping: TableMapping
    table: Table
    participant_columns: Mapping[str, Column]
    stream: StreamColumns | None = None

    @property
    def trial_columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.table.columns}

    @property
    def has_own_runs(self) -> bool:
        """Whether the table's column `run` means something other than the source's runs."""
        return self.trial_columns.get(RUN.name, RUN) != RUN

    @property
    def segment_name(self) -> str | None:
        """The column that numbers the uninterrupted parts of the stream, unless it is a key."""
        name = self.stream.segment if self.stream else None
        is_count = name and name not in self.table.key and self.table[name].kind == "integer"
        return name if is_count else None

    @property
    def response_time_name(self) -> str:
        return self.stream.response_time if self.stream else "response_time"

    @property
    def mapped_names(self) -> list[str]:
        """The study's columns that come from a source column or from a placeholder."""
        patterns = map(compile_pattern, (*self.mapping.files, self.mapping.worksheet))
        placeholders = [name for pattern in patterns for name in pattern.groupindex]
        return list(dict.fromkeys([*self.mapping.columns, *placeholders]))

    @property
    def filter_headers(self) -> list[str]:
        """The source columns that select rows."""
        mapping = self.mapping
        return [*mapping.required_columns, *mapping.include_rows, *mapping.exclude_rows]


def plan_table(paradigm: Paradigm[Any], name: str, mapping: TableMapping) -> TablePlan:
    """Return the plan of `[tables.NAME]`. Raise `UserError` for an unknown or missing name."""
    if name not in (tables := paradigm.tables):
        raise UserError(
            f"The paradigm '{paradigm.name}' has no table '{name}'. "
            + format_suggestion(name, tables)
        )
    table, stream = make_columns_nullable(tables[name]), paradigm.stream_columns
    trial_names = [column.name for column in table.columns]
    participant_columns = {
        column.name: column
        for column in get_participants_table(paradigm.name).columns
        if column.name not in (PARTICIPANT_ID, *trial_names)
    }
    stream = stream if stream and stream.table == name else None
    plan = TablePlan(f"tables.{name}", mapping, table, participant_columns, stream)
    can_score = stream and stream.response and stream.correct
    known_names = [PARTICIPANT_ID, SESSION, RUN.name, *trial_names, *participant_columns]
    _check_names(plan, [*known_names, *([EXPECTED_RESPONSE] if can_score else [])])
    required_names = [n for n in table.key if n != "trial" and not tables[name][n].optional]
    required_names += [stream.stimulus] if stream else []
    if stream and stream.response and EXPECTED_RESPONSE in plan.mapped_names:
        required_names.append(stream.response)
    if stream and paradigm.is_import_only:
        required_names.append(stream.response_time)
    for required_name in required_names:
        if required_name not in plan.mapped_names:
            raise UserError(
                f'[{plan.section}.columns] needs {required_name} = "HEADER", where HEADER is the '
                f"source column for: {table[required_name].description}"
            )
    if set(mapping.columns).isdisjoint(trial_names):
        raise UserError(f"[{plan.section}.columns] needs one of: {', '.join(trial_names)}.")
    return plan


def plan_participants(
    paradigm: Paradigm[Any], mapping: SourceMapping, first_table: TableMapping
) -> TablePlan:
    """Return the plan of `[participants]`, which by default reads the rows of `first_table`."""
    values = mapping.model_dump()
    if not mapping.files:
        inherited = {"files", "exclude_files", "worksheet", "required_columns"}
        values |= first_table.model_dump(include={*inherited, "include_rows", "exclude_rows"})
        if PARTICIPANT_ID in first_table.columns:
            values["columns"].setdefault(PARTICIPANT_ID, first_table.columns[PARTICIPANT_ID])
    plan = TablePlan("participants", TableMapping(**values), Table("participants", "", (), ()), {})
    names = [name for name in plan.mapped_names if name not in (PARTICIPANT_ID, SESSION, RUN.name)]
    declared = build_participants_table(paradigm.name, names)
    plan = replace(plan, participant_columns={name: declared[name] for name in names})
    _check_names(plan, [PARTICIPANT_ID, *plan.mapped_names])
    return plan


def _check_names(plan: TablePlan, known_names: list[str]) -> None:
    mapping = plan.mapping
    for name in plan.mapped_names:
        if name not in known_names:
            header = mapping.columns.get(name, "").lower()
            advice = (
                f'The study\'s name comes first: {header} = "{name}".'
                if header in known_names and header not in mapping.columns
                else format_suggestion(name, dict.fromkeys(known_names))
            )
            raise UserError(f"[{plan.section}]: the study has no column '{name}'. {advice}")
    names_by_header = {header.lower(): name for name, header in mapping.columns.items()}
    for key in ("missing_values", "values", "zero_based"):
        for name in getattr(mapping, key):
            if name not in (*plan.mapped_names, PARTICIPANT_ID, SESSION):
                closest = names_by_header.get(name.lower(), name)
                raise UserError(
                    f"[{plan.section}]: {key} names '{name}', which is not among the names under "
                    f"[{plan.section}.columns]. {format_suggestion(closest, plan.mapped_names)}"
                )
