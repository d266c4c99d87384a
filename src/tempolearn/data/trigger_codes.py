"""The trigger code of each stimulus and response, derived from a paradigm's tables."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tempolearn.design.station import MAX_ROW_KEYS
from tempolearn.paradigm import Paradigm, TaskSpec
from tempolearn.schema import SCHEDULED_ONLY, Column, Table

TRIGGER_COLUMN = "trigger_code"
MAX_TRIGGER_CODE = 255
RESPONSE_CODES = {
    **{f"response/key_{number}": number for number in range(1, MAX_ROW_KEYS + 1)},
    "response/other_key": 19,
    "response/click": 20,
    **{f"response/digit_{digit}": 20 + digit for digit in range(1, 10)},
}
# Above every response code, so a stimulus that replaces one on the port is still a rising step.
FIRST_STIMULUS_CODE = 31
OTHER_STIMULUS = "other_stimulus"


def assign_trigger_codes(tasks: Iterable[TaskSpec]) -> dict[str, int]:
    """Return every code by its name, whose parts are separated by `/` as MNE's tags are."""
    names = [name for task in tasks for name in _list_stimulus_names(task)]
    return RESPONSE_CODES | {name: code for code, name in enumerate(names, FIRST_STIMULUS_CODE)}


def format_stimulus_name(table: Table, condition: Iterable[str] = ()) -> str:
    return "/".join([table.name, *condition])


def add_trigger_columns(paradigm: Paradigm[Any]) -> Paradigm[Any]:
    """Return `paradigm` with `trigger_code` in each table of stimuli. Its levels are the codes."""
    codes, tasks = assign_trigger_codes(paradigm.tasks), []
    for task in paradigm.tasks:
        names = [*_list_stimulus_names(task), *RESPONSE_CODES]
        column = Column(
            TRIGGER_COLUMN,
            "integer",
            "The code that was sent at the onset, if the station has triggers; n/a if the port "
            "failed. The levels include the task's other codes, which are only in the recording.",
            levels={str(codes[name]): name for name in names},
            **SCHEDULED_ONLY,
        )
        extended = {
            table.name: replace(table, columns=(*table.columns, column))
            for table in _list_stimulus_tables(task)
            if all(each.name != TRIGGER_COLUMN for each in table.columns)
        }
        tasks.append(replace(task, tables=tuple(extended.get(t.name, t) for t in task.tables)))
    return replace(paradigm, tasks=tuple(tasks))


def _list_stimulus_tables(task: TaskSpec) -> list[Table]:
    """Return the timed tables of `task`, except its logs of input, which have no key."""
    return [t for t in task.tables if t.suffix == "events" and (t.key or t.name == task.name)]


def _list_stimulus_names(task: TaskSpec) -> list[str]:
    names = [
        format_stimulus_name(table, parts)
        for table in _list_stimulus_tables(task)
        for parts in (*table.list_conditions(), *([name] for name in table.later_onset_names))
    ]
    return [*names, f"{task.name}/{OTHER_STIMULUS}"] if names else []
