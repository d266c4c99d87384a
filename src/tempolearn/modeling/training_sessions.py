"""Reading the trials on which each participant's network is trained."""

import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tempolearn.data.integrity import find_damage
from tempolearn.data.provenance import SessionFingerprint, compute_fingerprints
from tempolearn.data.session_plan import list_sessions, list_table_names
from tempolearn.data.study import Study, split_batches
from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import MAX_PARTICIPANTS
from tempolearn.modeling.adapter import NetworkAdapter, Tables
from tempolearn.schema import PUBLIC, Table

TrialDescriptions = dict[str, pd.DataFrame]
"""By table, the columns of a participant's stored rows that a network's rows repeat."""


@dataclass(frozen=True)
class TrainingSession:
    """The trials on which one network is trained, and the data that they were taken from."""

    slot: int
    tables: Tables
    """The result of `NetworkAdapter.select_trials`."""
    fingerprint: SessionFingerprint


def read_training_sessions(
    study: Study, adapter: NetworkAdapter
) -> Iterator[tuple[str, TrainingSession, TrialDescriptions]]:
    """Yield the ID and data of each included participant who has at least two main trials."""
    participants = study.participants()
    participants = participants[participants["exclude"] == 0]
    damage = find_damage(study, participants, tables_only=True)
    for message in damage.describe_items():
        warnings.warn(message, stacklevel=3)
    read_schedule = create_schedule_reader(study)
    for batch in split_batches(participants["participant_id"].tolist()):
        tables = {
            name: study.table(name, damage.filter_ids(name, batch)) for name in adapter.table_names
        }
        staged = {name: _add_stages(study, name, table) for name, table in tables.items()}
        rows = {name: table.groupby("participant_id").indices for name, table in staged.items()}
        main_rows = rows[adapter.table_names[0]]
        trained_ids = [str(key) for key, indices in main_rows.items() if len(indices) > 1]
        for participant_id, fingerprint in compute_fingerprints(study, tables, trained_ids).items():
            stored = {
                name: staged[name].iloc[rows[name].get(participant_id, [])] for name in tables
            }
            schedule = read_schedule(participant_id)
            trials = adapter.select_trials(schedule, stored)
            descriptions = {
                name: frame.filter(_list_trial_columns(study.definition.tables[name], schedule))
                for name, frame in stored.items()
            }
            yield participant_id, TrainingSession(schedule.slot, trials, fingerprint), descriptions


def _add_stages(study: Study, name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `stage`. Of the sampled answers in a network's table, keep the first."""
    if "draw" in table:
        table = table[table["draw"].fillna(1) == 1]
    plan = list_sessions(study.settings)
    steps = [(number, task) for number, each in enumerate(plan, 1) for task in each.tasks]
    stage_by_session = np.full(len(plan) + 1, len(steps))
    for stage, (number, task) in enumerate(steps):
        if name in list_table_names(study.definition, [task]):
            stage_by_session[number] = stage
    return table.assign(stage=stage_by_session[table.get("session", 1)])


def _list_trial_columns(table: Table, schedule: Schedule) -> list[str]:
    """Return the columns that describe a trial, as opposed to the participant's response.

    They are the scheduled ones. Without a schedule, they are the public columns that every
    network's table has, and the adapter replaces any response among them.
    """
    if table.name in schedule.tables:
        columns = [column for column in table.columns if column.name in schedule.tables[table.name]]
    else:
        columns = [
            column
            for column in table.columns
            if not column.nullable and column.default is None and column.privacy_choice == PUBLIC
        ]
    return ["session", *(column.name for column in columns if not column.networks_only)]


def create_schedule_reader(study: Study) -> Callable[[str], Schedule]:
    """Return a function from a participant ID to the schedule. Imported data's has no tables.

    The slot seeds the network. An imported participant's is a hash of the ID, so that it does not
    depend on the other participants.
    """
    if not study.is_imported:
        return study.schedule
    conditions = study.participants().set_index("participant_id")["condition"]

    def create_schedule(participant_id: str) -> Schedule:
        slot = zlib.crc32(participant_id.encode()) % MAX_PARTICIPANTS + 1
        return Schedule(slot, {"condition": conditions[participant_id]}, {})

    return create_schedule
