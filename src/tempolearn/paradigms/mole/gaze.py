"""The holes that gaze can anticipate in a game."""

import pandas as pd

from tempolearn.design.schedule import Schedule
from tempolearn.gaze.targets import GazeTarget
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import MoleSettings


def list_gaze_targets(
    settings: MoleSettings, schedule: Schedule, trials: pd.DataFrame
) -> list[GazeTarget]:
    """Contrast a pair's first hole with the other set's, and its second with the other low rule's.

    A game's first pair has its own contrast, since only there no hole was visited in that game.
    """
    pairs = schedule.list_rows("pairs")
    first_trials, second_trials = FIRST_TRIALS.tolist(), SECOND_TRIALS.tolist()
    targets = []
    for trial in trials.itertuples():
        area = f"hole_{trial.location}"
        if trial.trial in first_trials:
            own_set = next(pair["set"] for pair in pairs if pair["first"] == trial.location)
            holes = sorted({pair["first"] for pair in pairs if pair["set"] != own_set})
            contrast = "high rule " + ("at trial 2" if trial.trial == first_trials[0] else "later")
        elif trial.trial in second_trials:
            own_pairs = (pair for pair in pairs if pair["low_rule"] == trial.low_rule)
            cue = next(pair["first"] for pair in own_pairs if pair["second"] == trial.location)
            other_pairs = (pair for pair in pairs if pair["low_rule"] != trial.low_rule)
            holes = [pair["second"] for pair in other_pairs if pair["first"] == cue]
            contrast = "low rule"
        else:
            targets.append(GazeTarget(area))
            continue
        alternatives = tuple(f"hole_{hole}" for hole in holes)
        targets.append(GazeTarget(area, alternatives, contrast, trial.trial in second_trials))
    return targets
