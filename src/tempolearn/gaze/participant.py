"""Joining the recordings of one participant's session, and the gaze inclusion rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from tempolearn.data.derivatives import get_gaze_cache_directory
from tempolearn.data.study import Study
from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.errors import UserError
from tempolearn.gaze.cache import load_summary
from tempolearn.gaze.files import list_recording_files
from tempolearn.gaze.recording import FloatArray
from tempolearn.gaze.summary import (
    COLUMN_TYPES,
    USABLE,
    RecordingSummary,
    SummaryRequest,
    get_course_times,
)
from tempolearn.gaze.targets import GazeTarget
from tempolearn.lazy import resolve_lazy

ANTICIPATION_COLUMNS = ["dwell", "dwell_alternative", "first_saccade", "first_saccade_alternative"]
PUPIL_CHART = "pupil"
PUPIL_LINES = {1.0: "predictable", 0.0: "unpredictable"}


@dataclass(frozen=True)
class GazeQuality:
    """A row of `GazeData.quality`."""

    recording_count: int
    usable_trials: float
    data_loss: float
    calibration_error_deg: float
    precision_deg: float
    clock_residual_ms: float
    max_clock_residual_ms: float
    clock_drift_ppm: float
    simulated_gaze: bool
    problems: str

    def list_failed_rules(self, settings: GazeSettings) -> list[str]:
        """Return a reason for each rule that is failed. An unknown value fails none."""
        if not self.recording_count:
            return ["no recording"]
        reasons = []
        if self.usable_trials < settings.min_usable_trials or not self.usable_trials:
            limit = settings.min_usable_trials
            reasons.append(f"{self.usable_trials:.1%} of trials usable (needs {limit:.0%})")
        if self.data_loss > settings.max_data_loss:
            reasons.append(f"{self.data_loss:.1%} data loss (at most {settings.max_data_loss:.0%})")
        for name, value, limit in (
            ("calibration error", self.calibration_error_deg, settings.max_calibration_error_deg),
            ("precision", self.precision_deg, settings.max_precision_deg),
        ):
            if value > limit:
                reasons.append(f"{name} of {value:.2f}° (at most {limit:g}°)")
        return reasons


@dataclass(frozen=True)
class SessionGaze:
    """One session's part of each attribute of `GazeData`."""

    trials: pd.DataFrame
    quality: GazeQuality
    time_courses: Mapping[tuple[str, str], FloatArray]
    heat_maps: Mapping[str, FloatArray]


