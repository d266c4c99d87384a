"""Reading the answers to questionnaires, with a typed column per item."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.session_plan import list_sessions
from tempolearn.data.study import Study
from tempolearn.design.questionnaire_settings import ItemSettings, QuestionnaireSettings
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError, format_suggestion


@dataclass(frozen=True)
class AnswerColumn:
    """The answers to one item in one session, as a property of each participant."""

    name: str
    questionnaire: str
    item: ItemSettings
    session: int


@check_argument_types
def read_answers(
    study: Study | Path | str, name: str, ids: Iterable[str] | str | None = None
) -> pd.DataFrame:
    """Return the answers to a questionnaire, with a row per participant and session.

    Parameters
    ----------
    study
        The study, or its directory.
    name
        The questionnaire's name.
    ids
        As for `Study.table`.

    Returns
    -------
    pandas.DataFrame
        `participant_id`, `session` in a study with several sessions, and a column per item.
        Numbers and scales are floats, and choices and texts are strings. An item that was left
        empty or not reached is NaN.

    Raises
    ------
    UserError
        If the study has no such questionnaire, an ID is unknown, or a file cannot be parsed.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    questionnaires = {each.name: each for each in study.settings.questionnaires}
    if name not in questionnaires:
        hint = format_suggestion(name, questionnaires) if questionnaires else "It has none."
        raise UserError(f"{study.path} has no questionnaire '{name}'. {hint}")
    return pivot_answers(study.table(name, ids), questionnaires[name])


def pivot_answers(rows: pd.DataFrame, questionnaire: QuestionnaireSettings) -> pd.DataFrame:
    """Convert a result of `Study.table` to the form that `read_answers` returns."""
    rows = rows.set_index([key for key in ("participant_id", "session") if key in rows])
    columns = {
        item.name: rows.loc[
            rows["item"] == item.name, "value" if item.type in ("number", "scale") else "answer"
        ]
        for item in questionnaire.items
    }
    return pd.DataFrame(columns, rows.index.unique()).reset_index()


def list_asking_sessions(settings: StudySettings, name: str) -> list[int]:
    """Return the sessions, counted from 1, that ask the questionnaire `name`."""
    return [n for n, session in enumerate(list_sessions(settings), 1) if name in session.tasks]


def list_answer_columns(settings: StudySettings) -> list[AnswerColumn]:
    """Return a column for each choice, scale and number item, such as `sleep_hours`.

    The names of a questionnaire that is in several sessions end with the session: `sleep_hours_2`.
    """
    columns = []
    for questionnaire in settings.questionnaires:
        name = questionnaire.name
        numbers = list_asking_sessions(settings, name)
        columns += [
            AnswerColumn(f"{name}_{item.name}" + f"_{n}" * (len(numbers) > 1), name, item, n)
            for item in questionnaire.items
            if item.type != "text"
            for n in numbers
        ]
    return columns


def read_answer_columns(study: Study, ids: Iterable[str] | None = None) -> pd.DataFrame:
    """Return the columns of `list_answer_columns`, indexed by `participant_id`.

    `ids` is as for `Study.table`. Participants who have answered nothing have no row.
    """
    ids = None if ids is None else list(ids)
    answers = {q.name: read_answers(study, q.name, ids) for q in study.settings.questionnaires}
    columns = {}
    for column in list_answer_columns(study.settings):
        rows = answers[column.questionnaire].set_index("participant_id")
        rows = rows[rows["session"] == column.session] if "session" in rows else rows
        columns[column.name] = rows[column.item.name]
    return pd.DataFrame(columns).rename_axis("participant_id")
