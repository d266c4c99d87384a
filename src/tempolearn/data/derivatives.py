"""Replacing the files that were computed from a study, and removing participants from them."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tempolearn.data.blind_codes import compute_blind_code
from tempolearn.data.participants_file import PARTICIPANTS_FILE, write_participants
from tempolearn.data.provenance import PROVENANCE_FILE, NetworkProvenance
from tempolearn.data.study import SETTINGS_FILE, Study
from tempolearn.data.tabular.row_removal import remove_rows
from tempolearn.data.withdrawals import Withdrawal, read_withdrawals
from tempolearn.directories import replace_directory_atomically
from tempolearn.errors import UserError
from tempolearn.text_files import replace_bytes

ANALYSIS_DIRECTORY = "analysis"
FIT_DIRECTORY = "fit"
MODEL_DIRECTORY = "model"
GAZE_CACHE_DIRECTORY = "gaze_cache"
REPORT_FILE = "report.html"
# These can hold personal data, so they are replaced even if provenance.json is lost.
ALWAYS_GENERATED = (
    REPORT_FILE,
    PROVENANCE_FILE,
    "scores.csv",
    "exclusions.csv",
    "tables/quality.csv",
    "tables/typed_answers.csv",
)
FIT_PARTICIPANT_FILES = (
    "fits.csv",
    "parameters.csv",
    "trial_counts.csv",
    "choices.csv",
    "choice_accuracy.csv",
)


def list_generated_files(output_directory: Path) -> set[str]:
    """Return the relative POSIX paths of the files that a command wrote to `output_directory`.

    They are those that its provenance.json lists. Any other file there is the user's.
    """
    listed = set(ALWAYS_GENERATED)
    if output_directory.name == FIT_DIRECTORY:
        listed.update(FIT_PARTICIPANT_FILES)
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed.update(json.loads((output_directory / PROVENANCE_FILE).read_bytes())["files"])
    paths = filter(Path.is_file, output_directory.rglob("*"))
    return listed & {path.relative_to(output_directory).as_posix() for path in paths}


@contextmanager
def replace_analysis(root: Path, directory: Path | None = None) -> Iterator[Path]:
    """Yield an empty directory that atomically replaces an analysis of the study at `root`.

    `directory` is the analysis, by default derivatives/analysis.
    Files that the previous provenance.json does not list are the user's, and are kept.
    """
    directory = directory or root / "derivatives" / ANALYSIS_DIRECTORY
    generated: set[str] = set()
    with replace_directory_atomically(directory, generated.__contains__) as staging_directory:
        # Read here, since entering the block restores a directory whose replacement was killed.
        generated.update(list_generated_files(directory))
        yield staging_directory


def is_analysis_directory(directory: Path) -> bool:
    """Return whether `analyze` or `fit` wrote `directory`."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return "exclusions.csv" in json.loads((directory / PROVENANCE_FILE).read_bytes())["files"]
    return False


def remove_analysis(root: Path) -> None:
    """Delete what `analyze` and `fit` wrote for the study at `root`. Keep the user's own files."""
    for name in (ANALYSIS_DIRECTORY, FIT_DIRECTORY):
        if any((root / "derivatives").glob(f"*{name}*")):  # or an interrupted run's
            with replace_analysis(root, root / "derivatives" / name):
                pass
    for directory in sorted(path.parent for path in root.glob(f"*/**/{PROVENANCE_FILE}")):
        # `analyze --out` may have written it. Pilot data and a nested study have their own root.
        owner = next((p for p in directory.parents if (p / PARTICIPANTS_FILE).exists()), root)
        if owner == root and is_analysis_directory(directory):
            with replace_analysis(root, directory):
                pass


def get_gaze_cache_directory(root: Path, session_id: str | None) -> Path:
    """Return the directory of a participant's cached gaze measures, or with None of everyone's."""
    directory = root / "derivatives" / GAZE_CACHE_DIRECTORY
    return directory / compute_blind_code(session_id) if session_id else directory


def remove_participant_from_derivatives(
    root: Path, participant_id: str, session_id: str | None
) -> None:
    """Delete the analysis of the study at `root`, and the participant's networks inside `root`.

    Parameters
    ----------
    root
        `Study.root`.
    participant_id, session_id
        The participant. Networks are found by `session_id`, and those that record none by ID.
    """
    remove_analysis(root)
    if (gaze_cache := get_gaze_cache_directory(root, session_id)).exists():
        shutil.rmtree(gaze_cache)
    _remove_model_outputs(root, [participant_id])
    withdrawal = Withdrawal(participant_id, session_id, slot=None, time="", erased=False)
    for settings_file in sorted(root.glob(f"*/**/{SETTINGS_FILE}")):
        if (settings_file.parent / "derivatives" / MODEL_DIRECTORY).is_dir():
            networks = Study.open(settings_file.parent)
            remove_networks(networks, _find_networks(networks, [withdrawal]))


def find_withdrawn_networks(networks: Study, study: Study) -> list[str]:
    """Return the IDs of the `networks` whose participants have withdrawn from `study`."""
    if networks.source != "model" or not (withdrawals := read_withdrawals(study.root)):
        return []
    # An ID identifies a network without a recorded session only if it is of this study.
    if networks.settings.seed != study.settings.seed:
        return []
    return _find_networks(networks, withdrawals)


def _find_networks(networks: Study, withdrawals: Collection[Withdrawal]) -> list[str]:
    found = []
    for network_id, record in networks.read_records().items():
        session = NetworkProvenance.from_record(record).trained_on
        session_id = session.session_id if session else None
        if any(entry.matches_session(network_id, session_id) for entry in withdrawals):
            found.append(network_id)
    return found


def remove_networks(networks: Study, network_ids: Collection[str]) -> None:
    """Delete some networks from a directory that `model` wrote: tables, weights and fits."""
    if not network_ids:
        return
    remove_analysis(networks.root)
    _remove_model_outputs(networks.root, network_ids)
    participants = networks.participants()
    for network_id in network_ids:
        shutil.rmtree(networks.get_files(network_id).directory)
    remaining = participants[~participants["participant_id"].isin(network_ids)]
    write_participants(networks.root, networks.paradigm, remaining)


def _remove_model_outputs(root: Path, network_ids: Collection[str]) -> None:
    directory = root / "derivatives" / MODEL_DIRECTORY
    for network_id in network_ids:
        for path in list(directory.glob(f"*/{network_id}.*")):
            path.unlink()
    for path in sorted(directory.glob("*.csv")):
        with suppress(UserError):  # `model` writes no unparsable file, so that is the user's.
            if content := remove_rows(path, "participant_id", network_ids):
                replace_bytes(path, content)
