"""The schedule of each session: new trials for repeated tasks, and the practice attempts."""

from dataclasses import replace
from numbers import Integral

from tempolearn.design.practice import ATTEMPT, join_attempts, select_attempts
from tempolearn.design.schedule import Columns, Schedule, create_rng
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import TaskSpec, get_paradigm


def derive_session_schedule(
    settings: StudySettings, first: Schedule, session: int, *, audit: bool = True
) -> Schedule:
    """Return the schedule of `session`, counted from 1, given that of the `first` session.

    A task keeps the trials of `first` until the second session that has it.
    """
    session_count = len(settings.sessions) or 1
    if not isinstance(session, Integral) or not 1 <= session <= session_count:
        raise UserError(f"session must be an integer from 1 to {session_count}; got {session!r}.")
    if session == 1 and not settings.practice.min_accuracy:
        return first
    paradigm = get_paradigm(settings.paradigm)
    tables = {name: _get_first_attempt(table) for name, table in first.tables.items()}
    first = replace(first, tables=dict(tables))
    if repeated_tasks := _list_repeated_tasks(settings, session):
        check_repeated_tasks(settings)
        redrawn = _redraw_trials(settings, first, f"session {session}")
        for task in repeated_tasks:
            for name in (table.name for table in task.tables if table.name in tables):
                if name not in redrawn:
                    raise UserError(f"redraw_trials of '{paradigm.name}' must return '{name}'.")
                tables[name] = redrawn[name]
        if audit and paradigm.audit_schedule:
            paradigm.audit_schedule(replace(first, tables=first.tables | redrawn), settings)
    if settings.practice.min_accuracy:
        repetitions = [
            _redraw_trials(settings, first, f"session {session} attempt {attempt}")
            for attempt in range(2, settings.practice.max_attempts + 1)
        ]
        for name in (task.name for task in paradigm.tasks if task.role == "practice"):
            attempts = [tables[name], *(each.get(name, tables[name]) for each in repetitions)]
            tables[name] = join_attempts(attempts)
    return replace(first, tables=tables)


def check_repeated_tasks(settings: StudySettings) -> None:
    """Raise `UserError` if a scheduled task is repeated and the paradigm cannot redraw it."""
    if get_paradigm(settings.paradigm).redraw_trials:
        return
    for session in range(2, len(settings.sessions) + 1):
        for task in _list_repeated_tasks(settings, session):
            raise UserError(
                f"sessions.tasks: '{task.name}' is in several sessions, but the paradigm "
                f"'{settings.paradigm}' defines no redraw_trials to give it new trials."
            )


def _list_repeated_tasks(settings: StudySettings, session: int) -> list[TaskSpec]:
    """Return the scheduled tasks of `session` that an earlier session has too."""
    earlier_names = {name for each in settings.sessions[: session - 1] for name in each.tasks}
    return [
        task
        for task in get_paradigm(settings.paradigm).tasks
        if task.name in earlier_names
        and task.name in settings.sessions[session - 1].tasks
        and task.row_count is None
    ]


def _redraw_trials(settings: StudySettings, first: Schedule, label: str) -> dict[str, Columns]:
    if not (redraw_trials := get_paradigm(settings.paradigm).redraw_trials):
        return {}
    return redraw_trials(
        settings, first, lambda purpose: create_rng(settings.seed, first.slot, f"{label} {purpose}")
    )


def _get_first_attempt(table: Columns) -> Columns:
    return {name: v for name, v in select_attempts(table, 1).items() if name != ATTEMPT.name}
