"""`export_bids`: the participants, stimuli, settings and source data of a BIDS dataset."""

import json
import shutil
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.damage import DamageReport
from tempolearn.data.export import privacy
from tempolearn.data.export.descriptions import write_descriptions
from tempolearn.data.export.phenotype import write_phenotype
from tempolearn.data.export.scanner_events import Modulator, ScannerEventExporter
from tempolearn.data.export.trials import TrialExporter, write_tsv
from tempolearn.data.files import RECORD_NAME, SCHEDULE_NAME, ParticipantFiles
from tempolearn.data.inclusion import verdicts
from tempolearn.data.integrity import apply_recorded_factors, find_damage
from tempolearn.data.participants_file import build_participants_table
from tempolearn.data.record import SessionRecord, find_changed_materials
from tempolearn.data.scanner_runs import PULSE_SUFFIX
from tempolearn.data.session_plan import QUESTIONNAIRE_COLUMNS
from tempolearn.data.sidecars import build_sidecar, write_json
from tempolearn.data.stimulus_files import compute_stimulus_checksums, find_stimuli
from tempolearn.data.study import SETTINGS_FILE, Study, split_batches
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.design.instructions import load_instructions
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.design.toml_files import format_commented_toml
from tempolearn.directories import create_directory_atomically
from tempolearn.errors import UserError
from tempolearn.lazy import resolve_lazy
from tempolearn.progress import track_progress
from tempolearn.schema import OPTIONAL, Column, Table, declare_flag
from tempolearn.text_files import replace_text

MAX_LISTED_CAUSES = 3
# `gaze` is built on this package, so it is imported by name.
EYE_TRACKING_EXPORTER = "tempolearn.gaze.bids:export_eye_tracking"
MODULATOR_FACTORY = "tempolearn.analysis.fitting.modulators:compute_modulators"
VERDICT_COLUMNS = (
    declare_flag("usable", "Finished, not excluded by hand, and passes the inclusion rules."),
    Column("exclusion_rule", "text", "The first inclusion rule that was broken."),
)
SESSIONS_TABLE = Table(
    "sessions",
    "A row per session.",
    (
        Column("session_id", "text", "The session's directory."),
        Column(
            "delay_hours",
            "number",
            "From the end of the previous session to the start of this one.",
            units="h",
            **OPTIONAL,
        ),
    ),
    key=("session_id",),
)


@check_argument_types
def export_bids(
    study: Study | Path | str,
    out: Path | str,
    *,
    include: Collection[str] = (),
    pilot: bool = False,
    learner: str | None = None,
    networks: Path | str | None = None,
) -> pd.DataFrame:
    """Write a study as a BIDS dataset. Damaged data is omitted, and the README names it.

    Parameters
    ----------
    study
        The study, or its directory.
    out
        A directory that is new or empty.
    include
        The private data to include: answers, questionnaires, notes, initials, stations, dates,
        added_columns, excluded or eye_data. `questionnaires` is the choice, scale and number items,
        and `answers` is all items.
    pilot
        Export the pilot sessions.
    learner
        A built-in learner that `fit` has fitted. Scanner runs get the column `learner_surprisal`.
    networks
        A directory that `model` made. Scanner runs get the column `network_surprisal`.

    Returns
    -------
    pandas.DataFrame
        The dataset's `participants.tsv`: the public columns of `participants.csv`, `usable` and
        `exclusion_rule`.

    Raises
    ------
    UserError
        If `out` is in use, `include` has an unknown choice, the study has no trials, an edit to
        `participants.csv` would be ignored, a stimulus has changed since it was shown, or
        `learner` or `networks` does not match the study's scanner data.
    """
    study, include = Study.open(study, pilot), [include] if isinstance(include, str) else include
    privacy.check_choices(include)
    check_participant_edits(study.root, study.paradigm)
    participants = study.participants()
    participants = participants[(participants["exclude"] == 0) | ("excluded" in include)]
    damage = find_damage(study, participants)
    is_valid = ~participants["participant_id"].isin(damage.invalid_ids)
    participants = participants[is_valid].reset_index(drop=True)
    modulators: list[Modulator] = []
    if learner is not None or networks is not None:
        if not study.settings.scanner.repetition_time_s:
            raise UserError(
                f"learner and networks add surprisal to scanner runs, and {study.path} has no "
                "repetition_time_s under [scanner]."
            )
        modulators = resolve_lazy(MODULATOR_FACTORY)(study, learner, networks)
    with create_directory_atomically(Path(out)) as root:
        run_exporter = ScannerEventExporter(study, root, include, modulators)
        exporter = TrialExporter(study, root, _copy_stimuli(study, root), include)
        batches = [
            _write_batch(exporter, run_exporter, batch, damage)
            for batch in track_progress(split_batches(participants), "Exporting")
        ]
        if not sum(map(len, batches)):
            causes = damage.describe_items()[:MAX_LISTED_CAUSES] or ["For pilot data, add --pilot."]
            raise UserError(" ".join([f"{study.root} has no trials to export.", *causes]))
        exported = pd.concat(batches, ignore_index=True)
        _write_participants(root, study.paradigm, exported)
        write_phenotype(study, root, exported["participant_id"], include, damage)
        _write_code(study, root, include)
        write_descriptions(root, study, exported, include, damage)
    return exported


