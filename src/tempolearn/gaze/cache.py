"""The cache of recordings' summaries, so that an unchanged recording is not parsed again."""

import hashlib
import io
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from tempolearn import __version__
from tempolearn.errors import UserError
from tempolearn.gaze.reading import read_recording
from tempolearn.gaze.summary import RecordingSummary, SummaryRequest, summarize_recording
from tempolearn.text_files import replace_bytes

HEAT_MAP_PREFIX = "heat_map "
# The other settings are inclusion rules, which apply to a cached summary.
MEASURE_SETTINGS = {"anticipation_ms", "pupil_start_ms", "pupil_end_ms"}


def load_summary(path: Path, request: SummaryRequest, cache_path: Path) -> RecordingSummary:
    """Return the summary of the recording at `path`, from `cache_path` if that is up to date."""
    key = _compute_key(path, request)
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error):
        if summary := _read_cache(cache_path, key):
            return summary
    summary = summarize_recording(read_recording(path), request)
    with suppress(OSError, UserError):  # A read-only study is analysed without a cache.
        _write_cache(cache_path, key, summary)
    return summary


def _compute_key(path: Path, request: SummaryRequest) -> str:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    rows = request.rows.drop(columns="participant_id")
    digest.update(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes())
    settings = request.settings.model_dump(include=MEASURE_SETTINGS)
    inputs = (__version__, request.targets, request.sitting, request.pixels_per_degree, settings)
    digest.update(repr(inputs).encode())
    return digest.hexdigest()


def _read_cache(cache_path: Path, key: str) -> RecordingSummary | None:
    with cache_path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        if arrays["key"] != key:
            return None
        heat_maps = {
            name.removeprefix(HEAT_MAP_PREFIX): arrays[name]
            for name in arrays
            if name.startswith(HEAT_MAP_PREFIX)
        }
        problems, is_simulated = arrays["problems"].tolist(), bool(arrays["is_simulated"])
        return RecordingSummary(
            arrays["trials"], arrays["time_courses"], heat_maps, problems, is_simulated
        )


def _write_cache(cache_path: Path, key: str, summary: RecordingSummary) -> None:
    arrays = {name: value for name, value in vars(summary).items() if name != "heat_maps"}
    arrays |= {HEAT_MAP_PREFIX + name: counts for name, counts in summary.heat_maps.items()}
    content = io.BytesIO()
    np.savez_compressed(content, key=key, **arrays)
    replace_bytes(cache_path, content.getvalue(), durable=False)
