"""The dialogs that ask the assistant for a participant and show the verdict."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tempolearn.data.enrolment import Verdict
from tempolearn.data.enrolment_checks import find_resumable_row, list_resumable_ids
from tempolearn.data.inclusion import AWAITING_SESSION, verdicts
from tempolearn.data.session_progress import find_next_session
from tempolearn.data.study import Study
from tempolearn.data.tables import get_participants_table
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.hardware import require_display


def run_with_participant_dialog(
    study: Study,
    run: Callable[[str, bool, dict[str, Any]], Verdict],
    notes: Sequence[str] = (),
    default_group: str | None = None,
) -> Verdict | None:
    """Ask for a participant, call `run`, and show its verdict. Return None on Cancel."""
    require_display()
    from tempolearn.experiment.adapters.dialog import ask_participant, show_message

    title = study.path.resolve().name + (" (pilot)" if study.pilot else "")
    answer = ask_participant(
        title,
        label_resumable_ids(study),
        lambda entries: parse_dialog_entries(study, entries),
        notes=notes,
        groups=study.current_settings.sample.groups,
        default_group=default_group,
    )
    if answer is None:
        return None
    entries, resume = answer
    try:
        verdict = run(
            entries["participant_id"],
            resume,
            {} if resume else parse_dialog_entries(study, entries),
        )
    except UserError as error:
        show_message(str(error))
        raise
    show_message(str(verdict))
    return verdict


def label_resumable_ids(study: Study) -> dict[str, str]:
    """Return the label of each participant who has an unfinished session or a session due."""
    labels = {}
    for participant_id in list_resumable_ids(study):
        labels[participant_id] = f"{participant_id}: unfinished"
        with suppress(UserError):  # A resume reports a record that cannot be read.
            if session := find_next_session(study.get_files(participant_id)):
                suffix = " (overdue)" if session.get_state() == "overdue" else ""
                labels[participant_id] = f"{participant_id}: session {session.number}{suffix}"
                labels[participant_id] += _describe_exclusion(study, participant_id)
    return labels


def _describe_exclusion(study: Study, participant_id: str) -> str:
    """Return a label's suffix if the completed sessions already make the participant unusable."""
    rows = study.participants(allow_undecodable=True)
    verdict = verdicts(study, participants=rows[rows["participant_id"] == participant_id]).iloc[0]
    if verdict["usable"] or verdict["rule"] == AWAITING_SESSION:
        return ""
    return f" (not usable: {verdict['rule'].replace('_', ' ')})"


def parse_dialog_entries(study: Study, entries: dict[str, str]) -> dict[str, Any]:
    """Return a new participant's cells. Raise `UserError` if one of `entries` is invalid."""
    details: dict[str, Any] = {name: text for name, text in entries.items() if text}
    if "participant_id" not in details:
        raise UserError("Type the participant's ID.")
    find_resumable_row(study, details.pop("participant_id"), resume=False)
    if study.current_settings.sample.groups and GROUP_COLUMN not in details and not study.pilot:
        raise UserError("Choose the participant's group.")
    if "experimenter" not in details and not study.pilot:
        raise UserError("Type your initials.")
    if age := details.get("age", "").replace(",", "."):
        _, max_age = get_participants_table(study.paradigm)["age"].bounds
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", age) or float(age) > max_age:
            raise UserError("Type the age as a number of years, or leave it empty.")
        details["age"] = float(age)
    return details
