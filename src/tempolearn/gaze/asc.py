"""Reading EyeLink's ASC text format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import nan
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from tempolearn.gaze.asc_samples import parse_sample_lines, separate_repeated_times
from tempolearn.gaze.recording import EVENT_COLUMNS, EYES, FloatArray, Recording, RecordingBlock

CHUNK_BYTES = 8 * 2**20
SIMULATED_HEADER = "** SIMULATED"
DELAY_PATTERN = re.compile(r"([-+]?\d+)\s+(\S.*)")
EYE_BY_LETTER = {"L": "left", "R": "right"}
# By keyword, the event's type and the columns that follow its duration.
EVENT_FORMATS = {
    "EFIX": ("fixation", ("x", "y", "pupil")),
    "ESACC": ("saccade", ("start_x", "start_y", "end_x", "end_y", "amplitude", "peak_velocity")),
    "EBLINK": ("blink", ()),
}


class AscFormatError(Exception):
    """The text is not a usable ASC file. The message completes "... cannot be read: "."""


@dataclass
class _PendingBlock:
    """A `RecordingBlock` whose header and samples are being read."""

    start: float
    eyes: tuple[str, ...]
    rate_hz: float = nan
    coordinates: str = "gaze"
    pupil_measure: str = "area"
    pixels_per_degree: float = nan
    has_ended: bool = False
    chunks: list[tuple[FloatArray, FloatArray]] = field(default_factory=list)

    def build_block(self) -> RecordingBlock:
        """Join the chunks, and release them."""
        chunks, self.chunks = self.chunks or [(np.empty(0), np.empty((0, len(self.eyes), 3)))], []
        time_ms, values = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
        rate_hz = self.rate_hz
        if not rate_hz > 0 and len(time_ms) > 2:
            rate_hz = 2000 / max(float(np.median(time_ms[2:] - time_ms[:-2])), 1)
        return RecordingBlock(
            self.start,
            self.eyes,
            rate_hz,
            self.coordinates,
            self.pupil_measure,
            self.pixels_per_degree,
            separate_repeated_times(time_ms, rate_hz) / 1000,
            values,
        )


def read_asc(stream: IO[bytes]) -> Recording:
    """Parse `stream` in chunks. Raise `AscFormatError` if it has no recording or message."""
    parser = _AscParser()
    for chunk in parser.iterate_chunks(stream):
        parser.parse_chunk(chunk)
    return parser.build_recording()


class _AscParser:
    """Parses sample lines in bulk, and the other lines one by one."""

    def __init__(self) -> None:
        self._blocks: list[_PendingBlock] = []
        self._events: list[dict[str, str | float]] = []
        self._messages: list[tuple[float, str, float, str]] = []
        self._is_simulated = self._has_header = self._has_early_samples = False
        self._skipped_line_count = 0

    @property
    def _is_recording(self) -> bool:
        return bool(self._blocks) and not self._blocks[-1].has_ended

    def iterate_chunks(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Yield whole lines. Each chunk must be parsed before the next one is requested."""
        remainder = b""
        while content := stream.read(CHUNK_BYTES):
            lines, newline, remainder = (remainder + content).rpartition(b"\n")
            if len(remainder) > CHUNK_BYTES:
                raise AscFormatError("it is neither an EDF nor lines of text")
            yield lines + newline
        # The last word of an unfinished line may be truncated, which would change a number.
        if not self._is_recording or remainder.startswith(b"END"):
            yield remainder + b"\n"
        elif remainder[:1].isdigit():
            yield remainder.rsplit(maxsplit=1)[0] + b"\n"

    def parse_chunk(self, chunk: bytes) -> None:
        content = np.frombuffer(chunk, np.uint8)
        offsets = np.append(0, np.flatnonzero(content == ord("\n")) + 1).astype(np.int32)
        first_bytes = content[offsets[:-1]]
        is_sample = (first_bytes >= ord("0")) & (first_bytes <= ord("9"))
        lines = pa.StringArray.from_buffers(
            len(is_sample), pa.py_buffer(offsets), pa.py_buffer(chunk)
        )
        indices, first_index = np.flatnonzero(~is_sample), 0
        bounds = zip(offsets[indices].tolist(), offsets[indices + 1].tolist(), strict=True)
        for index, (start, stop) in zip(indices.tolist(), bounds, strict=True):
            line = chunk[start:stop].decode("utf-8", "replace").lstrip("\ufeff")
            if line.startswith(("START", "SAMPLES")):  # These change the columns of samples.
                self._add_samples(lines[first_index:index].filter(is_sample[first_index:index]))
                first_index = index
            try:
                self._parse_line(line)
            except (ValueError, IndexError, KeyError):
                self._skipped_line_count += 1
        self._add_samples(lines[first_index:].filter(is_sample[first_index:]))

    def build_recording(self) -> Recording:
        if self._has_early_samples and not self._blocks and not self._messages:
            raise AscFormatError(
                "no START line says which eyes were recorded. If it is a recording, convert its "
                "EDF again with both samples and events"
            )
        if not (self._blocks or self._messages or self._has_header):
            raise AscFormatError("it is neither an EDF nor an ASC file in ASCII or UTF-8")
        event_types = dict.fromkeys(EVENT_COLUMNS, "float") | {"type": "str", "eye": "str"}
        events = pd.DataFrame(self._events, columns=EVENT_COLUMNS).astype(event_types)
        message_types = {"time": "float", "text": "str", "event_time": "float", "event": "str"}
        return Recording(
            tuple(block.build_block() for block in self._blocks),
            events.sort_values("start", kind="stable", ignore_index=True),
            pd.DataFrame(self._messages, columns=list(message_types)).astype(message_types),
            self._is_recording,
            self._is_simulated,
            self._skipped_line_count,
        )

    def _add_samples(self, lines: pa.Array) -> None:
        if not self._blocks:
            self._has_early_samples |= len(lines) > 0
        elif len(lines):
            time_ms, values = parse_sample_lines(lines, len(self._blocks[-1].eyes))
            self._blocks[-1].chunks.append((time_ms, values))
            self._skipped_line_count += len(lines) - len(time_ms)

    def _parse_line(self, line: str) -> None:
        if line.startswith("MSG"):
            self._add_message(*line.split(maxsplit=2)[1:])
        elif line.startswith("**"):
            self._has_header |= line.startswith(("** CONVERTED", "** DATE", "** TYPE"))
            self._is_simulated |= line.startswith(SIMULATED_HEADER)
        elif line[0].isupper():
            keyword, *words = line.split()
            if keyword in EVENT_FORMATS:
                self._add_event(keyword, words)
            elif keyword == "START":
                start = _parse_number(words[0]) / 1000
                self._blocks.append(_PendingBlock(start, _find_eyes(words) or EYES[:1]))
            elif self._blocks:
                self._update_block(self._blocks[-1], keyword, words)

    def _add_message(self, time_text: str = "", text: str = "") -> None:
        time_ms, text = _parse_number(time_text), text.strip()
        delay_ms, event = match.groups() if (match := DELAY_PATTERN.fullmatch(text)) else (0, text)
        self._messages.append((time_ms / 1000, text, (time_ms - float(delay_ms)) / 1000, event))

    def _add_event(self, keyword: str, words: list[str]) -> None:
        event_type, names = EVENT_FORMATS[keyword]
        start_ms, end_ms, _, *numbers = map(_parse_number, words[1:])
        self._events.append(
            {
                "type": event_type,
                "eye": EYE_BY_LETTER[words[0]],
                "start": start_ms / 1000,
                "end": end_ms / 1000,
                **dict(zip(names, numbers[: len(names)], strict=True)),
            }
        )

    def _update_block(self, block: _PendingBlock, keyword: str, words: list[str]) -> None:
        if keyword == "PUPIL":
            block.pupil_measure = words[0].lower()
        elif keyword == "SAMPLES" and not block.chunks:
            block.coordinates, block.eyes = words[0].lower(), _find_eyes(words) or block.eyes
        elif keyword == "END":
            block.has_ended = True
            if "RES" in words:
                block.pixels_per_degree = _parse_number(words[words.index("RES") + 1])
        if keyword in ("SAMPLES", "EVENTS") and "RATE" in words:
            block.rate_hz = _parse_number(words[words.index("RATE") + 1])


def _find_eyes(words: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in EYES if eye.upper() in words)


def _parse_number(text: str) -> float:
    return nan if text == "." else float(text.replace(",", "."))
