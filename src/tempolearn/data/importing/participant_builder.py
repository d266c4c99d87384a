"""Building the tables of each participant from the collected rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.data.imported_writer import ImportedParticipant
from tempolearn.data.importing.assembly import assemble_table
from tempolearn.data.importing.collector import SourceCollector
from tempolearn.data.importing.plan import (
    SESSION,
    TablePlan,
)
from tempolearn.data.importing.report import format_names
from tempolearn.data.importing.source_files import (
    get_natural_key,
)
from tempolearn.data.importing.timing_checks import check_response_times, list_timing_notes
from tempolearn.data.importing.value_checks import ValueInventory
from tempolearn.progress import track_progress


@dataclass(frozen=True)
class ParticipantBuilder:
    """Builds one participant's tables at a time, and collects notes about them."""

    collector: SourceCollector
    plans: Mapping[str, TablePlan]
    session_numbers: Mapping[str | None, int]
    ids_by_note: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    @cached_property
    def inventories(self) -> dict[str, ValueInventory]:
        return {name: ValueInventory(plan) for name, plan in self.plans.items()}

    def list_notes(self) -> Iterator[str]:
        """Yield what to check in the tables that were built."""
        for note, participant_ids in self.ids_by_note.items():
            yield note.format(format_names(list(participant_ids)))
        for inventory in self.inventories.values():
            yield from inventory.list_notes()

    def build_participants(self) -> Iterator[ImportedParticipant]:
        participant_ids = sorted(self.collector.row_groups, key=get_natural_key)
        for participant_id in track_progress(participant_ids, "Writing"):
            tables = {name: self._build_table(participant_id, name) for name in self.plans}
            tables = {name: rows for name, rows in tables.items() if len(rows)}
            for name in (name for name in self.plans if name not in tables):
                self.ids_by_note[f"There are no {name} rows for {{}}."][participant_id] = None
            yield ImportedParticipant(participant_id, tables, self.collector.cells[participant_id])

    def find_maxima(self, table_name: str, column_names: Sequence[str]) -> dict[str, int]:
        """Return the largest value in the study of each of `column_names` that has any."""
        maxima = pd.DataFrame(
            self._build_table(participant_id, table_name).reindex(columns=column_names).max()
            for participant_id in self.collector.row_groups
        )
        return {str(name): int(value) for name, value in maxima.max().dropna().items()}

    def _build_table(self, participant_id: str, table_name: str) -> pd.DataFrame:
        plan, frames = self.plans[table_name], []
        groups = [
            g for g in self.collector.row_groups[participant_id] if g.table_name == table_name
        ]
        groups.sort(key=lambda group: self.session_numbers[group.session])
        for number, items in groupby(groups, lambda group: self.session_numbers[group.session]):
            session_groups = list(items)
            parts = [(g.account.name, self.collector.load_arrays(g)) for g in session_groups]
            for file_name, file_parts in groupby(parts, lambda part: part[0]):
                largest = max((arrays for _, arrays in file_parts), key=_count_rows)
                check_response_times(plan, largest, f"{file_name}, {participant_id}")
            columns = assemble_table(plan, parts, participant_id)
            self.inventories[table_name].add_rows(columns)
            notes = list_timing_notes(plan, columns)
            if len({g.account.name for g in session_groups if not g.has_run_label}) > 1:
                notes.append(
                    f"Several {table_name} files were joined, in the order above, for {{}}. If one "
                    "is a false start, list it in exclude_files."
                )
            for note in notes:
                self.ids_by_note[note][participant_id] = None
            if None not in self.session_numbers:
                columns[SESSION] = np.full(_count_rows(columns), number)
            frames.append(pd.DataFrame(columns, copy=False))
        return frames[0] if len(frames) == 1 else pd.concat(frames or [pd.DataFrame()])


def _count_rows(arrays: Mapping[str, Any]) -> int:
    return len(next(iter(arrays.values())))
