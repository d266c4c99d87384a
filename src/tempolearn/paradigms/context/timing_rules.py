"""Timing that is impossible in an undisturbed context trial. Choices have no time limit."""

import json
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from tempolearn.data.trial_timing import TrialTiming, differs_from, exceeds_limit
from tempolearn.design.toml_files import validate_settings
from tempolearn.paradigms.context.design.settings import ContextSettings


def find_spoiled_stream_trials(timing: TrialTiming) -> pd.Series:
    """Return which objects have a wrong onset or duration, a stall or a late response."""
    return _find_mistimed_objects(timing, *_get_planned_times(timing))


def find_spoiled_learning_trials(timing: TrialTiming) -> pd.Series:
    """Also flag a wrong interval within a block, and the second object of a disturbed pair."""
    stimulus_s, window_s = _get_planned_times(timing)
    spoiled = _find_mistimed_objects(timing, stimulus_s, window_s) | differs_from(
        timing.get_onset_intervals("block"), window_s
    )
    return spoiled | ((timing.trials["position"] == 2) & timing.find_successors(spoiled))


def find_spoiled_afc_trials(timing: TrialTiming) -> pd.Series:
    """Return which trials have a lead-in that stalled or had the wrong duration."""
    trials = timing.trials
    (lead_in_s,) = _map_settings(timing, lambda settings: settings.lead_in_s)
    return (
        differs_from(trials["choice_onset"] - trials["onset"], lead_in_s)
        | timing.find_stalls(lead_in_s)
        | timing.find_backward_clock_steps()
    )


def _find_mistimed_objects(
    timing: TrialTiming, stimulus_s: pd.Series, window_s: pd.Series
) -> pd.Series:
    trials = timing.trials
    return (
        exceeds_limit(trials["response_time"], window_s)
        | differs_from(trials["duration"], stimulus_s)
        | differs_from(trials["onset_error"], 0)
        | timing.find_stalls(window_s)
    )


def _get_planned_times(timing: TrialTiming) -> tuple[pd.Series, pd.Series]:
    """Return each object's planned duration, and the planned time to the next onset."""
    stimulus_s, fixation_s = _map_settings(
        timing,
        lambda settings: settings.timing.stimulus_ms / 1000,
        lambda settings: settings.timing.fixation_ms / 1000,
    )
    return stimulus_s, stimulus_s + timing.trials.get("fixation", fixation_s)


def _map_settings(
    timing: TrialTiming, *getters: Callable[[ContextSettings], float]
) -> list[pd.Series]:
    """Return a value per row from the recorded settings of its participant's condition."""
    codes, participant_ids = pd.factorize(timing.trials["participant_id"])
    values = np.full((len(getters), len(participant_ids)), np.nan)
    for index, participant_id in enumerate(participant_ids):
        if record := timing.records.get(participant_id):
            settings = _parse_settings(
                json.dumps(record.settings), str(record.factors["condition"])
            )
            values[:, index] = [get_value(settings) for get_value in getters]
    return [pd.Series(row[codes], timing.trials.index) for row in values]


@lru_cache(maxsize=16)
def _parse_settings(text: str, condition: str) -> ContextSettings:
    return validate_settings(ContextSettings, json.loads(text), "settings").resolve_condition(
        condition
    )