def _copy_stimuli(study: Study, root: Path) -> dict[str, str]:
    """Copy the stimuli to `stimuli/`, and return the file name of each by stimulus name."""
    if study.is_imported:  # Its participants saw the other software's stimuli.
        return {}
    paths, record = find_stimuli(study.settings, study.path, validate=False), study.reference_record
    recorded = record.materials.get("stimuli", {}) if record else {}
    if changed_names := find_changed_materials(recorded, compute_stimulus_checksums(paths)):
        raise UserError(
            f"These stimuli are not what participants were shown: {', '.join(changed_names)}. "
            "Restore the original files, whose checksums are in each session.json."
        )
    file_names = {name: name + path.suffix.lower() for name, path in paths.items()}
    for name, path in paths.items():
        target = root / "stimuli" / file_names[name]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    return file_names


def _write_batch(
    exporter: TrialExporter,
    run_exporter: ScannerEventExporter,
    participants: pd.DataFrame,
    damage: DamageReport,
) -> pd.DataFrame:
    """Write the files of `participants`, and return the rows of those who have trials."""
    study, root, include = exporter.study, exporter.root, exporter.include
    tables = {
        name: study.table(name, damage.filter_ids(name, participants["participant_id"]))
        for name in study.tables
        if study.tables[name].columns != QUESTIONNAIRE_COLUMNS
    }
    for name, trials in tables.items():
        if len(trials):
            exporter.write_table(name, trials)
    results = verdicts(study, tables, participants, damage).set_axis(participants.index)
    rows = privacy.redact_participants(
        apply_recorded_factors(study, participants), study.paradigm, include
    )
    if not (study.settings.sample.groups or "added_columns" in include):
        rows = rows.drop(columns=GROUP_COLUMN, errors="ignore")  # The lab added it.
    rows = rows.assign(usable=results["usable"].astype(int), exclusion_rule=results["rule"])
    rows = rows.loc[[(root / name).exists() for name in rows["participant_id"]]]
    if not study.is_imported:
        for participant_id in rows["participant_id"]:
            _write_session_metadata(study.get_files(participant_id), root, include)
            run_exporter.write_participant(participant_id, tables)
            resolve_lazy(EYE_TRACKING_EXPORTER)(study, root, participant_id, tables)
    return rows


def _write_participants(root: Path, paradigm: str, participants: pd.DataFrame) -> None:
    declared = build_participants_table(paradigm, participants.columns).columns
    columns = {column.name: column for column in (*declared, *VERDICT_COLUMNS)}
    table = Table("participants", "", tuple(columns[name] for name in participants.columns))
    _write_tsv_with_sidecar(root / "participants.tsv", participants, table)


def _write_tsv_with_sidecar(path: Path, frame: pd.DataFrame, table: Table) -> None:
    write_tsv(path, frame, table)
    write_json(path.with_suffix(".json"), build_sidecar(table))


def _write_code(study: Study, root: Path, include: Collection[str]) -> None:
    settings = privacy.redact_settings(study.settings, include)
    replace_text(root / "code" / SETTINGS_FILE, format_commented_toml(settings), durable=False)
    if not study.is_imported:
        record = study.reference_record
        texts = record.materials.get("instructions") if record else None
        texts = texts or load_instructions(study.path, study.paradigm)
        write_json(root / "code" / "instructions.json", texts)


def _write_session_metadata(files: ParticipantFiles, root: Path, include: Collection[str]) -> None:
    """Write a participant's `sourcedata/` and, with several sessions, their `sessions.tsv`."""
    exported_files, session_rows = ParticipantFiles(root, files.participant_id), []
    for session_files in files.list_sessions():
        record, session = SessionRecord.load(session_files), session_files.session
        target = ParticipantFiles(root / "sourcedata", files.participant_id, session)
        metadata = json.dumps(privacy.redact_record(record, include), indent=1)
        replace_text(target.get_path(RECORD_NAME), metadata + "\n", durable=False)
        shutil.copyfile(session_files.schedule, target.get_path(SCHEDULE_NAME))
        for path in session_files.directory.glob(f"beh/{session_files.prefix}*{PULSE_SUFFIX}"):
            shutil.copyfile(path, target.directory / path.name)
        if "eye_data" in include:
            for name, path in session_files.list_paths().items():
                if name.startswith("eyetrack/*_") and name.endswith(".edf"):
                    shutil.copyfile(path, target.directory / path.name)
        if session and exported_files.locate_session(session).directory.exists():
            session_rows.append({"session_id": f"ses-{session}", "delay_hours": record.delay_hours})
    if session_rows:
        path = exported_files.get_path("sessions.tsv")
        _write_tsv_with_sidecar(path, pd.DataFrame(session_rows), SESSIONS_TABLE)
