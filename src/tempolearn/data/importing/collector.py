"""Reading a source's files, and grouping their rows by participant in a temporary file."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tempolearn.data.importing.conversion import Arrays, convert_rows, select_rows
from tempolearn.data.importing.ids import IdRegistry, get_id_key
from tempolearn.data.importing.plan import PARTICIPANT_ID, SESSION, SOURCE_RUN, TablePlan
from tempolearn.data.importing.report import FileAccount
from tempolearn.data.importing.source_files import SourceFile
from tempolearn.data.importing.source_reader import SourceSheet, open_sheets
from tempolearn.data.tabular.sheets import Sheet
from tempolearn.errors import UserError
from tempolearn.progress import track_progress
from tempolearn.schema import RUN

# An export of simulated data has this column in every table.
SOURCE_COLUMN = "source"
SIMULATED_SOURCES = {"synthetic", "model"}


@dataclass(frozen=True)
class RowGroup:
    """Rows of one participant, session and table, from one chunk of one file."""

    table_name: str
    session: str | None
    account: FileAccount
    has_run_label: bool
    offset: int
    """The position of the pickled arrays in the temporary file."""


@dataclass
class SourceCollector:
    """Reads sources so that memory holds only one chunk of rows at a time.

    Attributes
    ----------
    spool
        An empty temporary file.
    cells
        By participant ID, the values for `participants.csv`.
    unmatched_ids
        The IDs under `[participants]` that have no trials.
    """

    spool: IO[bytes]
    ids: IdRegistry
    accounts: list[FileAccount] = field(default_factory=list)
    row_groups: dict[str, list[RowGroup]] = field(default_factory=lambda: defaultdict(list))
    cells: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    unmatched_ids: dict[str, None] = field(default_factory=dict)
    _file_names_by_digest: dict[tuple[object, ...], str] = field(default_factory=dict)

    def read_files(self, plan: TablePlan, files: Sequence[SourceFile]) -> None:
        """Read `files`. Raise `UserError` for an invalid cell, or if they have no row to import."""
        headers = list(dict.fromkeys([*plan.mapping.columns.values(), *plan.filter_headers]))
        accounts, closest_problem = [], (len(headers) + 1, "")
        for file in track_progress(files, f"Reading {plan.table.name}"):
            for source in open_sheets(file, headers, plan.mapping.worksheet):
                accounts.append(account := FileAccount(source.file.name, plan.table.name))
                indices = {h: k for h in headers if (k := source.find_column(h)) is not None}
                if not (missing_headers := [h for h in headers if h not in indices]):
                    self._read_sheet(source, plan, indices, account)
                elif not any(source.header.names):
                    account.skip_reason = "it is empty"
                else:
                    problem = "\n".join(map(source.describe_missing_column, missing_headers))
                    if _has_trials(plan, missing_headers):
                        raise UserError(
                            f"{problem}\nIf the file has no {plan.table.name} data, list it in "
                            f"exclude_files under [{plan.section}]."
                        )
                    account.skip_reason = f"it has no column '{missing_headers[-1]}'"
                    if len(missing_headers) < closest_problem[0]:
                        closest_problem = (len(missing_headers), problem)
        self.accounts += accounts
        if not any(account.row_count for account in accounts):
            read_accounts = [account for account in accounts if account.skipped_rows]
            raise UserError(
                (not read_accounts and closest_problem[1])
                or f"[{plan.section}] gives no rows. {(read_accounts or accounts)[0]}."
            )

    def load_arrays(self, group: RowGroup) -> Arrays:
        self.spool.seek(group.offset)
        return pickle.load(self.spool)

    def _read_sheet(
        self, source: SourceSheet, plan: TablePlan, indices: dict[str, int], account: FileAccount
    ) -> None:
        entities = dict(source.file.entities)
        if plan.has_own_runs:
            entities.pop(RUN.name, None)
        name_values = {**entities, **source.file.placeholders}
        if PARTICIPANT_ID not in name_values | plan.mapping.columns:
            raise UserError(
                f"{account.name} has no sub- in its name, so [{plan.section}.columns] needs "
                'participant_id = "HEADER". If only the name has the ID, mark its position: '
                'files = "{participant_id}_*.csv".'
            )
        if SOURCE_COLUMN in source.header.names:
            indices = {SOURCE_COLUMN: source.header.names.index(SOURCE_COLUMN)} | indices
        for all_rows in source.read_chunks(indices):
            chunk = select_rows(all_rows, source, plan, account.skipped_rows)
            if not len(chunk.rows):
                continue
            arrays = convert_rows(chunk, plan, name_values)
            marks = (
                chunk.cells[SOURCE_COLUMN].unique().to_pylist() if SOURCE_COLUMN in indices else []
            )
            for typed_id, session, rows in _split_rows(chunk, arrays):
                # A numeric column has lost the leading zeros that the file name has.
                named_id = name_values.get(PARTICIPANT_ID, "")
                typed_id = (
                    named_id if get_id_key(named_id) == get_id_key(typed_id) != "" else typed_id
                )
                if participant_id := self._add_rows(plan, account, typed_id, session, rows):
                    for mark in SIMULATED_SOURCES.intersection(marks):
                        self.cells[participant_id][SOURCE_COLUMN] = mark

    def _add_rows(
        self,
        plan: TablePlan,
        account: FileAccount,
        typed_id: str,
        session: str | None,
        rows: Arrays,
    ) -> str | None:
        """Store one participant's `rows`, and return the ID unless they are skipped."""
        table_name, row_count = plan.table.name, len(rows.pop(PARTICIPANT_ID))
        if plan.table.columns:
            participant_id = self.ids.register_id(typed_id, table_name, account.name)
        elif not (participant_id := self.ids.find_id(typed_id) or ""):
            self.unmatched_ids[typed_id] = None
            account.skipped_rows["of participants without trials"] += row_count
            return None
        for name in [name for name in rows if name in plan.participant_columns]:
            self._set_cell(participant_id, name, rows.pop(name), account.name)
        if plan.table.columns:
            content = pickle.dumps(rows)
            key = (participant_id, table_name, session, hashlib.sha256(content).digest())
            if (
                original := self._file_names_by_digest.setdefault(key, account.name)
            ) != account.name:
                account.skipped_rows[f"duplicating {original}"] += row_count
                return None
            offset = self.spool.seek(0, 2)
            self.spool.write(content)
            group = RowGroup(table_name, session, account, SOURCE_RUN in rows, offset)
            self.row_groups[participant_id].append(group)
        account.row_count += row_count
        account.participant_ids.add(participant_id)
        return participant_id

    def _set_cell(self, participant_id: str, name: str, values: NDArray[Any], origin: str) -> None:
        cells = self.cells[participant_id]
        for value in pd.unique(values[pd.notna(values)]).tolist():
            if str(cells.setdefault(name, value)).lower() != str(value).lower():
                raise UserError(
                    f"{origin}: {participant_id} has both '{cells[name]}' and '{value}' as {name}, "
                    "which must have one value per participant. A condition that changes from "
                    "trial to trial belongs in a column of the table, such as trial_type."
                )


