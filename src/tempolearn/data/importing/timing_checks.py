"""Checks of imported times, which catch a wrong unit, a missing-value code and sorted rows."""

import numpy as np

from tempolearn.data.importing.conversion import Arrays
from tempolearn.data.importing.mapping import UNITS_PER_SECOND
from tempolearn.data.importing.plan import TablePlan
from tempolearn.errors import UserError
from tempolearn.schema import RUN

# Each range spans a factor of at most 1,000, or little more, so that only one unit fits it.
STREAM_LIMITS_S = (0.03, 30.0)
UNSPEEDED_LIMITS_S = (0.1, 300.0)
MAX_ONSET_INTERVAL_S = 100


def check_response_times(plan: TablePlan, columns: Arrays, origin: str) -> None:
    """Raise `UserError`, naming `origin`, if the median response time implies another unit."""
    mapping, name = plan.mapping, plan.response_time_name
    times = columns.get(name, np.empty(0))
    if not len(times := times[times > 0]) or (not plan.stream and len(times) < 10):
        return
    default_limits = STREAM_LIMITS_S if plan.stream else UNSPEEDED_LIMITS_S
    low, high = mapping.median_response_time_limits_s or default_limits
    if low <= (median := float(np.median(times))) <= high:
        return
    typed_median = median * UNITS_PER_SECOND[mapping.response_time_unit]
    units = [
        unit for unit, scale in UNITS_PER_SECOND.items() if low <= typed_median / scale <= high
    ]
    remedy = f'set response_time_unit = "{units[0]}"' if units else f"check the column of {name}"
    raise UserError(
        f"{origin}: the median {name} is {typed_median:g} {mapping.response_time_unit}, which is "
        f"implausible. Under [{plan.section}], {remedy}. If the times are right, widen "
        f"median_response_time_limits_s = [{low:g}, {high:g}]."
    )


def list_timing_notes(plan: TablePlan, columns: Arrays) -> list[str]:
    """Return the anomalies of one session's stream. `{}` is a placeholder for the IDs."""
    if not plan.stream:
        return []
    notes, name, section = [], plan.response_time_name, plan.section
    if name in columns and (columns[name] == 0).any():
        notes.append(
            f"{name} is sometimes exactly 0 for {{}}. If that means no response, add "
            f"missing_values.{name} = [0] under [{section}]."
        )
    if "onset" in columns:
        intervals = np.diff(columns["onset"])
        for segment_name in columns.keys() & {plan.stream.segment or RUN.name, RUN.name}:
            values = columns[segment_name]
            intervals = np.where(values[1:] == values[:-1], intervals, np.nan)
        intervals = intervals[~np.isnan(intervals)]
        if (intervals < 0).any():
            notes.append(
                "onset goes backwards within a block for {}. If the rows were sorted, map trial; "
                "if the clock restarts, map the block."
            )
        elif len(intervals) and np.median(intervals) > MAX_ONSET_INTERVAL_S:
            notes.append(
                f"Onsets are over {MAX_ONSET_INTERVAL_S} s apart for {{}}. If they are "
                f'milliseconds, add time_unit = "ms" under [{section}].'
            )
    return notes
