"""Simulated eyes for the built-in paradigms. They do not use the paradigms' gaze targets."""

from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.testing.simulated_gaze import SimulatedEye
from tempolearn.testing.simulated_tracker import SimulatedTrackerScreen

SECOND_TRIALS = {3, 6, 9, 12, 17, 20, 23, 26}


def create_eye(paradigm, **options):
    """Return an eye whose planted effects apply to the second item of each pair."""
    if paradigm == "context":
        return SimulatedEye(
            lambda cells: "object" if cells["task"] == "learning" else None,
            lambda cells: cells.get("position") == "2",
            **options,
        )
    return SimulatedEye(
        lambda cells: f"hole_{cells['location']}" if "location" in cells else None,
        lambda cells: int(cells["trial"]) in SECOND_TRIALS,
        **options,
    )


def create_study(path, paradigm, **design):
    """Return a study with 80 learning trials in two blocks, or 108 game trials in two rounds."""
    if paradigm == "context":
        defaults = {"locations": "fixed", "pairs": 40, "blocks": 2, "pairs_per_run": 10}
        defaults |= {"afc_trials": 6}
    else:
        defaults = {"rounds": 2, "games_per_round": 2, "similarity_trials": 7}
    return Study.create(path, paradigm, 3, design=defaults | {"practice_trials": 2} | design)


def create_screen(paradigm, eye_options, **screen_options):
    participant = ContextParticipant() if paradigm == "context" else MoleParticipant()
    return SimulatedTrackerScreen(
        participant, create_eye(paradigm, **eye_options), **screen_options
    )
