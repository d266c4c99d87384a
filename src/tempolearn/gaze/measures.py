"""The gaze measures of one trial."""

from dataclasses import dataclass
from math import nan

import numpy as np

from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.gaze.alignment import AlignedTrial
from tempolearn.gaze.recording import FloatArray
from tempolearn.gaze.signals import TIME_TOLERANCE_S, ComplexArray, EyeSignals
from tempolearn.gaze.targets import GazeTarget

MAX_WINDOW_LOSS = 0.5
BASELINE_S = 0.2
# A saccade that starts earlier cannot be a response to the stimulus.
MIN_LATENCY_S, MAX_LATENCY_S = 0.08, 1.0


@dataclass(frozen=True)
class LocationMeasures:
    """See `GazeData.trials`. A measure that the trial does not support is NaN."""

    dwell: float = nan
    dwell_alternative: float = nan
    first_saccade: float = nan
    first_saccade_alternative: float = nan
    saccade_latency: float = nan
    distance_px: float = nan


class TrialLayout:
    """A trial's interest areas as circles of one size, so that a larger area gains no gaze.

    Raise `KeyError` if `target` names an area that the trial's messages lack.
    """

    def __init__(self, trial: AlignedTrial, target: GazeTarget) -> None:
        areas = trial.trial.areas
        self.target_centre = areas[target.area].centre
        self.alternative_centres = [areas[name].centre for name in target.alternatives]
        self._centres = np.array([area.centre for area in areas.values()])
        self._radius = min(area.radius for area in areas.values())
        # By area, and last for a position in none: its weight as the target and as an alternative.
        self._weights = np.zeros((len(areas) + 1, 2))
        self._weights[list(areas).index(target.area), 0] = 1
        self._weights[:-1, 1] = [target.alternatives.count(name) for name in areas]
        self._weights[:, 1] /= len(target.alternatives) or nan

    def find_areas(self, positions: ComplexArray) -> np.ndarray:
        """Return the index of the nearest area that contains each position, or -1."""
        distances = np.abs(positions[:, None] - self._centres)
        return np.where(distances.min(axis=1) <= self._radius, distances.argmin(axis=1), -1)

    def compute_weights(self, positions: ComplexArray) -> FloatArray:
        """Return positions × (in the target, mean over being in each alternative)."""
        weights = self._weights[self.find_areas(positions)]
        return np.where(np.isnan(positions)[:, None], nan, weights)


@dataclass(frozen=True)
class Saccades:
    """The start times and end points of `EyeSignals.saccades`, as arrays."""

    start: FloatArray
    origin: ComplexArray
    landing: ComplexArray

    @classmethod
    def from_signals(cls, signals: EyeSignals) -> "Saccades":
        rows = signals.saccades.dropna(subset=["start_x", "start_y", "end_x", "end_y"])
        origin, landing = (
            rows[f"{end}_x"].to_numpy() + 1j * rows[f"{end}_y"].to_numpy()
            for end in ("start", "end")
        )
        return cls(rows["start"].to_numpy(), origin, landing)

    def select_window(self, start: float, end: float) -> "Saccades":
        """Return those that begin from the time `start` up to but excluding `end`."""
        window = slice(*self.start.searchsorted((start - TIME_TOLERANCE_S, end - TIME_TOLERANCE_S)))
        return Saccades(self.start[window], self.origin[window], self.landing[window])


def find_anticipatory_positions(
    signals: EyeSignals, trial: AlignedTrial, settings: GazeSettings
) -> tuple[ComplexArray, float]:
    """Return the valid positions before the onset, and the window's start.

    There are none if the previous trial, which is the cue, is absent, or if too many are lost.
    """
    onset = trial.trial.onset
    if trial.previous is None:
        return np.empty(0, complex), onset
    start = max(onset - settings.anticipation_ms / 1000, trial.previous.onset)
    positions, loss = signals.select_valid(signals.position, start, onset)
    return (positions if loss <= MAX_WINDOW_LOSS else positions[:0]), start


def measure_locations(
    signals: EyeSignals,
    saccades: Saccades,
    trial: AlignedTrial,
    layout: TrialLayout,
    previous_centre: complex,
    settings: GazeSettings,
) -> LocationMeasures:
    """Return the dwell, the first saccade and the saccade latency."""
    positions, start = find_anticipatory_positions(signals, trial, settings)
    dwell = first_saccade = (nan, nan)
    if len(positions):
        dwell = layout.compute_weights(positions).mean(axis=0)
        early = saccades.select_window(start, trial.trial.onset)
        landing_areas = layout.find_areas(early.landing)
        enters_area = (landing_areas >= 0) & (landing_areas != layout.find_areas(early.origin))
        if enters_area.any():
            first_saccade = layout.compute_weights(early.landing[enters_area])[0]
    return LocationMeasures(
        dwell=dwell[0],
        dwell_alternative=dwell[1],
        first_saccade=first_saccade[0],
        first_saccade_alternative=first_saccade[1],
        saccade_latency=_measure_latency(signals, saccades, trial, layout),
        distance_px=abs(layout.target_centre - previous_centre),
    )


def _measure_latency(
    signals: EyeSignals, saccades: Saccades, trial: AlignedTrial, layout: TrialLayout
) -> float:
    """Time the first saccade that covers at least half of the way to the target."""
    onset = trial.trial.onset
    later = saccades.select_window(onset, min(onset + MAX_LATENCY_S, trial.next_onset))
    before, after = (np.abs(ends - layout.target_centre) for ends in (later.origin, later.landing))
    starts = later.start[after <= before / 2]
    if not len(starts) or starts[0] - onset < MIN_LATENCY_S - TIME_TOLERANCE_S:
        return nan
    # NaN if the eye was lost in the meantime, and 1 if it had already reached the target.
    in_target = layout.compute_weights(signals.position[signals.find_window(onset, starts[0])])[
        :, 0
    ]
    return starts[0] - onset if len(in_target) and (in_target == 0).all() else nan


def measure_pupil(signals: EyeSignals, onset: float, settings: GazeSettings) -> tuple[float, float]:
    """Return the baseline, and the mean of the response window minus the baseline."""
    windows = [(-BASELINE_S, 0), (settings.pupil_start_ms / 1000, settings.pupil_end_ms / 1000)]
    means = []
    for start, end in windows:
        values, loss = signals.select_valid(signals.pupil, onset + start, onset + end)
        means.append(float(values.mean()) if loss <= MAX_WINDOW_LOSS else nan)
    return means[0], means[1] - means[0]
