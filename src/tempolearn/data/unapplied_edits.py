"""Finding edits to `participants.csv` that an analysis or export would silently ignore."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from tempolearn.data.files import is_system_file
from tempolearn.data.participants_file import (
    LIMIT_MB,
    PARTICIPANTS_FILE,
    check_exclude_column,
    parse_participants,
)
from tempolearn.data.tables import get_participants_table
from tempolearn.data.tabular.reader import parse_table
from tempolearn.data.tabular.sheets import MissingHeaderError
from tempolearn.data.tabular.workbooks import SAVED_TABLE_SUFFIXES, read_any_sheet
from tempolearn.errors import UserError
from tempolearn.text_files import read_bytes

EDITABLE_COLUMNS = ("exclude", "exclude_reason", "age", "gender", "handedness", "notes")


def check_participant_edits(root: Path, paradigm: str) -> None:
    """Check that every edit to the participants table in `root` takes effect.

    Commands that produce results call this. `run` does not, so that a session can always start.

    Raises
    ------
    UserError
        If the file's encoding is not Unicode, its `exclude` column is missing, an `exclude_reason`
        has no `exclude`, or a copy beside the file has an edit that the file lacks.
    """
    if not (path := root / PARTICIPANTS_FILE).exists():
        return
    sheet, participants = parse_participants(path, paradigm, read_bytes(path, LIMIT_MB))
    sheet.check_encoding()
    check_exclude_column(sheet)
    has_only_reason = participants["exclude_reason"].notna() & (participants["exclude"] == 0)
    if ids := participants.loc[has_only_reason, "participant_id"].tolist():
        others = f" (and {len(ids) - 1} more)" if len(ids) > 1 else ""
        raise UserError(
            f"{path}, row {sheet.rows[has_only_reason.argmax()]}: {ids[0]}{others} has an "
            "exclude_reason, but exclude is not 1. Set exclude to 1 to exclude the participant, "
            "or move the text to notes to include them."
        )
    for copy_path in find_participant_copies(root):
        _check_copy(copy_path, paradigm, participants)


def find_participant_copies(root: Path) -> list[Path]:
    """Return the sheets in `root` that are named like `participants.csv`, other than that file.

    Sync clients, file managers and spreadsheets all keep the stem in the name of a copy.
    """
    return [
        path
        for path in sorted(root.iterdir())
        if Path(PARTICIPANTS_FILE).stem in path.name.lower()
        and path.suffix.lower() in SAVED_TABLE_SUFFIXES
        and not is_system_file(path.name)
        and path.is_file()
        and not path.samefile(root / PARTICIPANTS_FILE)
    ]


def _check_copy(path: Path, paradigm: str, participants: pd.DataFrame) -> None:
    """Raise `UserError` if the copy at `path` has an editable value that `participants` lacks."""
    remedy = (
        f"Only {PARTICIPANTS_FILE} is read. Transfer any edits that should apply to it, then move "
        f"'{path.name}' out of the study directory."
    )
    try:
        copy = _read_editable_cells(path, paradigm)
    except MissingHeaderError:
        return  # An unrelated sheet.
    except UserError as error:
        raise UserError(f"{path} cannot be checked for edits. {error}\n{remedy}") from error
    current = participants.set_axis(_normalize_ids(participants)).reindex(_normalize_ids(copy))
    current = current.set_axis(copy.index)
    # A row that only the copy has belongs to another station, or has an ID that was corrected.
    is_relevant = current["participant_id"].notna() | (copy["exclude"] == 1)
    for name in EDITABLE_COLUMNS:
        is_set = copy[name] == 1 if name == "exclude" else copy[name].notna()
        if (is_edited := is_relevant & is_set & (copy[name] != current[name])).any():
            participant_id, value = copy.loc[is_edited, ["participant_id", name]].iloc[0]
            shown = repr(value[:60]) if isinstance(value, str) else f"{value:g}"
            raise UserError(
                f"{path} has {name} = {shown} for {participant_id}, and {PARTICIPANTS_FILE} does "
                f"not. {remedy}"
            )


def _read_editable_cells(path: Path, paradigm: str) -> pd.DataFrame:
    declared = get_participants_table(paradigm)
    columns = (
        replace(declared["participant_id"], nullable=True),
        *(declared[name] for name in EDITABLE_COLUMNS),
    )
    table = replace(declared, columns=columns, key=())
    return parse_table([read_any_sheet(path, table)], table).dropna(subset="participant_id")


def _normalize_ids(frame: pd.DataFrame) -> pd.Index:
    return pd.Index(frame["participant_id"].str.lower().str.removeprefix("sub-"))