def _has_trials(plan: TablePlan, missing_headers: Sequence[str]) -> bool:
    """Return whether a file that lacks `missing_headers` may still hold rows to import."""
    mapping = plan.mapping
    names = plan.trial_columns or plan.participant_columns
    data_headers = {header for name, header in mapping.columns.items() if name in names}
    has_required_columns = set(mapping.required_columns).isdisjoint(missing_headers)
    return has_required_columns and not data_headers.issubset(missing_headers)


def _split_rows(chunk: Sheet, arrays: Arrays) -> Iterator[tuple[str, str | None, Arrays]]:
    """Yield the typed ID, the session label and the rows of each participant and session."""
    id_codes, typed_ids = _encode_labels(chunk, arrays, PARTICIPANT_ID)
    session_codes, sessions = np.zeros_like(id_codes), [None]
    if SESSION in arrays:
        session_codes, sessions = _encode_labels(chunk, arrays, SESSION)
        del arrays[SESSION]
    codes = id_codes * len(sessions) + session_codes
    order = np.argsort(codes, kind="stable")
    for indices in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        rows = {name: values[indices] for name, values in arrays.items()}
        yield typed_ids[id_codes[indices[0]]], sessions[session_codes[indices[0]]], rows


def _encode_labels(
    chunk: Sheet, arrays: Mapping[str, NDArray[Any]], name: str
) -> tuple[NDArray[np.intp], list[Any]]:
    """Return codes and labels. Empty cells are accepted where the column has only one label."""
    codes, labels = pd.factorize(arrays[name])
    if len(labels) != 1 and (codes < 0).any():
        raise UserError(
            f"{chunk.path}, row {chunk.rows[codes.argmin()]}: {name} is empty. Fill it in, or list "
            "its header in required_columns to skip such rows."
        )
    return codes.clip(0), list(labels)
