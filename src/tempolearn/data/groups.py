"""Checking the group that a participant is given, at enrolment and in `participants.csv`."""

import pandas as pd

from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.study import SETTINGS_FILE, Study
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError, format_suggestion


def parse_group(study: Study, typed_group: object) -> str | None:
    """Return a new participant's group. It is None without groups, and optional in a pilot."""
    groups, name = study.current_settings.sample.groups, str(typed_group or "").strip().lower()
    if name and not groups:
        raise UserError(
            f"The group '{name}' was given, but {SETTINGS_FILE} has no groups under [sample]."
        )
    if name and name not in groups:
        raise UserError(f"'{name}' is not a group. {format_suggestion(name, groups)}")
    if groups and not name and not study.pilot:
        raise UserError(f"A new participant needs --group, which is one of: {', '.join(groups)}.")
    return name or None


def get_groups(participants: pd.DataFrame) -> pd.Series:
    """Return each row's group, which is missing if the column is."""
    return participants.reindex(columns=[GROUP_COLUMN])[GROUP_COLUMN].astype("str")


def check_group_cells(study: Study, participants: pd.DataFrame) -> None:
    """Raise `UserError` unless each row, indexed by participant ID, has one of the groups."""
    if not (groups := study.settings.sample.groups) or study.pilot:
        return
    cells = get_groups(participants)
    for participant_id, cell in cells[~cells.isin(groups)].items():
        stored = f"no {GROUP_COLUMN}" if pd.isna(cell) else f"{GROUP_COLUMN} '{cell}'"
        raise UserError(
            f"{participant_id} has {stored} in {study.root / PARTICIPANTS_FILE}. Write one of: "
            f"{', '.join(groups)}."
        )
