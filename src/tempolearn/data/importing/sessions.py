"""Numbering a source's sessions, and listing the tasks of each."""

import re
from collections.abc import Mapping, Sequence

from tempolearn.data.importing.collector import RowGroup
from tempolearn.data.importing.report import format_names
from tempolearn.data.importing.source_files import get_natural_key
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.design.study_settings import MAX_SESSION_COUNT, StudySettings
from tempolearn.errors import UserError


def number_sessions(
    groups: Sequence[RowGroup], ordered_labels: Sequence[str]
) -> dict[str | None, int]:
    """Return the number of each session label in `groups`, counted from 1.

    Without `ordered_labels`, the labels must differ only in a number, as `day1` and `day2` do.
    """
    file_names = {group.session: group.account.name for group in groups}
    labels = [label for label in file_names if label is not None]
    if not labels or (len(labels) == 1 and not ordered_labels):
        return dict.fromkeys(file_names, 1)
    if None in file_names:
        raise UserError(
            f"{file_names[None]} has no session, but {file_names[labels[0]]} has. Give every "
            "table a session, from a column or with {session} in files."
        )
    keys = {label: _get_label_key(label) for label in labels}
    ordered_keys = list(map(_get_label_key, ordered_labels)) or sorted(set(keys.values()))
    if len(ordered_keys) > MAX_SESSION_COUNT:
        raise UserError(
            f"The source has {len(ordered_keys):,} session labels, and the limit is "
            f"{MAX_SESSION_COUNT}. Is session mapped to the right column?"
        )
    if not ordered_labels and len({key[::2] for key in ordered_keys}) > 1:
        raise UserError(
            f"The order of the sessions {format_names(labels)} is not known. At the top of the "
            f'mapping, list them in order, as in sessions = ["{labels[0]}", "{labels[1]}"].'
        )
    for label, key in keys.items():
        if key not in ordered_keys:
            raise UserError(
                f"{file_names[label]} has the session '{label}', which is not in sessions = "
                f"{list(ordered_labels)}."
            )
    return {label: ordered_keys.index(key) + 1 for label, key in keys.items()}


def plan_sessions(
    settings: StudySettings, groups: Sequence[RowGroup], numbers: Mapping[str | None, int]
) -> StudySettings:
    """Return `settings` with the tasks that each session has rows of, unless it lists sessions."""
    if settings.sessions or (session_count := max(numbers.values())) == 1:
        return settings
    tasks = get_study_paradigm(settings).tasks
    present = {(numbers[group.session], group.table_name) for group in groups}
    sessions = []
    for number in range(1, session_count + 1):
        names = [t.name for t in tasks if any((number, x.name) in present for x in t.tables)]
        if not names:
            raise UserError(f"No file has rows of session {number}. Remove it from sessions.")
        sessions.append({"tasks": names})
    return settings.changed(sessions=sessions)


def _get_label_key(label: str) -> tuple[str | int, ...]:
    return get_natural_key(re.sub(r"(?i)^ses-", "", label))
