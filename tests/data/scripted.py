"""Small studies, and scripted participants who use the real enrolment and writer."""

import hashlib
import shutil
import zlib

import numpy as np

from tempolearn.data import Study
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.files import STATUS_CACHE_FILE
from tempolearn.data.participants_file import write_participants
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.data.tabular.writer import LineWriter, truncate_partial_line

SMALL = {
    "context": {
        "pairs": 10,
        "blocks": 1,
        "pairs_per_run": 5,
        "afc_trials": 6,
        "practice_trials": 2,
    },
    "mole": {"rounds": 1, "games_per_round": 1, "similarity_trials": 7, "practice_trials": 2},
}
TYPED = 'my cousin Zoë said "=1+1"; 2*3*4 [b] café'


def create_small_study(path, paradigm="context", **changes):
    return Study.create(path, paradigm, 5, design=SMALL[paradigm], **changes)


def copy_study(study, path):
    shutil.copytree(study.path, path)
    return Study.open(path)


def copy_built_in_images(study):
    """Copy the built-in stimuli to the study's own directory, without the background cues."""
    built_in = find_stimuli(study.settings.changed(stimuli={"folder": ""}), study.path)
    ignore = shutil.ignore_patterns("background-*")
    return shutil.copytree(built_in["object-1"].parent, study.stimuli_directory, ignore=ignore)


def run_sitting(study, participant_id, *, careless=False, stop_after=None, resume=False, **details):
    """Run one sitting. With `stop_after`, simulate a crash in the row after that many rows."""
    study = Study.open(study)
    with enrol_participant(study, participant_id, resume=resume, details=details) as enrolment:
        files, record = enrolment.files, enrolment.record
        started = {"started": "2031-05-17T09:30:00+02:00", "unix_time": 1936769400.0}
        record.sittings.append(started | {"station": {"name": details.get("station")}})
        record.sittings[-1]["refresh_hz"] = 60.0
        record.save(files)
        saved = {name: _count_saved_rows(enrolment, name) for name in study.tables}
        table_names = [table.name for task in enrolment.tasks for table in task.tables]
        rows = [
            (study.tables[name], row | {"sitting": len(record.sittings)})
            for name, answers in _create_responses(study, enrolment, careless).items()
            if name in table_names
            for row in answers[saved[name] :]
        ]
        writer = LineWriter()
        writer.add_line(files.log, f"{started['started']} began at {details.get('station')}\n")
        for table, row in rows[:stop_after]:
            writer.add_row(files.get_table_path(table), table, row)
        writer.close()
        if stop_after is None:
            return enrolment.conclude(complete=True)
        with files.get_table_path(rows[stop_after - 1][0]).open("ab") as file:
            file.write(b"12.3\0\0\0")
        return None


def edit_participant(study, participant_id, **cells):
    """Change cells of participants.csv, as the lab would."""
    participants = study.participants().set_index("participant_id")
    for name, value in cells.items():
        participants.loc[f"sub-{participant_id}", name] = value
    write_participants(study.root, study.paradigm, participants.reset_index())


def get_cell(study, participant_id, name):
    return study.participants().set_index("participant_id").loc[f"sub-{participant_id}", name]


def hash_files(directory):
    """Return the checksum of every file except the locks and the status cache."""
    return {
        path.relative_to(directory).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in directory.rglob("*")
        if path.is_file() and ".locks" not in path.parts and path.name != STATUS_CACHE_FILE
    }


def _count_saved_rows(enrolment, name):
    if not (path := enrolment.files.get_table_path(enrolment.study.tables[name])).exists():
        return 0
    truncate_partial_line(path)
    return len(enrolment.read_table(name))


def _create_responses(study, enrolment, careless):
    seed = [zlib.crc32(study.path.name.encode()), enrolment.schedule.slot]
    rng, tables = np.random.default_rng(seed), {}
    for name in [name for name in study.tables if name in enrolment.schedule.tables]:
        tables[name] = [
            row
            | {"onset": 1.65 * k, "duration": 1.2, "response_time": rng.uniform(0.3, 0.8)}
            | {"response": row.get("marker"), "choice": row.get("target"), "confidence": 3}
            | {"correct": not careless, "hit": 1, "congruence": "congruent", "dropped_frames": 0}
            for k, row in enumerate(enrolment.schedule.list_rows(name))
        ]
    if study.paradigm == "mole":
        click = {"onset": 2.0, "duration": 0, "phase": "gap", "x": -12.5, "y": 300.25}
        return tables | {"clicks": [click, click | {"onset": 2.5, "hole": 0}]}
    answers = {"noticed": "yes", "patterns": TYPED, "rules": "n/a"}
    return tables | {
        "awareness": [{"question": q, "answer": a, "answered": 1} for q, a in answers.items()],
        "reconstruction": [{"slot": 1, "first": 3, "second": 7}, {"slot": 2}],
        "moves": [{"onset": 99.0, "duration": 0, "slot": 1, "position": 1, "object": 3}],
    }
