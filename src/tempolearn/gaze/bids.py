"""Writing recordings as BIDS eye tracking: `physio` and `physioevents` files per block and eye."""

import gzip
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tempolearn.data.export.trials import format_task_label
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import Sitting
from tempolearn.data.sidecars import write_json
from tempolearn.data.study import Study
from tempolearn.errors import UserError
from tempolearn.gaze.alignment import align_trials
from tempolearn.gaze.files import RecordingFile, list_recording_files
from tempolearn.gaze.messages import find_screen_size, find_validation, parse_trials
from tempolearn.gaze.reading import read_recording
from tempolearn.gaze.recording import Recording, RecordingBlock

# A task's own marks and trial structure. Other messages may hold a date or a private column.
PUBLIC_MESSAGE = re.compile(r"[a-z][a-z0-9_]*|(?:BLOCK|TRIALID|TRIAL_RESULT|!V IAREA) [\w .-]+")
COMPRESSION_LEVEL = 3
EVENTS_SIDECAR = {
    "Columns": ["onset", "duration", "trial_type", "message"],
    "Description": "The tracker's fixations, saccades and blinks, and the task's messages.",
    "OnsetSource": "timestamp",
    "onset": {"Description": "On the tracker's clock, corrected for any delay.", "Units": "ms"},
    "duration": {"Description": "The length of a fixation, saccade or blink.", "Units": "s"},
    "trial_type": {"Description": "fixation, saccade or blink, as the tracker detected it."},
    "message": {"Description": "A message that the task sent to the tracker."},
}


@dataclass(frozen=True)
class _ExportedBlock:
    recording: Recording
    block: RecordingBlock
    start_time: float
    """The first sample's time, on the clock of the task's events file."""
    drift: float


def export_eye_tracking(
    study: Study, root: Path, participant_id: str, tables: Mapping[str, pd.DataFrame]
) -> None:
    """Write a participant's recordings beside their events files in the dataset at `root`.

    `tables` are results of `Study.table`. An unreadable recording is omitted with a warning.
    """
    for files in study.get_files(participant_id).list_sessions():
        run_counts: Counter[str] = Counter()
        for file in list_recording_files(files):
            rows = _select_session_rows(tables, files)
            try:
                recording = read_recording(file.path)
            except UserError as error:
                warnings.warn(f"{file.path.name} is not exported. {error}", stacklevel=2)
                continue
            target = ParticipantFiles(root, participant_id, files.session)
            sitting = file.get_sitting(SessionRecord.load(files))
            _export_recording(study, recording, file, sitting, rows, target, run_counts)
            del recording


def _select_session_rows(
    tables: Mapping[str, pd.DataFrame], files: ParticipantFiles
) -> dict[str, pd.DataFrame]:
    selected = {}
    for name, rows in tables.items():
        rows = rows[rows["participant_id"] == files.participant_id]
        rows = rows[rows["session"] == files.session] if "session" in rows else rows
        if len(rows) and "onset" in rows:
            selected[name] = rows
    return selected


def _export_recording(
    study: Study,
    recording: Recording,
    file: RecordingFile,
    sitting: Sitting,
    rows_by_table: Mapping[str, pd.DataFrame],
    target: ParticipantFiles,
    run_counts: Counter[str],
) -> None:
    """Write each block that has a saved trial, as the next run of that trial's task."""
    tracker_trials = parse_trials(recording.messages)
    presentation = _describe_screen(sitting, find_screen_size(recording.messages))
    for name, rows in rows_by_table.items():
        alignment = align_trials(recording, tracker_trials, study.tables[name], rows, file.sitting)
        task = f"beh/task-{format_task_label(name)}"
        for index in alignment.offsets:
            if not len((block := recording.blocks[index]).time):
                continue
            run_counts[name] += 1
            start_time = alignment.to_session_time(block.time[0], index)
            exported = _ExportedBlock(recording, block, start_time, alignment.drift)
            for eye_index in range(len(block.eyes)):
                entities = f"{task}_run-{run_counts[name]}_recording-eye{eye_index + 1}"
                _write_eye(exported, eye_index, target.get_path(entities), presentation)
            path = target.get_path(f"{task}_events.json")
            sidecar = json.loads(path.read_bytes()) if path.exists() else {}
            write_json(path, sidecar | {"StimulusPresentation": presentation})


