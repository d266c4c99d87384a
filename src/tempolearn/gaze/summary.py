"""Reducing one recording to its trials' measures, time courses and heat maps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import groupby
from math import isfinite, nan
from operator import attrgetter

import numpy as np
import pandas as pd

from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.gaze import heat_maps, measures
from tempolearn.gaze.alignment import AlignedTrial, align_trials
from tempolearn.gaze.measures import LocationMeasures, Saccades, TrialLayout
from tempolearn.gaze.messages import find_screen_size, find_validation, parse_trials
from tempolearn.gaze.recording import FloatArray, Recording
from tempolearn.gaze.signals import ComplexArray, EyeSignals
from tempolearn.gaze.targets import GazeTarget
from tempolearn.schema import Table

MAX_RESIDUAL_S = 0.010
COURSE_STEP_MS, MIN_COURSE_START_MS, MIN_COURSE_END_MS = 20, 600, 1200
# After the onset, the heat map shows this window.
VIEWING_WINDOW_S = (0.3, 0.7)
USABLE = "usable"
MEASURE_COLUMNS = (*(item.name for item in fields(LocationMeasures)), "pupil")
BLOCK_COLUMNS = ("rate_hz", "calibration_error_deg", "precision_deg", "clock_drift_ppm")
NUMBER_COLUMNS = (*MEASURE_COLUMNS, "data_loss", "clock_residual_ms", *BLOCK_COLUMNS)
COLUMN_TYPES = {"row_index": "i8", "block_index": "i8", "gaze_status": "U16", "eye": "U5"} | (
    dict.fromkeys(NUMBER_COLUMNS, "f8")
)


@dataclass(frozen=True)
class SummaryRequest:
    """Everything but the recording that its summary depends on.

    Attributes
    ----------
    rows
        One session's rows of `table`.
    targets
        One for each row, or none if the paradigm declares none.
    pixels_per_degree
        From the station's measurements, or NaN to use the tracker's estimate.
    """

    table: Table
    rows: pd.DataFrame
    targets: Sequence[GazeTarget]
    sitting: int
    pixels_per_degree: float
    settings: GazeSettings


@dataclass(frozen=True)
class RecordingSummary:
    """The small part of a recording that the analysis keeps.

    Attributes
    ----------
    trials
        A structured array with `COLUMN_TYPES`, which has an item per matched trial.
    time_courses
        `trials` × `get_course_times` × (in the target, in an alternative, pupil response).
    heat_maps
        Counts of positions, under `BEFORE_ONSET`, `AFTER_ONSET` and each contrast's name.
    problems
        Each completes "The file ...".
    """

    trials: np.ndarray
    time_courses: np.ndarray
    heat_maps: Mapping[str, FloatArray]
    problems: Sequence[str]
    is_simulated: bool


def get_course_times(settings: GazeSettings) -> FloatArray:
    """Return the seconds from the onset at which time courses are sampled."""
    start = max(MIN_COURSE_START_MS, settings.anticipation_ms) // COURSE_STEP_MS
    end = max(MIN_COURSE_END_MS, settings.pupil_end_ms) // COURSE_STEP_MS
    return np.arange(-start, end + 1) * COURSE_STEP_MS / 1000


def summarize_recording(recording: Recording, request: SummaryRequest) -> RecordingSummary:
    """Align `recording` to the rows of `request`, and measure each matched trial."""
    alignment = align_trials(
        recording, parse_trials(recording.messages), request.table, request.rows, request.sitting
    )
    builder, problems = _SummaryBuilder(request), []
    for block_index, trials in groupby(alignment.trials, attrgetter("block_index")):
        block = recording.blocks[block_index]
        if block.coordinates != "gaze":
            problems.append(f"has {block.coordinates.upper()} coordinates instead of screen pixels")
        elif not (len(block.time) and block.rate_hz > 0):
            problems.append("has a block without samples")
        else:
            signals = EyeSignals.from_block(block, recording.events)
            pixels_per_degree = request.pixels_per_degree
            if not isfinite(pixels_per_degree):
                pixels_per_degree = block.pixels_per_degree or nan
            validation = find_validation(recording.messages, signals.eye, block.start)
            block_cells = {
                "block_index": block_index,
                "eye": signals.eye,
                "rate_hz": block.rate_hz,
                "calibration_error_deg": validation.mean_error,
                "precision_deg": signals.precision_px / pixels_per_degree,
                "clock_drift_ppm": alignment.drift * 1e6,
            }
            saccades = Saccades.from_signals(signals)
            for trial in trials:
                builder.add_trial(signals, saccades, trial, block_cells)
    if recording.is_truncated:
        problems.append("is truncated")
    counts = {
        "lines that cannot be parsed": recording.skipped_line_count,
        "trials that contradict the table, as another session's would": alignment.mismatch_count,
        "trials without an interest area that the paradigm names": builder.missing_area_count,
    }
    problems += [f"has {cause} ({count:,})" for cause, count in counts.items() if count]
    course_shape = (-1, len(get_course_times(request.settings)), 3)
    return RecordingSummary(
        np.array(builder.items, list(COLUMN_TYPES.items())),
        np.array(builder.time_courses, np.float32).reshape(course_shape),
        builder.count_positions(find_screen_size(recording.messages)),
        list(dict.fromkeys(problems)),
        recording.is_simulated,
    )


@dataclass
class _SummaryBuilder:
    request: SummaryRequest
    items: list[tuple[object, ...]] = field(default_factory=list)
    time_courses: list[FloatArray] = field(default_factory=list)
    missing_area_count: int = 0

    def __post_init__(self) -> None:
        rows = self.request.rows
        self._is_spoiled = rows.get("spoiled", pd.Series(0, rows.index)).to_numpy() == 1
        self._course_times = get_course_times(self.request.settings)
        self._screen_positions: dict[str, list[ComplexArray]] = defaultdict(list)
        self._contrast_positions: dict[str, list[ComplexArray]] = defaultdict(list)

    def add_trial(
        self,
        signals: EyeSignals,
        saccades: Saccades,
        trial: AlignedTrial,
        block_cells: Mapping[str, object],
    ) -> None:
        settings, onset = self.request.settings, trial.trial.onset
        end = min(onset + settings.pupil_end_ms / 1000, max(signals.time[-1], onset))
        _, loss = signals.select_valid(
            signals.position, onset - settings.anticipation_ms / 1000, end
        )
        failures = {
            "spoiled": self._is_spoiled[trial.row_index],
            "clock_residual": not abs(trial.residual) <= MAX_RESIDUAL_S,
            "data_loss": loss > measures.MAX_WINDOW_LOSS,
        }
        status = next((name for name, fails in failures.items() if fails), USABLE)
        cells = {"row_index": trial.row_index, "gaze_status": status, "data_loss": loss}
        cells |= {"clock_residual_ms": trial.residual * 1000, **block_cells}
        course = np.full((len(self._course_times), 3), nan)
        if status == USABLE:
            baseline, cells["pupil"] = measures.measure_pupil(signals, onset, settings)
            course[:, 2] = signals.resample(signals.pupil, onset + self._course_times) - baseline
            cells |= vars(self._measure_locations(signals, saccades, trial, course))
        self.items.append(tuple(cells.get(name, nan) for name in COLUMN_TYPES))
        self.time_courses.append(course)

    def count_positions(self, screen_size: tuple[int, int] | None) -> dict[str, FloatArray]:
        counts = {
            name: heat_maps.CONTRAST_GRID.count_positions(np.concatenate(parts))
            for name, parts in self._contrast_positions.items()
        }
        if screen_size:
            for name, parts in self._screen_positions.items():
                positions = heat_maps.to_screen_units(np.concatenate(parts), screen_size)
                counts[name] = heat_maps.SCREEN_GRID.count_positions(positions)
        return counts

    def _measure_locations(
        self, signals: EyeSignals, saccades: Saccades, trial: AlignedTrial, course: FloatArray
    ) -> LocationMeasures:
        """Also fill the first two columns of `course`, and collect the heat maps' positions."""
        settings, targets, onset = self.request.settings, self.request.targets, trial.trial.onset
        early, _ = measures.find_anticipatory_positions(signals, trial, settings)
        late = signals.position[signals.find_window(*np.add(onset, VIEWING_WINDOW_S))]
        self._screen_positions[heat_maps.BEFORE_ONSET].append(early)
        self._screen_positions[heat_maps.AFTER_ONSET].append(late.copy())
        if not targets:
            return LocationMeasures()
        target = targets[trial.row_index]
        try:
            layout = TrialLayout(trial, target)
        except KeyError:
            self.missing_area_count += 1
            return LocationMeasures()
        if len(early):
            positions = signals.resample(signals.position, onset + self._course_times)
            course[:, :2] = layout.compute_weights(positions)
            for centre in set(layout.alternative_centres) - {layout.target_centre}:
                self._contrast_positions[target.contrast].append(
                    heat_maps.to_contrast_units(early, layout.target_centre, centre)
                )
        previous_area = trial.previous and trial.previous.areas.get(
            targets[trial.row_index - 1].area
        )
        previous_centre = previous_area.centre if previous_area else complex(nan)
        return measures.measure_locations(
            signals, saccades, trial, layout, previous_centre, settings
        )
