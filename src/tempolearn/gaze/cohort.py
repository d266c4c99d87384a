"""`measure_gaze`: the gaze measures and data quality of a study."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.study import Study, split_batches
from tempolearn.errors import UserError
from tempolearn.gaze.files import list_recording_files
from tempolearn.gaze.participant import SessionGaze, measure_session
from tempolearn.gaze.recording import FloatArray
from tempolearn.gaze.summary import get_course_times
from tempolearn.progress import track_progress

SessionKey = tuple[str, int]


class NoRecordingError(UserError):
    """No session has both trials of the stream and a recording."""


@dataclass(frozen=True)
class GazeData:
    """The output of `measure_gaze`. With several sessions, `session` follows `participant_id`.

    Attributes
    ----------
    trials
        A row per row of the stream's table: `participant_id`, the table's key, the paradigm's
        `contrast` and `predictable`, and `gaze_status`. The measures are `dwell`, `first_saccade`,
        each also with `_alternative`, `saccade_latency` and `pupil`; they are NaN unless the status
        is `usable`. `distance_px` is from the previous stimulus, and the rest describe the quality.
    quality
        A row per session: `usable_trials` and `data_loss` as proportions, `calibration_error_deg`,
        `precision_deg`, the root mean square and the largest clock residual, `problems` with the
        files, and the verdict in `gaze_usable` and `gaze_reason`.
    time_courses
        By contrast or `pupil`, and by line: the rows of `quality` × seconds from the onset.
    heat_maps
        By name, and by the index of a row of `quality`: the counts of positions.
    """

    trials: pd.DataFrame
    quality: pd.DataFrame
    time_courses: dict[tuple[str, str], pd.DataFrame]
    heat_maps: dict[str, dict[int, FloatArray]]


def has_recordings(study: Study, participant_ids: Iterable[str]) -> bool:
    """Return whether the paradigm has a stream, and one of `participant_ids` a recording."""
    if study.is_imported or study.definition.stream_columns is None:
        return False
    sessions = (
        files for name in participant_ids for files in study.get_files(name).list_sessions()
    )
    return any(map(list_recording_files, sessions))


@check_argument_types
def measure_gaze(
    study: Study | Path | str,
    ids: Collection[str] | None = None,
    *,
    session: int | None = None,
    pilot: bool = False,
) -> GazeData:
    """Align a study's recordings to its trials, and compute the measures under `[gaze]`.

    One recording is in memory at a time. Its results are cached in `derivatives/gaze_cache`.

    Parameters
    ----------
    study
        A study, or the path of its directory.
    ids
        One participant ID or several. By default all but those with `exclude` 1.
    session
        One session, counted from 1. By default all sessions.
    pilot
        Measure the pilot sessions instead.

    Returns
    -------
    GazeData
        The measures of each trial, and the quality and the verdict of each session.

    Raises
    ------
    UserError
        If none of the participants has both trials and a recording.
    """
    study = Study.open(study, pilot)
    study.require_not_imported("measure_gaze")
    if (stream := study.definition.stream_columns) is None:
        raise UserError(f"Gaze needs stream_columns, and '{study.paradigm}' defines none.")
    if ids is None:
        ids = study.participants().query("exclude == 0")["participant_id"]
    participant_ids = [ids] if isinstance(ids, str) else list(ids)
    sessions: dict[SessionKey, SessionGaze] = {}
    for batch in split_batches(participant_ids):
        rows = study.table(stream.table, batch, session=session)
        numbers = rows["session"] if study.session_count > 1 else pd.Series(1, rows.index)
        groups = rows.groupby([rows["participant_id"], numbers], sort=False)
        for (participant_id, number), session_rows in track_progress(groups, "Reading gaze"):
            sessions[participant_id, int(number)] = measure_session(
                study, participant_id, int(number), stream.table, session_rows
            )
    if not any(gaze.quality.recording_count for gaze in sessions.values()):
        raise NoRecordingError(
            f"{study.root} has no eye tracker recording of a participant with {stream.table} "
            "trials. Recordings are named like sub-007/eyetrack/sub-007_run-1_eyetrack.edf."
        )
    return _join_sessions(study, sessions)


def _join_sessions(study: Study, sessions: dict[SessionKey, SessionGaze]) -> GazeData:
    settings, quality_rows = study.settings.gaze, []
    courses: dict[tuple[str, str], dict[int, FloatArray]] = defaultdict(dict)
    heat_maps: dict[str, dict[int, FloatArray]] = defaultdict(dict)
    for index, ((participant_id, session), gaze) in enumerate(sessions.items()):
        reason = "; ".join(gaze.quality.list_failed_rules(settings))
        keys = {"participant_id": participant_id, "session": session}
        quality_rows.append(keys | {"gaze_usable": not reason, "gaze_reason": reason})
        quality_rows[-1] |= vars(gaze.quality)
        for key, course in gaze.time_courses.items():
            courses[key][index] = course
        for name, counts in gaze.heat_maps.items():
            heat_maps[name][index] = counts
    quality, times = pd.DataFrame(quality_rows), get_course_times(settings)
    return GazeData(
        pd.concat([gaze.trials for gaze in sessions.values()], ignore_index=True),
        quality if study.session_count > 1 else quality.drop(columns="session"),
        {
            key: pd.DataFrame.from_dict(rows, "index", columns=times).reindex(quality.index)
            for key, rows in courses.items()
        },
        dict(heat_maps),
    )
