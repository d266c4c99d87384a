"""The ages, questionnaire answers and other covariates of synthetic participants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tempolearn.data.questionnaires import list_answer_columns, list_asking_sessions
from tempolearn.data.session_plan import list_sessions
from tempolearn.data.tables import get_participants_table
from tempolearn.design.questionnaire_settings import ItemSettings
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings

AgeRange = tuple[int, int]
ADULT_AGES = (18, 35)
# The default ages of a group whose name matches the pattern.
AGES_BY_PATTERN = {r"child|kid": (6, 12), r"adolescen|teen": (13, 17), r"\bold|senior": (60, 80)}
# A numeric covariate takes few values, since a simulator runs once for each set of effects.
MAX_VALUE_COUNT = 13
DEFAULT_NUMBER_SPAN = 10
DECLARED_LEVELS = {"gender": ("female", "male"), "handedness": ("left", "right")}
TEXT_ANSWER = "(simulated) Nothing to add."


@dataclass(frozen=True)
class CovariateModel:
    """Independent uniform distributions of a study's covariates.

    Attributes
    ----------
    ages
        The inclusive range of ages by group, or under "" in a study without groups. It is empty if
        participants have no age.
    values
        The possible values of each other covariate, including each questionnaire column.
    """

    ages: Mapping[str, AgeRange]
    values: Mapping[str, np.ndarray]

    @classmethod
    def create(cls, settings: StudySettings, ages: Mapping[str, AgeRange]) -> "CovariateModel":
        """Return the model of `settings`. A covariate that the lab would add runs from -3 to 3."""
        values = {c.name: _list_item_values(c.item) for c in list_answer_columns(settings)}
        declared = {column.name for column in get_participants_table(settings.paradigm).columns}
        for name in settings.analysis.covariates:
            if name in DECLARED_LEVELS:
                values[name] = np.array(DECLARED_LEVELS[name])
            elif name not in declared:
                values.setdefault(name, np.linspace(-3, 3, MAX_VALUE_COUNT))
        return cls(ages, values)

    def get_means(self) -> dict[str, float]:
        """Return the population mean of each numeric covariate."""
        numeric = {name: v for name, v in self.values.items() if v.dtype.kind != "U"}
        ages = {"age": np.array(list(self.ages.values()))} if self.ages else {}
        return {name: float(values.mean()) for name, values in (ages | numeric).items()}

    def draw(self, participants: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Return a column per covariate, with the index of `participants`."""
        columns = {name: rng.choice(v, len(participants)) for name, v in self.values.items()}
        if self.ages:
            groups = participants.get(GROUP_COLUMN, [""] * len(participants))
            lowest, highest = np.array([self.ages[group] for group in groups]).T
            columns["age"] = rng.integers(lowest, highest + 1).astype(float)
        return pd.DataFrame(columns, participants.index)


def get_default_ages(group: str) -> AgeRange:
    """Return the ages that the name of `group` suggests, or else those of young adults."""
    matches = (ages for pattern, ages in AGES_BY_PATTERN.items() if re.search(pattern, group))
    return next(matches, ADULT_AGES)


def build_answer_tables(
    settings: StudySettings, covariates: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Return the table of each questionnaire, with the answers that `covariates` has."""
    names = {
        (c.questionnaire, c.item.name, c.session): c.name for c in list_answer_columns(settings)
    }
    sessions, tables = list_sessions(settings), {}
    for questionnaire in settings.questionnaires:
        parts = []
        for number in list_asking_sessions(settings, questionnaire.name):
            for trial, item in enumerate(questionnaire.items, 1):
                name = names.get((questionnaire.name, item.name, number))
                cells = _build_answer_cells(item, covariates[name] if name else None)
                keys = {"session": number, "trial": trial, "item": item.name}
                parts.append(pd.DataFrame(keys | cells, covariates.index))
        table = pd.concat(parts).reset_index()
        tables[questionnaire.name] = table if len(sessions) > 1 else table.drop(columns="session")
    return tables


def _build_answer_cells(item: ItemSettings, answers: pd.Series | None) -> dict[str, object]:
    if answers is None:
        return {"answer": TEXT_ANSWER, "has_text": 1, "value": np.nan}
    if item.type == "choice":
        numbers = {option: number for number, option in enumerate(item.options, 1)}
        return {"answer": answers, "has_text": 1, "value": answers.map(numbers)}
    return {"answer": None, "has_text": 0, "value": answers}


def _list_item_values(item: ItemSettings) -> np.ndarray:
    if item.type == "choice":
        return np.array(item.options)
    if item.type == "scale":
        return np.array(item.scale_points, dtype=float)
    lowest = item.min
    if lowest is None:
        lowest = 0.0 if item.max is None or item.max > 0 else item.max - DEFAULT_NUMBER_SPAN
    highest = lowest + DEFAULT_NUMBER_SPAN if item.max is None else item.max
    return np.linspace(lowest, highest, DEFAULT_NUMBER_SPAN + 1)
