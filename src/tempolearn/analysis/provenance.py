"""provenance.json: what a report was made from, and which files belong to it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from tempolearn import __version__
from tempolearn.data.provenance import PROVENANCE_FILE, SessionFingerprint
from tempolearn.text_files import replace_text

LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "pymc", "nutpie", "torch")


def write_provenance(
    output_directory: Path,
    fingerprints: Mapping[str, SessionFingerprint],
    metadata: Mapping[str, object],
) -> None:
    """Write provenance.json into a directory that holds only the files of one run.

    Parameters
    ----------
    output_directory
        Its files are listed under `files`.
    fingerprints
        The data that were used, by participant ID. Stored under `sessions`.
    metadata
        Further entries, such as the settings and the seed.
    """
    versions = {"tempolearn": __version__}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    paths = (path for path in output_directory.rglob("*") if path.is_file())
    record = {
        "versions": versions,
        **metadata,
        "sessions": {key: fingerprint.model_dump() for key, fingerprint in fingerprints.items()},
        "files": sorted(path.relative_to(output_directory).as_posix() for path in paths),
    }
    text = json.dumps(record, indent=1, ensure_ascii=False) + "\n"
    replace_text(output_directory / PROVENANCE_FILE, text, durable=False)
