"""The prediction probes as a choice task for learners."""

import pandas as pd

from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import StudySettings
from tempolearn.learners.choice_task import ChoiceTask
from tempolearn.paradigms.mole.design.rules import classify_congruence
from tempolearn.paradigms.mole.design.settings import HOLES, MoleSettings

OUTER_HOLES = tuple(range(1, HOLES))


def read_choices(probes: pd.DataFrame) -> pd.DataFrame:
    """Return each probe as a choice among the outer holes."""
    probes = probes.dropna(subset=["target"])
    return probes[["target", "choice"]].assign(
        options=[OUTER_HOLES] * len(probes),
        trial_type=probes["position"].map({1: "high rule", 2: "low rule"}),
    )


def store_choices(
    probes: pd.DataFrame, schedule: Schedule, settings: StudySettings
) -> pd.DataFrame:
    """Return `probes` with `congruence` and `points` set from `choice`."""
    assert isinstance(settings, MoleSettings)
    position, target, choice = (probes[c].to_numpy(int) for c in ("position", "target", "choice"))
    return probes.assign(
        congruence=classify_congruence(schedule.tables["pairs"], position, target, choice),
        points=settings.points.prediction * (choice == target),
    )


CHOICE_TASK = ChoiceTask("prediction", read_choices, store_choices)
