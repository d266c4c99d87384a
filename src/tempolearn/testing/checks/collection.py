"""Checks of the design and of data collection."""

import pandas as pd

from tempolearn.data.allocation import find_next_slot
from tempolearn.data.merge.join import merge_studies
from tempolearn.data.study import Study
from tempolearn.design.factory import (
    default_settings,
    get_factors,
    list_factor_combinations,
    make_schedule,
)
from tempolearn.design.schedule import get_planned_slot
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.experiment.participant_dialog import label_resumable_ids, parse_dialog_entries
from tempolearn.testing.checks.fixture import PARTICIPANT_IDS, SEED, CheckFixture, require
from tempolearn.testing.simulated_screen import START_TIME, SimulatedCrash

MAX_CHECKED_SLOTS = 12
CRASH_FRACTION = 0.6


def check_design(fixture: CheckFixture) -> None:
    """Check the factors and schedules of the default and of the shortened settings."""
    paradigm = fixture.paradigm
    factor_names = {"condition", *(column.name for column in paradigm.factor_columns)}
    for settings in (default_settings(paradigm.name, SEED), fixture.empty_study.settings):
        combinations = list_factor_combinations(settings)
        require(combinations, "list_factor_combinations must return at least one combination.")
        for factors in combinations:
            require(
                factors.keys() == factor_names and combinations.count(factors) == 1,
                f"list_factor_combinations returned {factors}. Each combination must occur once, "
                f"with the keys {sorted(factor_names)}: condition and those of factor_columns.",
            )
        for slot in range(1, min(len(combinations), MAX_CHECKED_SLOTS) + 1):
            schedule = make_schedule(settings, slot)
            require(
                schedule.to_json() == make_schedule(settings, slot, audit=False).to_json(),
                f"build_schedule_tables gave two different schedules for slot {slot}. Draw only "
                "from create_rng(settings.seed, slot, purpose).",
            )
            for name, table in schedule.tables.items():
                lengths = {column: len(values) for column, values in table.items()}
                require(
                    len(set(lengths.values())) == 1,
                    f"The scheduled {name} columns must have the same length; got {lengths}.",
                )
            for task in paradigm.tasks:
                require(
                    task.name in schedule.tables or task.row_count,
                    f"The task {task.name} needs a table of that name from build_schedule_tables, "
                    "or a row_count in its TaskSpec.",
                )
        if paradigm.redraw_trials:
            _check_redrawn_trials(settings, [task.name for task in paradigm.tasks])


def _check_redrawn_trials(settings: StudySettings, task_names: list[str]) -> None:
    """Check that a second session with the same tasks has a reproducible schedule."""
    repeated = settings.changed(sessions=[{"tasks": task_names}] * 2)
    first, second, again = (make_schedule(repeated, 1, session=n) for n in (1, 2, 2))
    require(
        second.to_json() == again.to_json(),
        "redraw_trials gave two different schedules. Draw only from its generators.",
    )
    for name, table in first.tables.items():
        require(
            second.tables[name].keys() == table.keys(),
            f"redraw_trials must give {name} the columns {list(table)}.",
        )


def check_pilot(fixture: CheckFixture) -> None:
    """Run a whole pilot session, which must be stored apart from the study's data."""
    fixture.run_sitting("east", pilot=True)
    _check_stored_trials(Study.open(fixture.open_study(), pilot=True), PARTICIPANT_IDS["east"])
    require(fixture.open_study().participants().empty, "The pilot is listed as a participant.")


def check_session(fixture: CheckFixture) -> None:
    """Run each task alone, as `--task` does, and record its duration."""
    schedule = make_schedule(fixture.empty_study.settings, 1)
    for task in fixture.paradigm.tasks:
        if task.row_count or schedule.list_rows(task.name):
            verdict, screen = fixture.run_sitting("east", task=task.name)
            fixture.task_durations_s[task.name] = screen.shown_scenes[-1][0] - START_TIME
    _check_stored_trials(fixture.open_study(), verdict.participant_id)
    require(
        verdict.usable,
        f"{verdict} Make the scripted participant pass the inclusion rules, or correct the rules.",
    )