def measure_session(
    study: Study, participant_id: str, session: int, table_name: str, rows: pd.DataFrame
) -> SessionGaze:
    """Measure a session's `rows`, one recording at a time. An unreadable one becomes a problem."""
    settings, table = study.settings.gaze, study.tables[table_name]
    rows, record = rows.reset_index(drop=True), study.record(participant_id, session)
    files = list_recording_files(study.get_files(participant_id).locate_session(session))
    targets = _list_targets(study, participant_id, session, rows) if files else []
    cache_directory = get_gaze_cache_directory(study.root, record.session_id)
    summaries, problems = [], []
    for file in files:
        sitting = file.get_sitting(record)
        pixels_per_degree = sitting.get("layout_pixels_per_degree", nan) * sitting.get("scale", nan)
        request = SummaryRequest(table, rows, targets, file.sitting, pixels_per_degree, settings)
        cache_path = cache_directory / f"ses-{session}_run-{file.sitting}_part-{file.part}.npz"
        try:
            summaries.append(load_summary(file.path, request, cache_path))
        except UserError as error:
            problems.append(str(error).replace(str(file.path), file.path.name))
        else:
            problems += [f"{file.path.name} {problem}." for problem in summaries[-1].problems]

    trials, courses = _join_summaries(summaries, len(rows), settings)
    declared = pd.DataFrame(
        {
            "contrast": pd.Series([target.contrast or None for target in targets], dtype="str"),
            "predictable": pd.Series([target.is_predictable for target in targets], dtype=float),
        }
    ).reindex(rows.index)
    if declared["contrast"].isna().all():
        trials[ANTICIPATION_COLUMNS] = nan
    key_names = ["participant_id", "session"][: 1 + (study.session_count > 1)]
    keys = rows.filter(items=[*key_names, *table.key])
    trials = pd.concat([keys, declared, trials], axis=1)
    residuals = trials["clock_residual_ms"].dropna()
    quality = GazeQuality(
        recording_count=len(files),
        usable_trials=(trials["gaze_status"] == USABLE).mean(),
        data_loss=trials["data_loss"].mean(),
        calibration_error_deg=trials["calibration_error_deg"].mean(),
        precision_deg=trials["precision_deg"].mean(),
        clock_residual_ms=(residuals**2).mean() ** 0.5,
        max_clock_residual_ms=residuals.abs().max(),
        clock_drift_ppm=trials["clock_drift_ppm"].mean(),
        simulated_gaze=any(summary.is_simulated for summary in summaries),
        problems=" ".join(dict.fromkeys(problems)),
    )
    heat_maps: dict[str, FloatArray] = {}
    for name, counts in (item for summary in summaries for item in summary.heat_maps.items()):
        heat_maps[name] = heat_maps.get(name, 0) + counts
    return SessionGaze(trials, quality, _average_time_courses(trials, courses), heat_maps)


def _list_targets(
    study: Study, participant_id: str, session: int, rows: pd.DataFrame
) -> list[GazeTarget]:
    if study.definition.list_gaze_targets is None:
        return []
    list_targets = resolve_lazy(study.definition.list_gaze_targets)
    targets = list(list_targets(study.settings, study.schedule(participant_id, session), rows))
    if len(targets) != len(rows) or not all(isinstance(item, GazeTarget) for item in targets):
        raise UserError(
            f"list_gaze_targets must return a GazeTarget for each of the {len(rows)} rows; got "
            f"{len(targets)} items, starting with {targets[:1]}."
        )
    return targets


def _join_summaries(
    summaries: Sequence[RecordingSummary], row_count: int, settings: GazeSettings
) -> tuple[pd.DataFrame, FloatArray]:
    """Return the measures and time courses of every row, from the last recording that has it."""
    items, block_count = [np.empty(0, list(COLUMN_TYPES.items()))], 0
    courses = np.full((row_count, len(get_course_times(settings)), 3), nan)
    for summary in summaries:
        items.append(summary.trials.copy())
        blocks, numbers = np.unique(summary.trials["block_index"], return_inverse=True)
        items[-1]["block_index"] = block_count + numbers + 1
        block_count += len(blocks)
        courses[summary.trials["row_index"]] = summary.time_courses
    trials = pd.DataFrame(np.concatenate(items)).drop_duplicates("row_index", keep="last")
    trials = trials.set_index("row_index").reindex(range(row_count)).rename_axis(None)
    trials = trials.astype({"gaze_status": "str", "eye": "str"})
    trials = trials.fillna({"gaze_status": "not_recorded"})
    return trials.rename(columns={"block_index": "recording_block"}), courses


def _average_time_courses(
    trials: pd.DataFrame, courses: FloatArray
) -> dict[tuple[str, str], FloatArray]:
    selections = {(PUPIL_CHART, "all"): (np.arange(len(trials)), 2)}
    for value, indices in trials.groupby("predictable").indices.items():
        selections[PUPIL_CHART, PUPIL_LINES[value]] = indices, 2
    for contrast, indices in trials.groupby("contrast").indices.items():
        selections |= {(contrast, "target"): (indices, 0), (contrast, "alternative"): (indices, 1)}
    return {
        key: pd.DataFrame(courses[indices, :, column]).mean().to_numpy()
        for key, (indices, column) in selections.items()
    }
