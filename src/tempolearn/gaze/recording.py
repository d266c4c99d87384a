"""The contents of an eye tracker's file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

EYES = ("left", "right")
SAMPLE_COLUMNS = ("x", "y", "pupil")
EVENT_COLUMNS = (
    *("type", "eye", "start", "end", "x", "y", "pupil"),
    *("start_x", "start_y", "end_x", "end_y", "amplitude", "peak_velocity"),
)

FloatArray = NDArray[np.float64]


@dataclass(frozen=True)
class RecordingBlock:
    """The samples from one start of recording to its end.

    Attributes
    ----------
    start
        The start, in seconds on the tracker's clock, like `time`.
    eyes
        `left`, `right` or both.
    rate_hz
        The sampling rate.
    coordinates
        `gaze` for screen pixels from the top left, or else `href` or `pupil`.
    pupil_measure
        `area` or `diameter`, in the tracker's arbitrary units.
    pixels_per_degree
        The tracker's own estimate, or NaN.
    time
        The time of each sample.
    values
        Samples × `eyes` × (x, y, pupil), with NaN where the eye was lost.
    """

    start: float
    eyes: tuple[str, ...]
    rate_hz: float
    coordinates: str
    pupil_measure: str
    pixels_per_degree: float
    time: FloatArray
    values: FloatArray


@dataclass(frozen=True)
class Recording:
    """An EDF or ASC file. Every time is in seconds on the tracker's clock.

    Attributes
    ----------
    blocks
        Each start of recording, with its samples.
    events
        A row per fixation, saccade and blink that the tracker detected: `type`, `eye`, and the
        times `start` and `end` of its first and last sample. A fixation has its mean `x`, `y` and
        `pupil`. A saccade has `start_x`, `start_y`, `end_x`, `end_y`, `amplitude` in degrees, and
        `peak_velocity` in degrees per second.
    messages
        `time` and `text` as stored. If `text` starts with a delay in milliseconds, `event_time` and
        `event` are the message moved back by that delay, and the text after it.
    is_truncated
        The file ends before its recording does.
    is_simulated
        The file's header states that no eye was recorded.
    skipped_line_count
        The lines of samples and events that could not be parsed.
    """

    blocks: tuple[RecordingBlock, ...]
    events: pd.DataFrame
    messages: pd.DataFrame
    is_truncated: bool
    is_simulated: bool
    skipped_line_count: int

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row per recorded sample and eye: `time`, `eye`, `x`, `y` and `pupil`.

        Values are NaN where the eye was lost. There is no row between two blocks.
        """
        row_count = sum(len(block.time) * len(block.eyes) for block in self.blocks)
        columns, codes, start = np.empty((4, row_count)), np.empty(row_count, np.int8), 0
        for block in self.blocks:
            rows = slice(start, start + len(block.time) * len(block.eyes))
            columns[0, rows] = block.time.repeat(len(block.eyes))
            columns[1:, rows] = block.values.reshape(-1, 3).T
            codes[rows] = np.tile([EYES.index(eye) for eye in block.eyes], len(block.time))
            start = rows.stop
        samples = pd.DataFrame(columns.T, columns=["time", *SAMPLE_COLUMNS], copy=False)
        samples.insert(1, "eye", pd.Categorical.from_codes(codes, EYES))
        return samples
