"""Deriving the `spoiled` flag from timing that is impossible in an undisturbed trial.

A session flags the interruptions that it detects. A paradigm's `timing_rules` also cover format 1
data, which has no such flags.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from tempolearn.data.record import SessionRecord
from tempolearn.data.trial_timing import TrialTiming
from tempolearn.lazy import resolve_lazy
from tempolearn.paradigm import Paradigm


def mark_spoiled_trials(
    paradigm: Paradigm,
    name: str,
    trials: pd.DataFrame,
    records: Mapping[str, SessionRecord],
    read_table: Callable[[str], pd.DataFrame],
) -> pd.DataFrame:
    """Return `trials` with `spoiled` set to 1 in every disturbed trial. No flag is cleared.

    `name` selects one of `paradigm.timing_rules`. `TrialTiming` describes the other arguments.
    """
    if "spoiled" not in trials or trials.empty:
        return trials
    spoiled = (trials["spoiled"] == 1) | _find_recorded_rows(name, trials, records)
    # Networks and untimed tables have no onsets.
    if "onset" in trials and trials["onset"].notna().any():
        rule = paradigm.timing_rules.get(name, TrialTiming.find_backward_clock_steps)
        timing = TrialTiming(trials.assign(spoiled=spoiled.astype(np.int64)), records, read_table)
        spoiled |= resolve_lazy(rule)(timing)
    return trials.assign(spoiled=spoiled.astype(np.int64))


def _find_recorded_rows(
    name: str, trials: pd.DataFrame, records: Mapping[str, SessionRecord]
) -> pd.Series:
    """Return the rows that a record flags because their format 1 file has no `spoiled` column."""
    is_flagged = pd.Series(False, trials.index)
    for participant_id, record in records.items():
        for sitting in record.sittings:
            for key in sitting.get("spoiled_rows", {}).get(name, ()):
                values = pd.Series({"participant_id": participant_id} | key)
                is_flagged |= (trials[values.index] == values).all(axis=1)
    return is_flagged
