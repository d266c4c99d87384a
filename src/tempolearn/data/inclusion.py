"""Applying the inclusion rules, with a reason for each exclusion."""

from collections.abc import Mapping

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.damage import DamageReport
from tempolearn.data.groups import check_group_cells
from tempolearn.data.integrity import find_damage
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.record import SessionRecord
from tempolearn.data.session_plan import list_sessions, list_table_names, select_tasks
from tempolearn.data.study import Study
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm

# Checked last, so that it is the `rule` only of a participant who fails no other.
AWAITING_SESSION = "awaiting_session"
BY_HAND = "by_hand"


def apply_rules(
    settings: StudySettings, tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return the paradigm's measures of `tables`, and by rule the reason for each failure."""
    rules = get_paradigm(settings.paradigm).inclusion_rules
    return rules.apply(settings, tables) if rules else (pd.DataFrame(), {})


@check_argument_types
def verdicts(
    study: Study,
    tables: Mapping[str, pd.DataFrame] | None = None,
    participants: pd.DataFrame | None = None,
    damage: DamageReport | None = None,
) -> pd.DataFrame:
    """Decide which participants are usable.

    Parameters
    ----------
    study
        The study to check. Networks are excluded only by hand or for damage.
    tables
        Results of `Study.table` by name, if they have been read already.
    participants
        Rows of `study.participants()`, to check only those.
    damage
        The result of `find_damage` for at least those rows, if it has been computed already.

    Returns
    -------
    pandas.DataFrame
        A row per participant: participant_id, condition, usable, rule, reason, and the measures.
        `rule` is the first rule failed and `reason` explains them all; both are missing for the
        usable. The rule `damaged` marks a session whose files cannot support a verdict, and
        `awaiting_session` a participant who is usable so far and has a session or, after `--task`,
        a task to come. The rules apply to each session separately; a measure is that of the first
        session that has it.

    Raises
    ------
    UserError
        If a condition in `participants.csv` contradicts the session's record, or a group there is
        not one of the study's.
    """
    participants = (
        study.participants(allow_undecodable=True) if participants is None else participants
    )
    if damage is None:
        damage = find_damage(study, participants[participants["exclude"] == 0], tables_only=True)
    participants = participants.set_index("participant_id")
    candidates = participants[participants["exclude"] == 0]
    damaged = _describe_damaged_sessions(damage, candidates.index)
    failures = [{BY_HAND: describe_manual_exclusions(participants), "damaged": damaged}]
    candidates = candidates.drop(index=damaged.index)
    if study.is_imported:
        paths = {name: study.get_files(name).list_paths() for name in candidates.index}
        empty_ids = [name for name in paths if not any(p.endswith(".csv") for p in paths[name])]
        failures.append({"unfinished": pd.Series("unfinished: no trials", empty_ids)})
    records = study.read_records(candidates.index)
    _check_conditions(study, candidates["condition"], records)
    check_group_cells(study, candidates)
    measures, awaited = pd.DataFrame(), []
    if study.source != "model":
        for session in range(1, study.session_count + 1):
            session_records = study.read_records(records, session) if session > 1 else records
            status = candidates["status"]
            if session > 1 and not study.is_imported:
                status = status[list(session_records)]
            session_measures, session_failures = _apply_session_rules(
                study,
                session,
                status,
                session_records,
                tables if study.session_count == 1 else None,
            )
            measures = (
                session_measures if session == 1 else measures.combine_first(session_measures)
            )
            prefix = f"session {session}: " if study.session_count > 1 else ""
            texts = {rule: prefix + text.astype("str") for rule, text in session_failures.items()}
            awaited.append({AWAITING_SESSION: texts.pop(AWAITING_SESSION, pd.Series(dtype="str"))})
            failures.append(texts)
        failures += [*awaited, {AWAITING_SESSION: _describe_awaited_sessions(study, records)}]
    rows = [
        (participant_id, rule, reason)
        for reasons_by_rule in failures
        for rule, reasons in reasons_by_rule.items()
        for participant_id, reason in reasons.items()
    ]
    reasons = pd.DataFrame(rows, columns=["participant_id", "rule", "reason"], dtype="str")
    summary = reasons.groupby("participant_id").agg({"rule": "first", "reason": "; ".join})
    result = participants[["condition"]].assign(usable=~participants.index.isin(summary.index))
    return result.join(summary).join(measures).rename_axis("participant_id").reset_index()


def describe_manual_exclusions(participants: pd.DataFrame) -> pd.Series:
    """Return the reason for each row of `participants` that has `exclude` 1."""
    reasons = participants.loc[participants["exclude"] == 1, "exclude_reason"]
    return "excluded by hand: " + reasons.fillna("no reason given")


def _apply_session_rules(
    study: Study,
    session: int,
    status: pd.Series,
    records: Mapping[str, SessionRecord],
    tables: Mapping[str, pd.DataFrame] | None,
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return one session's measures and failures for the participants in the index of `status`."""
    tables = {
        name: tables[name][tables[name]["participant_id"].isin(status.index)]
        if tables and name in tables
        else study.table(name, status.index, session=session)
        for name in study.definition.inclusion_table_names
    }
    failures = {}
    if not study.is_imported:  # Imported data has no planned row counts.
        unfinished = _describe_unfinished(study, session, status, tables, records)
        is_paused = unfinished.index.isin([n for n, record in records.items() if record.is_paused])
        failures = {"unfinished": unfinished[~is_paused], AWAITING_SESSION: unfinished[is_paused]}
    task_names = list_sessions(study.settings)[session - 1].tasks
    if tables.keys().isdisjoint(list_table_names(study.definition, task_names)):
        return pd.DataFrame(), failures
    measures, rule_failures = apply_rules(study.settings, tables)
    return measures, failures | rule_failures


def _describe_awaited_sessions(study: Study, records: Mapping[str, SessionRecord]) -> pd.Series:
    """Return a reason for each participant who has not begun a session with a main task."""
    reasons = {}
    for participant_id, record in records.items():
        if record.is_last_session:
            continue
        begun_count = len(study.get_files(participant_id).list_sessions())
        remaining = record.parse_fixed_settings()["sessions"][begun_count:]
        task_names = [name for session in remaining for name in session["tasks"]]
        if any(task.role == "main" for task in select_tasks(study.definition, task_names)):
            reasons[participant_id] = f"session {begun_count + 1} has not begun"
    return pd.Series(reasons, dtype="str")


def _describe_damaged_sessions(damage: DamageReport, participant_ids: pd.Index) -> pd.Series:
    reasons: dict[str, list[str]] = {}
    for item in damage.items:
        if item.effect == "participant" and item.participant_id in participant_ids:
            reasons.setdefault(item.participant_id, []).append(str(item))
    return pd.Series({name: "; ".join(texts) for name, texts in reasons.items()}, dtype="str")


def _check_conditions(
    study: Study, conditions: pd.Series, records: Mapping[str, SessionRecord]
) -> None:
    """Raise `UserError` on a mismatch, since the `exclude` cells may be on the wrong rows too."""
    for participant_id, record in records.items():
        if conditions[participant_id] != record.factors["condition"]:
            raise UserError(
                f"{study.root / PARTICIPANTS_FILE} says that {participant_id} is "
                f"{conditions[participant_id]}, but the session ran as "
                f"{record.factors['condition']}. Correct the file; was one column sorted alone?"
            )


def _describe_unfinished(
    study: Study,
    session: int,
    status: pd.Series,
    inclusion_tables: Mapping[str, pd.DataFrame],
    records: Mapping[str, SessionRecord],
) -> pd.Series:
    reasons = {name: "there is no data directory" for name in status.index if name not in records}
    unfinished_ids = [
        name
        for name, record in records.items()
        if not record.checksums or (status[name] == "incomplete" and record.is_last_session)
    ]
    for task in (task for task in study.definition.tasks if task.role == "main"):
        # A finished session that has lost another table is excluded from that task only.
        candidate_ids = records if task.name in inclusion_tables else unfinished_ids
        if ids := [n for n in candidate_ids if n not in reasons and task.name in records[n].tasks]:
            trials = inclusion_tables.get(task.name)
            trials = study.table(task.name, ids, session=session) if trials is None else trials
            row_counts = trials["participant_id"].value_counts().reindex(ids, fill_value=0)
            for name, row_count in row_counts.items():
                planned_count = task.row_count or records[name].planned_rows[task.name]
                if row_count < planned_count:
                    reasons[name] = (
                        f"unfinished: {row_count:,} of {planned_count:,} {task.name} trials"
                    )
    return pd.Series(reasons, dtype="str")
