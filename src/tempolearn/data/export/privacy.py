"""Removing private data from exports and reports, unless `include` releases it.

A column's privacy is declared on its `Column`, and free text is private by default. A session's
metadata is released by name, so any key that is added later stays private.
"""

from collections.abc import Collection
from typing import Any

import pandas as pd

from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import Sitting
from tempolearn.data.tables import get_participants_table
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.schema import PRIVACY_CHOICES, PUBLIC, Table

PUBLIC_SITTING_KEYS = (
    *("onset", "refresh_hz", "measured_flip_hz", "refresh_jitter_ms", "vertical_sync"),
    *("virtual_display", "size", "windowed", "scale", "layout_pixels_per_degree"),
    *("input_backend", "stamped_mice", "sound_latency", "versions"),
    *("spoiled_rows", "saved_rows", "is_paused", "scanner_runs", "trigger_codes"),
)
# Not `detail`, which may name a device.
PUBLIC_INTERRUPTION_KEYS = ("cause", "task", "trial", "onset", "duration")
# BIDS recommends this cap, since a greater age may identify a person.
MAX_EXPORTED_AGE = 89


def check_choices(include: Collection[str]) -> None:
    """Raise `UserError` unless `include` is a valid combination of `PRIVACY_CHOICES`."""
    for choice in include:
        if choice not in PRIVACY_CHOICES:
            raise UserError(
                f"include has '{choice}', which is not a choice. "
                f"{format_suggestion(choice, PRIVACY_CHOICES)}"
            )
    if "eye_data" in include and "dates" not in include:
        raise UserError("An EDF holds the date of its session, so --eye-data needs --dates too.")


def list_omitted_data(settings: StudySettings, include: Collection[str]) -> list[str]:
    """Return a description of each kind of private data that `include` does not release."""
    has_private_items = settings.questionnaires and "answers" not in include
    return [
        meaning
        for choice, meaning in PRIVACY_CHOICES.items()
        if choice not in include and (choice != "questionnaires" or has_private_items)
    ]


def redact_table(frame: pd.DataFrame, table: Table, include: Collection[str] = ()) -> pd.DataFrame:
    """Return `frame` without the private data that `include` does not release.

    Parameters
    ----------
    frame
        A result of `Study.table` or `Study.participants`.
    table
        Its declaration, such as a value of `study.tables`.
    include
        Keys of `PRIVACY_CHOICES`.

    Returns
    -------
    pandas.DataFrame
        Private and undeclared columns are dropped, but one with `public_where` keeps its public
        rows. `age` is capped at `MAX_EXPORTED_AGE`.
    """
    declared, kept = {column.name: column for column in table.columns}, {}
    # In participants.csv, columns with these names would be the lab's own.
    added_by_reader = () if "participant_id" in declared else ("session", "scanner_run")
    for name, values in frame.items():
        column = declared.get(name)
        choice = column.privacy_choice if column else "added_columns"
        if name in ("participant_id", *added_by_reader) or choice == PUBLIC or choice in include:
            kept[name] = values.clip(upper=MAX_EXPORTED_AGE) if name == "age" else values
        elif column and column.public_where:
            key, public_value = column.public_where
            kept[name] = values.where(frame[key] == public_value)
    return pd.DataFrame(kept, index=frame.index, copy=False)


def redact_participants(
    participants: pd.DataFrame, paradigm: str, include: Collection[str]
) -> pd.DataFrame:
    """Apply `redact_table` to rows of `Study.participants`."""
    return redact_table(participants, get_participants_table(paradigm), include)


def redact_settings(settings: StudySettings, include: Collection[str]) -> StudySettings:
    """Return `settings` without the lab's paths, and without station names unless included."""
    stations = settings.sample.stations
    if "stations" not in include:
        stations = tuple(f"room{number}" for number, _ in enumerate(stations, 1))
    stimulus_directory = "stimuli" if settings.stimuli.folder else ""
    return settings.changed(sample={"stations": stations}, stimuli={"folder": stimulus_directory})


def redact_record(record: SessionRecord, include: Collection[str]) -> dict[str, Any]:
    """Return the public part of `record`. `id_changes` is never public: an ID may be a name."""
    sitting_keys = [*PUBLIC_SITTING_KEYS, *["started"] * ("dates" in include)]
    return {
        "source": record.source,
        "paradigm": record.paradigm,
        "tasks": record.tasks,
        "slot": record.slot,
        "factors": record.factors,
        "tempolearn_version": record.tempolearn_version,
        "design": record.settings["design"],
        "timing": record.settings["timing"],
        "sittings": [_redact_sitting(sitting, sitting_keys) for sitting in record.sittings],
        "simulation": record.simulation,
    }


def _redact_sitting(sitting: Sitting, public_keys: Collection[str]) -> dict[str, Any]:
    redacted: dict[str, Any] = {key: value for key, value in sitting.items() if key in public_keys}
    if "interruptions" in sitting:
        redacted["interruptions"] = [
            {key: interruption.get(key) for key in PUBLIC_INTERRUPTION_KEYS}
            for interruption in sitting["interruptions"]
        ]
    return redacted
