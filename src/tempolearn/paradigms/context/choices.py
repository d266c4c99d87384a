"""The 2AFC test as a choice task for learners."""

import pandas as pd

from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import StudySettings
from tempolearn.learners.choice_task import ChoiceTask


def read_choices(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each trial's objects up to the cue, and its two options.

    Imported data may lack `lead_in`, or have `correct` without `choice`.
    """
    trials = trials.dropna(subset=["cue", "target", "lure"])
    implied = trials["target"].where(trials["correct"] == 1, trials["lure"])
    lead_ins = trials["lead_in"].fillna("").astype(str).str.split()
    return pd.DataFrame(
        {
            "lead_in": [
                (*map(int, objects), int(cue))
                for objects, cue in zip(lead_ins, trials["cue"], strict=True)
            ],
            "options": list(zip(trials["target"], trials["lure"], strict=True)),
            "target": trials["target"],
            "choice": trials["choice"].fillna(implied.where(trials["correct"].notna())),
            "trial_type": trials["trial_type"],
        },
        trials.index,
    )


def store_choices(
    trials: pd.DataFrame, schedule: Schedule, settings: StudySettings
) -> pd.DataFrame:
    """Return `trials` with `correct` set from `choice`."""
    return trials.assign(correct=(trials["choice"] == trials["target"]).astype(int))


CHOICE_TASK = ChoiceTask("afc", read_choices, store_choices)
