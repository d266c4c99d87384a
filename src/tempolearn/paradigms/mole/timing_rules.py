"""Timing that is impossible in an undisturbed whack-a-mole trial. Probes have no time limit."""

from dataclasses import replace

import pandas as pd

from tempolearn.data.trial_timing import TrialTiming, differs_from, exceeds_limit
from tempolearn.paradigms.mole.design.rules import SECOND_TRIALS

GAME_KEY = ["participant_id", "games_played", "trial"]


def find_mistimed_targets(timing: TrialTiming) -> pd.Series:
    """Return which targets have a wrong onset, a stall, or a response or end after the limit."""
    trials, target_s = timing.trials, timing.get_setting_s("target_ms")
    window_s = target_s + timing.get_setting_s("timeout_ms")
    return (
        exceeds_limit(trials["response_time"], window_s.mask(trials["hit"] == 1, target_s))
        | exceeds_limit(trials["duration"], window_s)
        | differs_from(trials["onset_error"], 0)
        | timing.find_stalls(trials["duration"])
        | timing.find_backward_clock_steps()
    )


def find_spoiled_game_trials(timing: TrialTiming) -> pd.Series:
    """Also flag the second trial of a disturbed pair."""
    spoiled = find_mistimed_targets(timing)
    return spoiled | (timing.trials["trial"].isin(SECOND_TRIALS) & timing.find_successors(spoiled))


def find_spoiled_probes(timing: TrialTiming) -> pd.Series:
    """Return which probes follow a mistimed game trial, or are separated from it by a gap."""
    probes, game = timing.trials, timing.read_table("game")
    spoiled = timing.find_backward_clock_steps()
    if game.empty:
        return spoiled
    preceding_trials = game[GAME_KEY].assign(
        trial=game["trial"] + 1,
        end=game["onset"] + game["duration"],
        sitting=game["sitting"],
        mistimed=find_mistimed_targets(replace(timing, trials=game)).astype(float),
    )
    cues = probes[GAME_KEY].merge(preceding_trials, "left", GAME_KEY).set_axis(probes.index)
    return (
        spoiled
        | (cues["mistimed"] == 1)
        | (cues["sitting"] < probes["sitting"])
        | exceeds_limit(probes["onset"] - cues["end"], timing.get_setting_s("gap_ms"))
    )
