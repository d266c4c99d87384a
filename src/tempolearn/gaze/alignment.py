"""Matching a recording's trials to the rows of a table, and the two clocks to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.gaze.messages import TrackerTrial
from tempolearn.gaze.recording import FloatArray, Recording
from tempolearn.schema import Table

# A row can change in these after the tracker's trial has ended.
LATE_COLUMNS = ("spoiled", "dropped_frames", "duration", "onset_error")
VARIABLE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class AlignedTrial:
    """A tracker's trial and its row.

    Attributes
    ----------
    row_index, block_index
        The position in the table, and in `Recording.blocks`.
    previous
        The tracker's previous trial, if that is the table's previous row and is in the same block.
    next_onset
        The onset of the tracker's next trial of any kind, or infinity.
    residual
        The onset's message minus the row's onset, in seconds, after the clock fit.
    """

    row_index: int
    block_index: int
    trial: TrackerTrial
    previous: TrackerTrial | None
    next_onset: float
    residual: float


@dataclass(frozen=True)
class Alignment:
    """The matched trials, with tracker time = session time × (1 + `drift`) + `offsets[block]`.

    `mismatch_count` trials have the label of a row, but variables that contradict it.
    """

    trials: Sequence[AlignedTrial]
    drift: float
    offsets: Mapping[int, float]
    mismatch_count: int

    def to_session_time(self, tracker_time: float, block_index: int) -> float:
        """Return `tracker_time` in seconds from the start of the session."""
        return (tracker_time - self.offsets[block_index]) / (1 + self.drift)


def align_trials(
    recording: Recording,
    tracker_trials: Sequence[TrackerTrial],
    table: Table,
    rows: pd.DataFrame,
    sitting: int,
) -> Alignment:
    """Match `tracker_trials` to those of one session's `rows` that `sitting` saved.

    A trial that was interrupted is in two recordings, and only the later sitting has its row.
    """
    records = rows.to_dict("records")
    key_names = [name for name in table.key if name in rows]
    index_by_key = {
        ".".join(_format_key(row[name]) for name in key_names): index
        for index, row in enumerate(records)
    }
    starts = np.array([block.start for block in recording.blocks])
    block_indices = np.searchsorted(starts, [trial.onset for trial in tracker_trials], "right") - 1
    positions: dict[int, int] = {}
    mismatched_rows = set()
    for position, trial in enumerate(tracker_trials):
        if trial.table_name != table.name or isnan(trial.onset) or block_indices[position] < 0:
            continue
        index = _find_row_index(trial.identifier, index_by_key, len(key_names))
        if not 0 <= index < len(records) or records[index].get("sitting", sitting) != sitting:
            continue
        if _contradicts_row(trial, records[index]):
            mismatched_rows.add(index)
        else:
            positions[index] = position

    indices = sorted(positions)
    blocks = block_indices[[positions[index] for index in indices]]
    session_times = rows["onset"].to_numpy(float)[indices]
    differences = np.array([tracker_trials[positions[i]].onset for i in indices]) - session_times
    drift, offsets, residuals = _fit_clocks(session_times, differences, blocks)
    trials = []
    for index, block_index, residual in zip(indices, blocks.tolist(), residuals, strict=True):
        position = positions[index]
        has_previous = positions.get(index - 1) == position - 1 and (
            block_indices[position - 1] == block_index
        )
        previous = tracker_trials[position - 1] if has_previous else None
        next_onset = (
            tracker_trials[position + 1].onset if position + 1 < len(block_indices) else nan
        )
        next_onset = np.inf if isnan(next_onset) else next_onset
        trials.append(
            AlignedTrial(
                index, block_index, tracker_trials[position], previous, next_onset, residual
            )
        )
    return Alignment(trials, drift, offsets, len(mismatched_rows - set(positions)))


def _format_key(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def _find_row_index(identifier: str, index_by_key: Mapping[str, int], key_length: int) -> int:
    """`identifier` is a compound key joined by dots, or else it ends with the row's number."""
    parts = identifier.split(".")
    if len(parts) == key_length > 1:
        return index_by_key.get(identifier, -1)
    return int(parts[-1]) - 1 if parts[-1].isdecimal() else -1


def _contradicts_row(trial: TrackerTrial, row: Mapping[Any, Any]) -> bool:
    """Return whether a number differs. At a fixed pace, the clock cannot detect a wrong file."""
    for name, text in trial.variables.items():
        value = row.get(name)
        if name not in LATE_COLUMNS and isinstance(value, int | float):
            try:
                if abs(float(text) - value) > VARIABLE_TOLERANCE:
                    return True
            except ValueError:
                continue
    return False


def _fit_clocks(
    session_times: FloatArray, differences: FloatArray, blocks: np.ndarray
) -> tuple[float, dict[int, float], FloatArray]:
    """Fit one drift and an offset per block. Medians prevent a bias from a late message."""
    members = {int(block): np.flatnonzero(blocks == block) for block in np.unique(blocks)}
    slopes: list[float] = []
    for indices in members.values():
        early, late = indices[: len(indices) // 2], indices[(len(indices) + 1) // 2 :]
        spans = session_times[late] - session_times[early]
        slopes += list((differences[late] - differences[early])[spans > 0] / spans[spans > 0])
    drift = float(np.median(slopes)) if slopes else 0.0
    detrended = differences - drift * session_times
    offsets = {block: float(np.median(detrended[indices])) for block, indices in members.items()}
    return drift, offsets, detrended - np.array([offsets[block] for block in blocks.tolist()])
