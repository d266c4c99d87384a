"""A script that converts `recording.edf` to `recording.asc` in its working directory.

It calls SR Research's library through eyelinkio's bindings. `eyelinkio.read_edf` is not used,
because it removes the gaps between recordings, and fails if the eye or the rate changes. The
library can crash on a damaged file and prints to stdout, so it runs in a process of its own.
"""

import ctypes
import sys
from math import hypot, nan
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

EDF_NAME, ASC_NAME = "recording.edf", "recording.asc"
# The library's codes for the type of an item, and for a recording's eyes and coordinates.
SAMPLE, MESSAGE, RECORDING_INFO, END_BLINK, END_SACCADE, END_FIXATION = 200, 24, 30, 4, 6, 8
EYE_INDICES = {1: (0,), 2: (1,), 3: (0, 1)}
HAS_GAZE_FLAG, HALF_MILLISECOND_FLAG = 0x0400, 0x0002
CHECK_AND_REPAIR = 2
MAX_COORDINATE = 1e7
BATCH_BYTES = 2**23


class AscWriter:
    """Writes the library's items as ASC lines, and its samples in batches."""

    def __init__(self, file: IO[bytes], sample_type: Any) -> None:
        self._file, self._sample_dtype = file, np.dtype(sample_type)
        self._samples = bytearray()
        self._eye_indices: tuple[int, ...] = ()
        self._pixels_per_degree = nan

    def add_sample(self, pointer: Any) -> None:
        self._samples += ctypes.string_at(pointer, self._sample_dtype.itemsize)
        if len(self._samples) > BATCH_BYTES:
            self.flush_samples()

    def flush_samples(self) -> None:
        samples, self._samples = np.frombuffer(self._samples, self._sample_dtype), bytearray()
        if not len(samples):
            return
        resolutions = samples["rx"][(samples["rx"] > 0) & (samples["rx"] < MAX_COORDINATE)]
        if len(resolutions):
            self._pixels_per_degree = float(np.median(resolutions))
        columns = [samples["time"] + 0.5 * (samples["flags"] & HALF_MILLISECOND_FLAG > 0)]
        columns += [samples[k][:, eye] for eye in self._eye_indices for k in ("gx", "gy", "pa")]
        table = pa.table(columns, names=[str(index) for index in range(len(columns))])
        text = pa.BufferOutputStream()
        csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter="\t"))
        self._file.write(text.getvalue())

    def write_recording_info(self, info: Any) -> None:
        self.flush_samples()
        if not info.state:
            self._write_line("END", info.time, "RES", self._pixels_per_degree)
            return
        self._eye_indices = EYE_INDICES[info.eye]
        eyes = [("LEFT", "RIGHT")[index] for index in self._eye_indices]
        coordinates = "GAZE" if info.sflags & HAS_GAZE_FLAG else "PUPIL"
        self._write_line("START", info.time, *eyes)
        self._write_line("PUPIL", "DIAMETER" if info.pupil_type else "AREA")
        self._write_line("SAMPLES", coordinates, *eyes, "RATE", info.sample_rate)

    def write_event(self, item_type: int, event: Any) -> None:
        if item_type == MESSAGE:
            string = event.message.contents
            content = ctypes.string_at(ctypes.addressof(string) + 2, max(string.len, 0))
            text = content.partition(b"\0")[0].decode("utf-8", "replace")
            self._write_line("MSG", event.sttime, " ".join(text.splitlines()))
            return
        keyword, values = "EBLINK", []
        if item_type == END_FIXATION:
            keyword, values = "EFIX", _mask_missing(event.gavx, event.gavy, event.ava)
        elif item_type == END_SACCADE:
            keyword = "ESACC"
            values = _mask_missing(event.gstx, event.gsty, event.genx, event.geny)
            amplitude = hypot(
                (values[2] - values[0]) / ((event.supd_x + event.eupd_x) / 2 or nan),
                (values[3] - values[1]) / ((event.supd_y + event.eupd_y) / 2 or nan),
            )
            values += _mask_missing(amplitude, event.pvel)
        times = event.sttime, event.entime, event.entime - event.sttime
        self._write_line(keyword, "LR"[event.eye], *times, *values)

    def _write_line(self, *words: object) -> None:
        self._file.write(" ".join(map(str, words)).encode() + b"\n")


def _mask_missing(*values: float) -> list[float]:
    return [round(value, 2) if abs(value) < MAX_COORDINATE else nan for value in values]


def convert_edf(drop_last_item: bool) -> None:
    """Write `ASC_NAME`. `drop_last_item` omits the last item, which a truncation may have cut."""
    from eyelinkio.edf import _edf2py as api

    error = ctypes.c_int()
    edf = api.edf_open_file(EDF_NAME.encode(), CHECK_AND_REPAIR, 1, 1, ctypes.byref(error))
    if not edf or error.value:
        sys.exit(f"edf_open_file returned {error.value}")
    item_count = api.edfapi.edf_get_element_count(edf) - drop_last_item
    with Path(ASC_NAME).open("wb") as file:
        file.write(b"** CONVERTED FROM EDF\n")
        writer = AscWriter(file, api.FSAMPLE)
        for _ in range(item_count):
            if not (item_type := api.edf_get_next_data(edf)):
                break
            if item_type == SAMPLE:
                writer.add_sample(api.edf_get_float_data(edf))
            elif item_type == RECORDING_INFO:
                writer.write_recording_info(api.edf_get_float_data(edf).contents.rec)
            elif item_type in (MESSAGE, END_BLINK, END_SACCADE, END_FIXATION):
                writer.write_event(item_type, api.edf_get_float_data(edf).contents.fe)
        writer.flush_samples()
    api.edf_close_file(edf)


if __name__ == "__main__":
    convert_edf(drop_last_item="--drop-last-item" in sys.argv)
