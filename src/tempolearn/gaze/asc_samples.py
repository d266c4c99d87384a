"""Converting the sample lines of an ASC file to numbers, many lines at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempolearn.gaze.recording import FloatArray

NUMBER_PATTERN = r"^-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?$"
MISSING_PATTERN = r"^(\.|(?i:nan))$"
# SR Research's library gives 1e8 for a missing position.
MAX_COORDINATE = 1e7
NULL_TEXT = pa.scalar(None, pa.string())


def parse_sample_lines(lines: pa.Array, eye_count: int) -> tuple[FloatArray, FloatArray]:
    """Return the times in milliseconds and samples × eyes × (x, y, pupil) of the valid `lines`.

    The columns after these differ by mode, and often from what the file's header declares.
    """
    column_count = 1 + 3 * eye_count
    cells = pc.ascii_split_whitespace(lines, max_splits=column_count)
    is_complete = pc.greater_equal(pc.list_value_length(cells), column_count)
    cells = cells if is_complete.false_count == 0 else cells.filter(is_complete)
    numbers, is_valid = np.empty((len(cells), column_count)), np.ones(len(cells), bool)
    for index in range(column_count):
        texts = pc.list_element(cells, index)
        try:
            column = pc.if_else(pc.equal(texts, "."), NULL_TEXT, texts).cast(pa.float64())
        except pa.ArrowInvalid:
            # The converter writes decimal commas in some locales.
            texts = pc.replace_substring(texts.cast(pa.binary()), ",", ".")
            is_number = pc.match_substring_regex(texts, NUMBER_PATTERN)
            is_missing = pc.match_substring_regex(texts, MISSING_PATTERN)
            is_valid &= pc.or_(is_number, is_missing).to_numpy(zero_copy_only=False)
            column = pc.if_else(is_number, texts, None).cast(pa.string()).cast(pa.float64())
        numbers[:, index] = column.to_numpy(zero_copy_only=False)
    numbers = numbers if is_valid.all() else numbers[is_valid]
    values = numbers[:, 1:].reshape(-1, eye_count, 3).copy()
    values[~(np.abs(values) < MAX_COORDINATE)] = np.nan
    values[..., 2][values[..., 2] <= 0] = np.nan
    return numbers[:, 0].copy(), values


def separate_repeated_times(time_ms: FloatArray, rate_hz: float) -> FloatArray:
    """Restore the half milliseconds that the converter drops by default at 2,000 Hz."""
    if rate_hz <= 1000 or len(time_ms) < 2 or (time_ms % 1).any():
        return time_ms
    is_second = np.append(time_ms[0] != time_ms[1], time_ms[1:] == time_ms[:-1])
    return time_ms + 0.5 * is_second
