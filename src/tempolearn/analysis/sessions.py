"""Dividing a study's trials by session, so that no paradigm's analysis pools sessions."""

from collections.abc import Iterable, Mapping

import pandas as pd

from tempolearn.data.session_plan import get_study_paradigm, list_sessions, list_table_names
from tempolearn.design.study_settings import StudySettings


def list_table_sessions(settings: StudySettings, names: Iterable[str]) -> dict[str, list[int]]:
    """Return, for each table in `names`, the numbers of the sessions that write it."""
    paradigm = get_study_paradigm(settings)
    planned = [list_table_names(paradigm, session.tasks) for session in list_sessions(settings)]
    return {
        name: [number for number, tables in enumerate(planned, 1) if name in tables]
        for name in names
    }


def find_first_sessions(settings: StudySettings, names: Iterable[str]) -> dict[str, int]:
    """Return the first session that writes each table in `names`, or 1 if none does."""
    sessions = list_table_sessions(settings, names)
    return {name: min(numbers, default=1) for name, numbers in sessions.items()}


def select_session(trials: pd.DataFrame, session: int) -> pd.DataFrame:
    """Return the rows of one session, without the `session` column."""
    if "session" not in trials:
        return trials
    return trials[trials["session"] == session].drop(columns="session").reset_index(drop=True)


def select_first_sessions(
    settings: StudySettings, tables: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Return each table's rows from the first session that has its task."""
    for name, trials in tables.items():
        if len(settings.sessions) > 1 and len(trials) and "session" not in trials:
            raise ValueError(f"The {name} table has no session column, so it would be pooled.")
    sessions = find_first_sessions(settings, tables)
    return {name: select_session(trials, sessions[name]) for name, trials in tables.items()}
