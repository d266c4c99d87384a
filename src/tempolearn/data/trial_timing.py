"""The stored timing of a table's trials, as a paradigm's `timing_rules` receive it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tempolearn.data.record import SessionRecord

TIMING_TOLERANCE_S = 0.25
DEFAULT_REFRESH_HZ = 60.0
# A display that drops more than this proportion of its frames is stalled, not merely slow.
MAX_BASELINE_DROP_RATE = 0.5


def exceeds_limit(actual_s: pd.Series, limit_s: pd.Series | float) -> pd.Series:
    """Return where `actual_s` is over `limit_s` by more than `TIMING_TOLERANCE_S`."""
    return actual_s > limit_s + TIMING_TOLERANCE_S


def differs_from(actual_s: pd.Series, expected_s: pd.Series | float) -> pd.Series:
    """Return where `actual_s` and `expected_s` differ by more than `TIMING_TOLERANCE_S`."""
    return exceeds_limit((actual_s - expected_s).abs(), 0)


@dataclass(frozen=True)
class TrialTiming:
    """One table of one session for several participants. Each method returns a value per row.

    Attributes
    ----------
    trials
        The rows in the order written, with `participant_id`. `spoiled` has the recorded flags.
    records
        The session records by participant ID. Settings are NaN for a participant without one.
    read_table
        Returns another table of the same participants and session, as stored.
    """

    trials: pd.DataFrame
    records: Mapping[str, SessionRecord]
    read_table: Callable[[str], pd.DataFrame]

    def get_setting_s(self, name: str) -> pd.Series:
        """Return the `[timing]` setting `name`, which is in milliseconds, in seconds."""
        return self._map_sittings(
            lambda record, _: record.settings["timing"].get(name, np.nan) / 1000
        )

    def get_onset_intervals(self, *column_names: str) -> pd.Series:
        """Return the time to the next onset, if that row has the same sitting and these columns."""
        is_continued = self._is_same_as_previous("sitting", *column_names)
        return self.trials["onset"].diff().where(is_continued).shift(-1)

    def find_successors(self, flags: pd.Series) -> pd.Series:
        """Return which rows follow a row that is flagged or spoiled, or follow a resume."""
        flags = flags | (self.trials["spoiled"] == 1)
        is_new_sitting = ~self._is_same_as_previous("sitting")
        return self._is_same_as_previous() & (flags.shift(fill_value=False) | is_new_sitting)

    def find_stalls(self, duration_s: pd.Series) -> pd.Series:
        """Return which trials of `duration_s` dropped frames beyond their participant's median.

        `dropped_frames` is a total, so the baseline separates a stall from a slow display.
        """
        dropped_s = self.trials["dropped_frames"] * self._map_sittings(_get_frame_duration_s)
        if not (stalled := exceeds_limit(dropped_s, 0)).any():
            return stalled
        rates = (dropped_s / duration_s).groupby(self.trials["participant_id"]).transform("median")
        return exceeds_limit(dropped_s, rates.clip(0, MAX_BASELINE_DROP_RATE) * duration_s)

    def find_backward_clock_steps(self) -> pd.Series:
        """Return which trials have a negative duration or interval to the next onset."""
        intervals_s = self.get_onset_intervals()
        return exceeds_limit(-self.trials["duration"], 0) | exceeds_limit(-intervals_s, 0)

    def _is_same_as_previous(self, *column_names: str) -> pd.Series:
        trials, names = self.trials, ["participant_id", *column_names]
        keys = [trials[name].array for name in names if name in trials]
        if "sitting" in column_names and "scanner_run" in trials:
            # The wait for the scanner separates two runs as a resume separates two sittings.
            keys.append(trials["scanner_run"].fillna(0).array)
        is_same = np.arange(len(trials)) > 0
        for values in keys:
            is_same[1:] &= values[1:] == values[:-1]
        return pd.Series(is_same, trials.index)

    @cached_property
    def _is_sitting_start(self) -> pd.Series:
        return ~self._is_same_as_previous("sitting")

    def _map_sittings(self, get_value: Callable[[SessionRecord, int], float]) -> pd.Series:
        first_rows = self.trials[self._is_sitting_start]
        sittings = first_rows.get("sitting", [1] * len(first_rows))
        values = [
            get_value(self.records[name], sitting) if name in self.records else np.nan
            for name, sitting in zip(first_rows["participant_id"], sittings, strict=True)
        ]
        indices = self._is_sitting_start.to_numpy().cumsum() - 1
        return pd.Series(np.array(values)[indices], self.trials.index)


def _get_frame_duration_s(record: SessionRecord, sitting: int) -> float:
    is_recorded = sitting <= len(record.sittings)
    refresh_hz = record.sittings[sitting - 1].get("refresh_hz") if is_recorded else None
    return 1 / (refresh_hz or DEFAULT_REFRESH_HZ)
