"""What a paradigm supplies so that learners can predict the choices of its test."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import StudySettings


@dataclass(frozen=True)
class ChoiceTask:
    """A test in which participants choose the stimulus that comes next.

    Attributes
    ----------
    table
        The name of the table that has a row per choice.
    read_choices
        Given rows of that table, returns a table with their index, or the part of it that has the
        required data. `options` is a tuple of stimuli, equally long in all rows. `target` is the
        correct one, `choice` the chosen one or NaN, and `trial_type` a label for the report.
        A test that follows the stream has `lead_in`, a tuple of the stimuli shown before the
        choice. Without it, each row is a probe that has the key of the stream trial it asks for.
    store_choices
        For `simulate`. Given one participant's rows with a new `choice`, their schedule and the
        settings, returns the rows with every column that depends on `choice` updated.
    """

    table: str
    read_choices: Callable[[pd.DataFrame], pd.DataFrame]
    store_choices: Callable[[pd.DataFrame, Schedule, StudySettings], pd.DataFrame] | None = None