def check_resume(fixture: CheckFixture) -> None:
    """Crash inside each task and resume it. No trial may be lost or repeated."""
    participant_id = PARTICIPANT_IDS["west"]
    for name, duration_s in fixture.task_durations_s.items():
        try:
            fixture.run_sitting("west", CRASH_FRACTION * duration_s, task=name)
        except SimulatedCrash:
            study = fixture.open_study("west")
            require(
                participant_id in label_resumable_ids(study),
                f"After a crash in {name}, the dialog does not offer to resume {participant_id}.",
            )
            if len(study.table(name)) < _count_planned_rows(study, participant_id, name):
                fixture.run_sitting("west", task=name)
    _check_stored_trials(fixture.open_study("west"), participant_id)


def check_dialog(fixture: CheckFixture) -> None:
    """The dialog must accept a new participant's entries, and refuse an ID that is in use."""
    study, entries = fixture.open_study(), {"experimenter": "AB", "age": "21"}
    details = parse_dialog_entries(study, entries | {"participant_id": "003"})
    require(details.get("age") == 21, f"The dialog read {entries} as {details}.")
    try:
        parse_dialog_entries(study, entries | {"participant_id": PARTICIPANT_IDS["east"]})
    except UserError:
        return
    require(False, "The dialog accepted the ID of a finished participant.")


def check_merge(fixture: CheckFixture) -> None:
    """Merge the second station's session into the first station's study."""
    source = fixture.open_study("west")
    merge_studies(fixture.open_study(), source)
    merged = fixture.open_study()
    for name in fixture.paradigm.tables:
        require(
            merged.table(name, [PARTICIPANT_IDS["west"]]).equals(source.table(name)),
            f"The {name} table changed in the merge.",
        )
    require(merged.find_altered_files().empty, "The merged study has altered files.")


def check_allocation(fixture: CheckFixture) -> None:
    """Each participant must have their own slot with its factors, and the next gets a new one."""
    study = fixture.open_study()
    participants = study.participants()
    for row in participants.to_dict("records"):
        factors = get_factors(study.settings, int(row["slot"]))
        stored = {name: row[name] for name in factors}
        require(
            stored == factors,
            f"Slot {row['slot']} has the factors {factors}, but participants.csv has {stored}. "
            "Give each of factor_columns the kind of its values.",
        )
    slots = [*participants["slot"], get_planned_slot(find_next_slot(study, participants, "east"))]
    require(len(set(slots)) == len(slots), f"A slot was allocated twice: {slots}.")


def _count_planned_rows(study: Study, participant_id: str, task_name: str) -> int:
    task = next(task for task in study.definition.tasks if task.name == task_name)
    return task.row_count or len(study.schedule(participant_id).list_rows(task_name))


def _check_stored_trials(study: Study, participant_id: str) -> None:
    """Check that each task has its planned rows, and that they repeat the scheduled values."""
    for task in study.definition.tasks:
        row_count = len(study.table(task.name, [participant_id]))
        expected_count = _count_planned_rows(study, participant_id, task.name)
        require(
            row_count == expected_count,
            f"The task {task.name} stored {row_count} rows; expected {expected_count}. It must "
            "write one row for each of session.list_remaining_trials, or row_count rows in all.",
        )
    schedule = study.schedule(participant_id)
    for name in study.tables:
        stored, planned = (
            study.table(name, [participant_id]),
            pd.DataFrame(schedule.tables.get(name)),
        )
        for column in planned.columns.intersection(stored.columns):
            try:
                pd.testing.assert_series_equal(
                    stored[column].astype(object), planned[column].astype(object), atol=1e-5
                )
            except AssertionError:
                require(
                    False,
                    f"The stored {column} column of {name} differs from the schedule. Save the "
                    "scheduled values with each response: end_trial(table, trial | outcome).",
                )
