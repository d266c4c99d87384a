"""The sessions and tasks that a study's settings plan for each participant."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tempolearn.data.trigger_codes import add_trigger_columns
from tempolearn.design.practice import ATTEMPT
from tempolearn.design.questionnaire_settings import QuestionnaireSettings
from tempolearn.design.study_settings import SessionSettings, StudySettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import Paradigm, TaskSpec, get_paradigm
from tempolearn.schema import (
    PUBLIC,
    RESUMED,
    SITTING,
    Column,
    Table,
    declare_count,
    declare_flag,
    declare_response_time,
)

QUESTIONNAIRE_TASK = "tempolearn.experiment.components.questionnaire:run_questionnaire"
QUESTIONNAIRE_COLUMNS = (
    declare_count("trial", "The item's number in the questionnaire."),
    Column("item", "text", "The item's name.", private=PUBLIC),
    Column(
        "answer",
        "text",
        "The chosen option or the typed text.",
        nullable=True,
        presence_flag="has_text",
    ),
    declare_flag("has_text", "The item is a choice or a text, and was answered."),
    Column(
        "value",
        "number",
        "The typed number, the point on the scale, or the chosen option's number.",
        nullable=True,
        private="answers",
    ),
    declare_response_time("From the item's onset to the confirmation of its answer."),
    SITTING,
    RESUMED,
)


def create_questionnaire_task(questionnaire: QuestionnaireSettings) -> TaskSpec:
    """Return the task that asks `questionnaire`, and saves a row per item."""
    name = questionnaire.name
    table = Table(name, f"The questionnaire {name}, with a row per item.", QUESTIONNAIRE_COLUMNS)
    return TaskSpec(
        name,
        (table,),
        QUESTIONNAIRE_TASK,
        frozenset({"mouse"}),
        role="supplementary",
        row_count=len(questionnaire.items),
    )


@lru_cache(maxsize=16)
def get_study_paradigm(settings: StudySettings) -> Paradigm[Any]:
    """Return the paradigm with the study's questionnaires, practice attempts and trigger codes.

    Raises
    ------
    UserError
        If a questionnaire has the name of a table, or a practice criterion cannot be applied.
    """
    paradigm = get_paradigm(settings.paradigm)
    if not paradigm.is_import_only:
        paradigm = add_trigger_columns(paradigm)
    if not (settings.questionnaires or settings.practice.min_accuracy):
        return paradigm
    tasks = list(paradigm.tasks)
    if settings.practice.min_accuracy:
        tasks = [_add_attempt_column(task) if task.role == "practice" else task for task in tasks]
    for questionnaire in settings.questionnaires:
        if questionnaire.name in (*paradigm.tables, "participants", "sessions"):
            raise UserError(
                f"questionnaires.name: the study already has a table '{questionnaire.name}'. "
                "Give the questionnaire another name."
            )
        tasks.append(create_questionnaire_task(questionnaire))
    return replace(paradigm, tasks=tuple(tasks))


def join_study_paradigms(variants: Sequence[StudySettings]) -> Paradigm[Any]:
    """Return a paradigm with the tables of all `variants`, such as the settings of each pilot."""
    paradigm = get_study_paradigm(max(variants, key=lambda each: each.practice.min_accuracy))
    tasks = {task.name: task for task in paradigm.tasks} | {
        questionnaire.name: create_questionnaire_task(questionnaire)
        for settings in variants
        for questionnaire in settings.questionnaires
    }
    return replace(paradigm, tasks=tuple(tasks.values()))


def list_sessions(settings: StudySettings) -> tuple[SessionSettings, ...]:
    """Return `settings.sessions`, or one session with every task if it is empty.

    A questionnaire that no session lists is at the end of the last one.

    Raises
    ------
    UserError
        If a session names a task that the study lacks, or a practice criterion has no task.
    """
    paradigm = get_study_paradigm(settings)
    task_names = tuple(task.name for task in paradigm.tasks)
    for number, session in enumerate(settings.sessions, 1):
        for name in session.tasks:
            if name not in task_names:
                raise UserError(
                    f"sessions.tasks: session {number} has '{name}', which is not a task of the "
                    f"paradigm '{settings.paradigm}' or a questionnaire. "
                    f"{format_suggestion(name, task_names)}"
                )
    timed_names = [task.name for task in paradigm.tasks if task.tables[0].suffix == "events"]
    for name in settings.scanner.tasks:
        if name not in timed_names:
            raise UserError(
                f"scanner.tasks has '{name}', which is not a task with timed trials. "
                f"{format_suggestion(name, timed_names)}"
            )
    *earlier, last = settings.sessions or (SessionSettings.model_construct(tasks=task_names),)
    listed_names = {name for session in (*earlier, last) for name in session.tasks}
    if settings.practice.min_accuracy and not any(
        task.role == "practice" for task in select_tasks(paradigm, listed_names)
    ):
        raise UserError("practice.min_accuracy is set, but no session has a practice task.")
    unlisted_names = [q.name for q in settings.questionnaires if q.name not in listed_names]
    return (*earlier, last.model_copy(update={"tasks": (*last.tasks, *unlisted_names)}))


def select_tasks(paradigm: Paradigm, task_names: Iterable[str]) -> list[TaskSpec]:
    """Return the tasks of `paradigm` that `task_names` names, in that order."""
    tasks = {task.name: task for task in paradigm.tasks}
    return [tasks[name] for name in task_names if name in tasks]


def list_table_names(paradigm: Paradigm, task_names: Iterable[str]) -> list[str]:
    """Return the names of the tables that the tasks `task_names` write."""
    return [table.name for task in select_tasks(paradigm, task_names) for table in task.tables]


def _add_attempt_column(task: TaskSpec) -> TaskSpec:
    table, *other_tables = task.tables
    if task.row_count or task.accuracy_column not in (column.name for column in table.columns):
        raise UserError(
            f"practice.min_accuracy needs scheduled trials with an accuracy. The task "
            f"'{task.name}' must have no row_count, and a column {task.accuracy_column!r}, which "
            "TaskSpec.accuracy_column names."
        )
    return replace(task, tables=(replace(table, columns=(*table.columns, ATTEMPT)), *other_tables))