def _describe_screen(sitting: Sitting, size: tuple[int, int] | None) -> dict[str, Any]:
    """Return `StimulusPresentation`, without the lengths that the station file does not give."""
    screen = sitting.get("station", {}).get("screen", {})
    presentation: dict[str, Any] = {"ScreenOrigin": ["top", "left"]}
    if size:
        presentation["ScreenResolution"] = list(size)
    if size and screen.get("width_cm") and not sitting.get("windowed"):
        presentation["ScreenSize"] = [
            round(screen["width_cm"] / 100 * n / size[0], 4) for n in size
        ]
    if screen.get("distance_cm"):
        presentation["ScreenDistance"] = screen["distance_cm"] / 100
    if refresh_hz := sitting.get("refresh_hz"):
        presentation["ScreenRefreshRate"] = refresh_hz
    return presentation


def _write_eye(
    exported: _ExportedBlock, eye_index: int, stem: Path, presentation: dict[str, Any]
) -> None:
    block, eye = exported.block, exported.block.eyes[eye_index]
    sidecar = _describe_samples(exported, eye) | {"StimulusPresentation": presentation}
    for suffix, content, columns in (
        ("physio", sidecar, _tabulate_samples(block, eye_index)),
        ("physioevents", EVENTS_SIDECAR, _tabulate_events(exported.recording, block, eye)),
    ):
        write_json(stem.with_name(f"{stem.name}_{suffix}.json"), content)
        _write_compressed_tsv(stem.with_name(f"{stem.name}_{suffix}.tsv.gz"), columns)


def _describe_samples(exported: _ExportedBlock, eye: str) -> dict[str, Any]:
    block, recording = exported.block, exported.recording
    is_on_screen = block.coordinates == "gaze"
    units = "pixel" if is_on_screen else "arbitrary"
    sidecar: dict[str, Any] = {
        "PhysioType": "eyetrack",
        "Manufacturer": "simulated" if recording.is_simulated else "SR Research",
        "SamplingFrequency": block.rate_hz,
        "StartTime": round(float(exported.start_time), 4),
        "TrackerClockDriftPPM": round(exported.drift * 1e6, 1),
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen" if is_on_screen else "eye-in-head",
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "timestamp": {"Description": "The time on the tracker's clock.", "Units": "ms"},
        "x_coordinate": {"Description": "The horizontal gaze position.", "Units": units},
        "y_coordinate": {"Description": "The vertical gaze position.", "Units": units},
        "pupil_size": {"Description": f"The pupil {block.pupil_measure}.", "Units": "arbitrary"},
    }
    if recording.is_simulated:
        sidecar["Description"] = "Simulated data: no eye was recorded."
    validation = find_validation(recording.messages, eye, block.start)
    if not isnan(validation.mean_error):
        sidecar["AverageCalibrationError"], sidecar["MaximalCalibrationError"] = validation
    return sidecar


def _tabulate_samples(block: RecordingBlock, eye_index: int) -> list[np.ndarray]:
    """Return the columns at a constant rate, as BIDS requires: a dropped sample is a row of n/a."""
    indices = np.rint((block.time - block.time[0]) * block.rate_hz).astype(int)
    time, values = block.time, block.values[:, eye_index]
    # Only a damaged time stamp can give an index outside the block.
    if (np.diff(indices) > 0).all() and len(indices) <= indices[-1] < 2 * len(indices):
        time = block.time[0] + np.arange(indices[-1] + 1) / block.rate_hz
        values = np.full((len(time), 3), np.nan)
        values[indices] = block.values[:, eye_index]
    return [(time * 1000).round(1), *values.T]


def _tabulate_events(recording: Recording, block: RecordingBlock, eye: str) -> list[pd.Series]:
    events, messages, span = recording.events, recording.messages, (block.start, block.time[-1])
    events = events[(events["eye"] == eye) & events["start"].between(*span)]
    messages = messages[messages["event_time"].between(*span)]
    messages = messages[messages["event"].str.fullmatch(PUBLIC_MESSAGE.pattern)]
    duration = (events["end"] - events["start"] + 1 / block.rate_hz).round(4)
    parts = [
        pd.DataFrame({"onset": events["start"], "duration": duration, "type": events["type"]}),
        pd.DataFrame({"onset": messages["event_time"], "message": messages["event"]}),
    ]
    rows = pd.concat(parts).sort_values("onset", kind="stable")
    return [(rows["onset"] * 1000).round(1), rows["duration"], rows["type"], rows["message"]]


def _write_compressed_tsv(path: Path, columns: list[Any]) -> None:
    texts = [pc.fill_null(pa.array(c, from_pandas=True).cast(pa.string()), "n/a") for c in columns]
    table = pa.table(texts, names=[str(index) for index in range(len(texts))])
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    # A gzip header has a date and a file name by default.
    with path.open("wb") as file, gzip.GzipFile("", "wb", COMPRESSION_LEVEL, file, 0) as stream:
        csv.write_csv(table, stream, options)
