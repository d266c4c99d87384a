"""Finding damaged participant files, and deciding how much of a session each one invalidates.

Damage is local: it removes at most one participant, and never stops work on the others.
"""

from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tempolearn.data.damage import Damage
from tempolearn.data.damage import DamageReport as DamageReport
from tempolearn.data.files import list_directory_ids
from tempolearn.data.participant_checks import ParticipantCheck, get_recorded_cells
from tempolearn.data.participant_ids import find_duplicates
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.withdrawals import find_withdrawn_ids

if TYPE_CHECKING:
    from tempolearn.data.study import Study


def find_damage(
    study: "Study",
    participants: pd.DataFrame | None = None,
    *,
    tables_only: bool = False,
    intact_ids: Container[str] = (),
) -> DamageReport:
    """Check participants' files against their checksums, their schedules and each other.

    Parameters
    ----------
    study
        The study to check.
    participants
        Rows of `study.participants()`. By default all rows are checked, and directories without a
        row are reported too.
    tables_only
        Skip the checksums of eye-tracking and other files, which never invalidate any data.
    intact_ids
        Participants whose files and row are known to be undamaged. They may still be duplicates.
    """
    all_participants = study.participants(allow_undecodable=True)
    originals = find_duplicates(study.root, all_participants["participant_id"])
    settings = {} if study.pilot else study.settings.model_dump(mode="json")
    expected_settings = {
        name: settings.get(name)
        for name in ("seed", "design", "timing", "sessions", "questionnaires", "practice")
    }
    items: list[Damage] = []
    for row in (all_participants if participants is None else participants).to_dict("records"):
        if original := originals.get(name := row["participant_id"]):
            detail = f"the same session as {original}; move one of them and its row out"
            items.append(Damage(name, name, "duplicate", "participant", detail))
        elif name not in intact_ids:
            check = ParticipantCheck(study, study.get_files(name), row)
            items += check.find_damage(expected_settings, tables_only)
    if participants is None:
        items += _find_unlisted_directories(study.root, all_participants["participant_id"])
    return DamageReport(tuple(items))


def apply_recorded_factors(study: "Study", participants: pd.DataFrame) -> pd.DataFrame:
    """Return rows of `study.participants()` with the source, slot and factors of session.json.

    Users edit `participants.csv`, so the record takes precedence wherever it is readable.
    """
    records = study.read_records(participants["participant_id"])
    values = {name: get_recorded_cells(record) for name, record in records.items()}
    recorded = pd.DataFrame.from_dict(values, orient="index").reindex(
        participants["participant_id"]
    )
    columns = {
        name: recorded[name].set_axis(participants.index).astype(column.dtype).fillna(column)
        for name, column in participants.items()
        if name in recorded
    }
    return participants.assign(**columns)


def _find_unlisted_directories(root: Path, participant_ids: Iterable[str]) -> Iterator[Damage]:
    known_names = {name.lower() for name in participant_ids} | find_withdrawn_ids(root)
    detail = (
        f"it has no row in {PARTICIPANTS_FILE} and is ignored; move it out of the study or, "
        "if it was renamed, restore its name and use `tempolearn rename`"
    )
    for name in list_directory_ids(root):
        if name.lower() not in known_names:
            yield Damage(name, name, "unlisted", "none", detail)
