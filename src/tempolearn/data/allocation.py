"""Allocation of slots to the participants at a station. It needs no network.

A cycle is a run of slots that has each combination of the between-participant factors once. Cycles
are dealt to the stations in turn, so a station's slots stay its own when the sample size changes.
The group is one of those factors, so each slot is reserved for one group.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count

import pandas as pd

from tempolearn.data.groups import get_groups
from tempolearn.data.inclusion import AWAITING_SESSION, verdicts
from tempolearn.data.locks import is_running
from tempolearn.data.participant_ids import find_duplicates
from tempolearn.data.study import SETTINGS_FILE, Study
from tempolearn.data.withdrawals import read_withdrawals
from tempolearn.design.factory import get_factors, list_factor_combinations
from tempolearn.design.schedule import get_planned_slot
from tempolearn.design.study_settings import GROUP_COLUMN, MAX_PARTICIPANTS, StudySettings
from tempolearn.errors import UserError, format_suggestion


def get_station_quota(settings: StudySettings, station: str) -> range:
    """Return the indices, counted from 0, of the planned participants that `station` tests."""
    index, stations = _get_station_index(settings, station)
    participant_count = settings.sample.participants
    return range(participant_count * index // stations, participant_count * (index + 1) // stations)


def iterate_station_slots(settings: StudySettings, station: str) -> Iterator[int]:
    """Yield the slots of `station` in order: its quota, then the spare ones.

    It enters each cycle where the previous station's quota ends, which balances the whole sample.
    """
    (index, stations), cycle = _get_station_index(settings, station), _get_cycle_length(settings)
    start = get_station_quota(settings, station).start
    for before in range(index * cycle, MAX_PARTICIPANTS, stations * cycle):
        slots = (before + (start + step) % cycle + 1 for step in range(cycle))
        yield from (slot for slot in slots if slot <= MAX_PARTICIPANTS)


def find_next_slot(
    study: Study, participants: pd.DataFrame, station: str, group: str | None = None
) -> int:
    """Return the first slot of `station` whose participant is not usable, running or waiting.

    With a `group`, only the slots of that group are considered.
    The slot of an excluded or unfinished participant is reassigned, with a new sequence. After its
    quota, a station continues in the same balanced order. Raise `UserError` if no slot is free.
    """
    settings = study.current_settings
    if study.pilot:
        settings = settings.changed(sample={"stations": []})
    slots = read_recorded_slots(study, participants).dropna().astype(int)
    is_holder = _find_slot_holders(study, participants)
    if group:
        is_holder &= get_groups(participants) == group
    holders = Counter(map(get_planned_slot, slots[is_holder]))
    station_slots = list(iterate_station_slots(settings, station))

    def is_in_group(slot: int) -> bool:
        return not group or get_factors(settings, slot)[GROUP_COLUMN] == group

    # A participant who resumes after being replaced, or whose group was corrected, fills a
    # later slot in the same cell.
    surplus: Counter[str | int] = Counter()
    for slot in holders.keys() & station_slots:
        surplus[get_factors(settings, slot)["condition"]] += holders[slot] - is_in_group(slot)
    for slot in filter(is_in_group, station_slots):
        if slot in holders:
            continue
        cell = get_factors(settings, slot)["condition"]
        if not surplus[cell]:
            taken = {*slots, *(withdrawal.slot for withdrawal in read_withdrawals(study.root))}
            return next(new for new in count(slot, MAX_PARTICIPANTS) if new not in taken)
        surplus[cell] -= 1
    raise UserError(f"Station '{station}' has filled its part of {MAX_PARTICIPANTS:,} slots.")


def read_recorded_slots(study: Study, participants: pd.DataFrame) -> pd.Series:
    """Return each row's slot, from the session record if that is readable."""
    recorded = {
        name: r.slot for name, r in study.read_records(participants["participant_id"]).items()
    }
    return participants["participant_id"].map(recorded).astype(float).fillna(participants["slot"])


def describe_shared_slots(ids: Iterable[str], slots: Iterable[float]) -> list[str]:
    """Return a sentence on participants who had the same slot, if there are any."""
    holders = pd.Series(list(ids), index=list(slots), dtype="str").groupby(level=0).agg(list)
    shared = [" and ".join(group) for group in holders if len(group) > 1]
    if not shared:
        return []
    more = f", and {len(shared) - 3} more groups" * (len(shared) > 3)
    return [
        f"Some participants share a slot, and so a sequence: {', '.join(shared[:3])}{more}. Their "
        f"data counts. To keep rooms apart, name them under stations in {SETTINGS_FILE}."
    ]


def _get_station_index(settings: StudySettings, station: str) -> tuple[int, int]:
    stations, name = settings.sample.stations, station.strip().lower()
    if stations and name not in stations:
        raise UserError(
            f"This station is named '{station}', which is not among the stations in "
            f"{SETTINGS_FILE}. Correct the name in the station file. "
            f"{format_suggestion(name, stations)}"
        )
    return (stations.index(name), len(stations)) if stations else (0, 1)


def _get_cycle_length(settings: StudySettings) -> int:
    return len(list_factor_combinations(settings))


def _find_slot_holders(study: Study, participants: pd.DataFrame) -> pd.Series:
    """Return which rows occupy their slot. Every pilot does, so that pilots cycle through cells."""
    ids, is_counted = participants["participant_id"], participants["exclude"] == 0
    is_counted &= ~ids.isin(list(find_duplicates(study.root, ids)))
    is_holder = (participants["status"] == "complete") & (participants["usable"] != 0)
    incomplete = (participants["status"] == "incomplete") & is_counted
    is_holder |= ids.isin([name for name in ids[incomplete] if is_running(study.root, name)])
    for row in participants.index[incomplete & ~is_holder]:
        # An edited condition in one row must not prevent the next session.
        with suppress(UserError):
            verdict = verdicts(study, participants=participants.loc[[row]]).iloc[0]
            is_holder[row] = verdict["usable"] or verdict["rule"] == AWAITING_SESSION
    return (is_holder & is_counted) | study.pilot
