"""An eye with planted effects, written as the ASC file that an EyeLink's converter would give."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tempolearn.gaze.asc import SIMULATED_HEADER, read_asc
from tempolearn.gaze.messages import TrackerTrial, parse_trials

PIXELS_PER_DEGREE = 40
SACCADE_MS, BLINK_MS, MIN_FIXATION_MS = 32, 100, 40
ANTICIPATION_LEAD_MS, LATENCY_MS, LATENCY_SD_MS, LANDING_SD_PX = 340, 220, 25, 12
# The pupil's response to a stimulus is a squared sine between these times after the onset.
PUPIL_RESPONSE_MS = (300, 1400)
PUPIL_AREA, PUPIL_RESPONSE, PUPIL_DRIFT_SD = 1200, 0.02, 0.01

TimedLine = tuple[float, str]


@dataclass(frozen=True)
class SimulatedEye:
    """How a simulated participant looks at the stimuli. By default it has learned nothing.

    Attributes
    ----------
    locate_stimulus
        Given a trial's variables as text, returns its stimulus's interest area, or else None.
    is_predictable
        Given the same variables, returns whether the three effects below apply to the trial.
    anticipation
        The probability of a saccade to a predictable stimulus's area 340 ms before its onset.
    latency_gain_ms
        How much earlier the saccade to a predictable stimulus starts after its onset.
    pupil_gain
        How much lower the peak response to a predictable stimulus is, relative to the diameter.
    exploration
        Otherwise, the probability of an early saccade to a random area, with personal preferences.
    blink_probability
        The probability of a blink of 100 ms in a trial.
    noise_px
        The standard deviation of each coordinate during a fixation. A degree is 40 pixels.
    validation_error_deg, rate_hz, eyes
        What the tracker reports, its sampling rate up to 1,000 Hz, and the eyes that it records.
    seed
        The seed of all random draws.
    """

    locate_stimulus: Callable[[Mapping[str, str]], str | None]
    is_predictable: Callable[[Mapping[str, str]], bool]
    anticipation: float = 0.0
    latency_gain_ms: float = 0.0
    pupil_gain: float = 0.0
    exploration: float = 0.5
    blink_probability: float = 0.1
    noise_px: float = 1.0
    validation_error_deg: float = 0.4
    rate_hz: int = 250
    eyes: tuple[str, ...] = ("right",)
    seed: int = 0


@dataclass
class TrackerLog:
    """The messages of one file, and the start and end of each block, in milliseconds."""

    messages: list[tuple[int, str]] = field(default_factory=list)
    blocks: list[tuple[int, int]] = field(default_factory=list)


class _Movement(NamedTuple):
    start_ms: float
    end_ms: float
    destination: complex
    is_blink: bool = False


def write_simulated_recording(path: Path, log: TrackerLog, eye: SimulatedEye) -> None:
    """Write the messages of `log` to `path`, among the samples and events of `eye`."""
    rng = np.random.default_rng([eye.seed, log.blocks[0][0]])
    lines: list[TimedLine] = [(time, f"MSG\t{time} {text}\n") for time, text in log.messages]
    messages = read_asc(io.BytesIO("".join(line for _, line in lines).encode())).messages
    trials = [trial for trial in parse_trials(messages) if not isnan(trial.onset)]
    first_time, error = log.messages[0][0], eye.validation_error_deg
    for name in eye.eyes:
        result = f"{name.upper()} GOOD ERROR {error:.2f} avg. {2 * error:.2f} max"
        text = f"!CAL VALIDATION HV9 {name[0].upper()} {result}  OFFSET 0.10 deg. 2.8,2.8 pix."
        lines.append((first_time, f"MSG\t{first_time} {text}\n"))
    preferences = rng.exponential(size=max((len(trial.areas) for trial in trials), default=0))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"** CONVERTED FROM {path.stem[-20:]}\n** DATE: Thu Jan  1 00:00:00 2015\n")
        file.write(f"{SIMULATED_HEADER} by tempolearn: no eye was recorded\n**\n\n")
        for start, end in log.blocks:
            block_trials = [trial for trial in trials if start <= trial.onset * 1000 <= end]
            movements = _plan_movements(block_trials, eye, preferences, rng)
            movements = [
                item for item in movements if start < item.start_ms < item.end_ms < end - 8
            ]
            block_lines = [line for line in lines if line[0] <= end]
            lines = [line for line in lines if line[0] > end]
            block_lines += _format_block(start, end, movements, block_trials, eye, rng)
            file.writelines(line for _, line in sorted(block_lines, key=itemgetter(0)))
        file.writelines(line for _, line in lines)


def _plan_movements(
    trials: Sequence[TrackerTrial],
    eye: SimulatedEye,
    preferences: np.ndarray,
    rng: np.random.Generator,
) -> list[_Movement]:
    movements: list[_Movement] = []

    def add_saccade(start_ms: float, centre: complex) -> None:
        last = movements[-1] if movements else _Movement(-np.inf, -np.inf, 0)
        is_there = abs(centre - last.destination) < 6 * LANDING_SD_PX
        if not is_there and start_ms > last.end_ms + MIN_FIXATION_MS:
            destination = centre + complex(*rng.normal(0, LANDING_SD_PX, 2))
            movements.append(_Movement(start_ms, start_ms + SACCADE_MS, destination))

    for trial in trials:
        if (area := trial.areas.get(eye.locate_stimulus(trial.variables) or "")) is None:
            continue
        onset_ms, is_predictable = trial.onset * 1000, eye.is_predictable(trial.variables)
        if is_predictable and rng.random() < eye.anticipation:
            add_saccade(onset_ms - ANTICIPATION_LEAD_MS, area.centre)
        elif rng.random() < eye.exploration:
            # Preferences belong to screen positions, whatever the areas' names in this trial.
            centres = np.sort([other.centre for other in trial.areas.values()])
            weights = preferences[: len(centres)]
            add_saccade(
                onset_ms - ANTICIPATION_LEAD_MS, rng.choice(centres, p=weights / sum(weights))
            )
        latency_ms = rng.normal(LATENCY_MS - is_predictable * eye.latency_gain_ms, LATENCY_SD_MS)
        add_saccade(onset_ms + latency_ms, area.centre)
        if movements and rng.random() < eye.blink_probability:
            start_ms = max(onset_ms + LATENCY_MS, movements[-1].end_ms + MIN_FIXATION_MS)
            movements.append(
                _Movement(start_ms, start_ms + BLINK_MS, movements[-1].destination, True)
            )
    return movements


def _format_block(
    start: int,
    end: int,
    movements: Sequence[_Movement],
    trials: Sequence[TrackerTrial],
    eye: SimulatedEye,
    rng: np.random.Generator,
) -> Iterator[TimedLine]:
    """Yield the lines of a block, each with the time by which it is sorted."""
    step = 1000 // eye.rate_hz
    times = np.arange(start, end, step)
    gaze = np.full(len(times), complex(960, 540))
    is_lost, names = np.zeros(len(times), bool), "\t".join(eye.eyes).upper()
    letters = "".join(name[0].upper() for name in eye.eyes)
    yield start - 0.2, f"MSG\t{start} RECCFG CR {eye.rate_hz} 2 1 {letters}\n"
    yield start - 0.1, f"START\t{start} \t{names}\tSAMPLES\tEVENTS\nPRESCALER\t1\nVPRESCALER\t1\n"
    options = f"GAZE\t{names}\tRATE\t{eye.rate_hz:7.2f}\tTRACKING\tCR\tFILTER\t2\n"
    yield start - 0.1, f"PUPIL\tAREA\nEVENTS\t{options}SAMPLES\t{options}"

    def format_event(keyword: str, first: int, last: int, *values: float) -> Iterator[TimedLine]:
        span = f"{times[first]}\t{times[last]}\t{times[last] - times[first] + step}"
        cells = "".join(f"\t{value:7.1f}" for value in values)
        for letter in letters:
            yield times[first] - 0.05, f"S{keyword} {letter}  {times[first]}\n"
            yield times[last] + 0.05, f"E{keyword} {letter}  {span}{cells}\n"

    index, origin = 0, gaze[0]
    for movement in movements:
        first, last = times.searchsorted([movement.start_ms, movement.end_ms])
        gaze[index:first], destination = origin, movement.destination
        gaze[first : last + 1] = np.linspace(origin, destination, last + 1 - first)
        amplitude = abs(destination - origin) / PIXELS_PER_DEGREE
        yield from format_event(
            "FIX", index, max(index, first - 1), origin.real, origin.imag, PUPIL_AREA
        )
        ends = origin.real, origin.imag, destination.real, destination.imag
        yield from format_event(
            "SACC", first, last, *ends, amplitude, amplitude * 1000 / SACCADE_MS
        )
        if movement.is_blink:
            is_lost[first + 1 : last] = True
            yield from format_event("BLINK", first + 1, last - 1)
        index, origin = last + 1, destination
    gaze[index:] = origin

    pupil = _simulate_pupil(times, trials, eye, rng).round().tolist()
    columns = []
    for _ in eye.eyes:
        x, y = rng.normal([gaze.real, gaze.imag], eye.noise_px).tolist()
        cells = np.array(list(map("\t{:7.1f}\t{:7.1f}\t{:7.1f}".format, x, y, pupil)), object)
        cells[is_lost] = "\t   .\t   .\t    0.0"
        columns.append(cells.tolist())
    template = "{}" * (1 + len(eye.eyes)) + "\t" + "." * (1 + 2 * len(eye.eyes)) + "\n"
    yield from zip(times.tolist(), map(template.format, times.tolist(), *columns), strict=True)
    resolution = f"{PIXELS_PER_DEGREE:7.2f}"
    yield end, f"END\t{end} \tSAMPLES\tEVENTS\tRES\t{resolution}\t{resolution}\n"


def _simulate_pupil(
    times: np.ndarray, trials: Sequence[TrackerTrial], eye: SimulatedEye, rng: np.random.Generator
) -> np.ndarray:
    """Return the area of a pupil whose diameter drifts slowly and responds to each stimulus."""
    knots = np.arange(times[0], times[-1] + 1000, 1000)
    diameter = 1 + np.interp(times, knots, rng.normal(0, PUPIL_DRIFT_SD, len(knots)))
    for trial in trials:
        if eye.locate_stimulus(trial.variables):
            start, end = np.add(trial.onset * 1000, PUPIL_RESPONSE_MS)
            window = slice(*times.searchsorted([start, end]))
            peak = PUPIL_RESPONSE - eye.pupil_gain * eye.is_predictable(trial.variables)
            diameter[window] += peak * np.sin(np.pi * (times[window] - start) / (end - start)) ** 2
    return PUPIL_AREA * diameter**2
