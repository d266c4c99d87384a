"""Converting a chunk of a source's rows to typed arrays under the study's column names."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tempolearn.cell_text import OTHER_MISSING
from tempolearn.data.importing import cells as cell_values
from tempolearn.data.importing.mapping import UNITS_PER_SECOND
from tempolearn.data.importing.plan import EXPECTED_RESPONSE, SOURCE_RUN, TablePlan
from tempolearn.data.importing.source_reader import SourceSheet
from tempolearn.data.tabular.sheets import Sheet
from tempolearn.errors import UserError
from tempolearn.schema import RUN, Column

Arrays = dict[str, NDArray[Any]]
# PsychoPy writes None where no key was pressed.
MISSING_RESPONSES = (*cell_values.MISSING_LABELS, "None")


def select_rows(
    chunk: Sheet, source: SourceSheet, plan: TablePlan, skipped_rows: Counter[str]
) -> Sheet:
    """Return the rows of `chunk` that are trials, and count the others in `skipped_rows`."""
    mapping, cells = plan.mapping, chunk.cells

    def find_cells(header: str, values: tuple[str, ...]) -> NDArray[np.bool_]:
        return pc.is_in(cells[header], pa.array(values)).to_numpy()

    def match_values(header: str, values: tuple[str, ...]) -> NDArray[np.bool_]:
        return cell_values.match_cells(cells[header].combine_chunks(), values)

    headers = list(mapping.columns.values())
    trial_headers = [h for name, h in mapping.columns.items() if name in plan.trial_columns]
    masks = {
        f"without {header}": find_cells(header, cell_values.MISSING_LABELS)
        for header in mapping.required_columns
    }
    masks["empty"] = np.all([find_cells(h, ("",)) for h in trial_headers or headers], axis=0)
    masks["a repeated header"] = np.all(
        [find_cells(h, (source.header.names[source.find_column(h) or 0],)) for h in headers], axis=0
    )
    for header, values in mapping.include_rows.items():
        masks[f"with another {header}"] = ~match_values(header, values)
    for header, values in mapping.exclude_rows.items():
        masks[f"with an excluded {header}"] = match_values(header, values)
    if plan.stream and (name := plan.stream.stimulus) in mapping.columns:
        stimuli = _get_cells(chunk, name, plan, {})
        is_missing = pc.is_in(stimuli, pa.array(cell_values.MISSING_LABELS))
        masks[f"without {name}"] = is_missing.to_numpy(zero_copy_only=False)
        _check_ambiguous_stimuli(chunk, stimuli, plan, list(masks.values())[:-1])
    is_trial = np.ones(len(cells), dtype=bool)
    for reason, mask in masks.items():
        if count := int((mask & is_trial).sum()):
            skipped_rows[reason] += count
            is_trial &= ~mask
    if is_trial.all():
        return chunk
    return replace(chunk, cells=cells.filter(is_trial), rows=chunk.rows[is_trial])


def convert_rows(chunk: Sheet, plan: TablePlan, name_values: Mapping[str, str]) -> Arrays:
    """Return an array for each mapped column, and for each of the file name's `name_values`."""
    stream, arrays = plan.stream, {}
    for name in dict.fromkeys([*plan.mapping.columns, *name_values]):
        cells = _get_cells(chunk, name, plan, name_values)
        column = plan.trial_columns.get(name) or plan.participant_columns.get(name)
        if name == RUN.name and not plan.has_own_runs:
            arrays[SOURCE_RUN] = cell_values.parse_labels(cells)
        elif column is None or name == plan.segment_name:
            arrays[name] = cell_values.parse_labels(cells)
        elif column.is_label:
            is_response = stream and name == stream.response
            missing_labels = MISSING_RESPONSES if is_response else cell_values.MISSING_LABELS
            arrays[name] = cell_values.parse_labels(cells, missing_labels)
        else:
            arrays[name] = _convert_column(chunk, cells, column, plan)
    if stream and stream.correct and stream.response and EXPECTED_RESPONSE in arrays:
        expected = arrays.pop(EXPECTED_RESPONSE)
        responses = _get_cells(chunk, stream.response, plan, name_values)
        actual = cell_values.parse_labels(responses, MISSING_RESPONSES)
        is_equal = [str(a).lower() == str(b).lower() for a, b in zip(actual, expected, strict=True)]
        is_scored = pd.notna(actual) & pd.notna(expected)
        arrays.setdefault(stream.correct, np.where(is_scored, is_equal, np.nan))
    return arrays


def _get_cells(
    chunk: Sheet, name: str, plan: TablePlan, name_values: Mapping[str, str]
) -> pa.Array:
    mapping = plan.mapping
    if name in mapping.columns:
        cells = chunk.cells[mapping.columns[name]].combine_chunks()
    else:
        cells = pa.repeat(name_values[name], len(chunk.rows))
    if name in (plan.response_time_name, plan.stream.response if plan.stream else None):
        cells = cell_values.take_first_items(cells)
    return cell_values.recode_cells(
        cells, mapping.missing_values.get(name, ()), mapping.values.get(name, {})
    )


def _convert_column(chunk: Sheet, cells: pa.Array, column: Column, plan: TablePlan) -> NDArray[Any]:
    mapping, name = plan.mapping, column.name
    remedy = (
        f"To replace a value, add values.{name} = {{ OLD = NEW }} under [{plan.section}]; if it "
        f"means no value, add missing_values.{name} = [VALUE]."
    )
    (low, high), offset, scale = column.bounds, int(name in mapping.zero_based), 1
    if column.units == "s":
        is_response_time = name == plan.response_time_name or low == 0
        scale = UNITS_PER_SECOND[
            mapping.response_time_unit if is_response_time else mapping.time_unit
        ]
        if scale > 1:
            cell_values.check_thousands_separators(chunk, cells, name)
    elif plan.table.key[:1] == (name,) == ("trial",):
        low = offset  # The assembly renumbers trials that start at 0.
    elif column.kind == "integer" and low == 1 and not offset:
        remedy += f' If the source counts from 0, add zero_based = ["{name}"].'
    bounds = (low * scale - offset, high * scale - offset)
    is_nullable = column.nullable or name not in plan.table.key
    column = replace(column, bounds=bounds, nullable=is_nullable)
    values = cell_values.parse_values(chunk, cells, column, remedy)
    return values if values.dtype == object else (values + offset) / scale


def _check_ambiguous_stimuli(
    chunk: Sheet, stimuli: pa.Array, plan: TablePlan, skipped_masks: list[NDArray[np.bool_]]
) -> None:
    """Raise `UserError` for a stimulus such as the syllable NA in a row with a response time."""
    if not plan.stream or plan.response_time_name not in plan.mapping.columns:
        return
    is_ambiguous = pc.is_in(stimuli, pa.array(OTHER_MISSING[:1])).to_numpy(zero_copy_only=False)
    if is_ambiguous.any():
        times = _get_cells(chunk, plan.response_time_name, plan, {})
        is_ambiguous = is_ambiguous & cell_values.match_cells(times, [">0"])
        if len(rows := chunk.rows[is_ambiguous & ~np.any(skipped_masks, axis=0)]):
            name = plan.stream.stimulus
            raise UserError(
                f"{chunk.path}, row {rows[0]}: {name} is 'NA', which may be a label or no value. "
                f'Under [{plan.section}], add values.{name} = {{ NA = "NA" }} to keep it, or '
                f'missing_values.{name} = ["NA"] to skip such rows.'
            )
