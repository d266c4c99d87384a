"""`read_recording`: an EDF or ASC file, identified by its first bytes."""

import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.extras import build_missing_extra_error
from tempolearn.gaze import edf_converter
from tempolearn.gaze.asc import AscFormatError, read_asc
from tempolearn.gaze.recording import Recording

EDF_SIGNATURE = b"SR_RESEARCH"
EDF_MODULE = "eyelinkio"
# Zero bytes complete a truncated item, and then mark the end of the file.
TRUNCATION_PADDING = bytes(2**16)
CONVERSION_TIMEOUT_S = 900


@check_argument_types
def read_recording(path: Path | str) -> Recording:
    """Read an EyeLink recording: monocular or binocular, at any rate, whole or truncated.

    Parameters
    ----------
    path
        An ASC file, or an EDF, which needs the `gaze` extra. With the suffix `.gz`, it is
        decompressed.

    Returns
    -------
    Recording
        Its `samples` have `time` in seconds on the tracker's clock, `eye`, `x`, `y` and `pupil`,
        with a row per recorded sample and eye. It also has `events` and `messages`.

    Raises
    ------
    UserError
        If the file is missing or is no recording, or if an EDF needs the extra.
    """
    path = Path(path)
    try:
        with pa.input_stream(path) as stream:
            is_edf = stream.read(len(EDF_SIGNATURE)) == EDF_SIGNATURE
        if is_edf:
            return _read_edf(path)
        with pa.input_stream(path) as stream:
            return read_asc(stream)
    except (OSError, AscFormatError, subprocess.TimeoutExpired) as error:
        raise UserError(f"{path} cannot be read: {str(error).rstrip('.')}.") from error


def can_read_edf() -> bool:
    """Return whether the `gaze` extra is installed."""
    return find_spec(EDF_MODULE) is not None


def _read_edf(path: Path) -> Recording:
    if not can_read_edf():
        raise build_missing_extra_error(ModuleNotFoundError(name=EDF_MODULE))
    with TemporaryDirectory() as name:
        # A copy has an ASCII name, which the library needs, and can be padded.
        copy_path = Path(name, edf_converter.EDF_NAME)
        with pa.input_stream(path) as source, copy_path.open("wb") as target:
            shutil.copyfileobj(source, target)
        if is_truncated := bool(_run_converter(name)):
            with copy_path.open("ab") as target:
                target.write(TRUNCATION_PADDING)
            if failure := _run_converter(name, "--drop-last-item"):
                raise UserError(
                    f"{path} cannot be read: SR Research's library failed on it ({failure}). If "
                    "the file is damaged, copy it from the tracker's host computer again."
                )
        with Path(name, edf_converter.ASC_NAME).open("rb") as stream:
            recording = read_asc(stream)
    return replace(recording, is_truncated=True) if is_truncated else recording


def _run_converter(directory: str, *options: str) -> str:
    """Run the converter in `directory`. Return the cause of its failure, or an empty string."""
    process = subprocess.run(
        [sys.executable, "-P", edf_converter.__file__, *options],
        cwd=directory,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        timeout=CONVERSION_TIMEOUT_S,
    )
    lines = process.stderr.decode("utf-8", "replace").strip().splitlines()
    return (lines or [f"exit code {process.returncode}"])[-1] if process.returncode else ""
