"""An output directory bound to one set of arguments, so that only the same run can resume it."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from tempolearn import __version__
from tempolearn.data.provenance import SOURCE_DESCRIPTIONS, SessionFingerprint
from tempolearn.data.study import Study
from tempolearn.data.withdrawals import read_withdrawals
from tempolearn.design.toml_files import find_differences
from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

CHECKPOINT_DIRECTORY = ".progress"
VERSION_KEY = "tempolearn version"
SESSIONS_KEY = "sessions"


@dataclass(frozen=True)
class RunInputs:
    """The participants' data that a run uses."""

    fingerprints: Mapping[str, SessionFingerprint]
    """By participant ID."""
    withdrawn_session_ids: Collection[str] = ()
    """An earlier run may have used these, and is then resumed without them."""

    @classmethod
    def from_study(
        cls, study: Study, fingerprints: Mapping[str, SessionFingerprint]
    ) -> "RunInputs":
        """Return `fingerprints` together with the withdrawals that `study` records."""
        withdrawals = read_withdrawals(study.root)
        return cls(fingerprints, {entry.session_id for entry in withdrawals if entry.session_id})


@contextmanager
def open_checkpoint_directory(
    out: Path, arguments: Mapping[str, Any], inputs: RunInputs | None = None
) -> Iterator[Path]:
    """Lock `out`, and yield the subdirectory that holds the results of finished tasks.

    An argument that was None may be given later: that adds results and changes none. The same
    holds for `inputs`, the participants' data. Raise `UserError` if `out` was made with other
    `arguments` or `inputs`.
    """
    checkpoint_directory = out / CHECKPOINT_DIRECTORY
    if not checkpoint_directory.is_dir():
        require_empty_directory(out)
    checkpoint_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(checkpoint_directory / "lock").acquire(timeout=0)
    except filelock.Timeout as error:
        raise UserError(
            f"Another run is writing to {out}. Wait, or choose a new directory."
        ) from error
    with lock:
        record = checkpoint_directory / "arguments.json"
        current = json.loads(json.dumps({**arguments, VERSION_KEY: __version__}))
        if record.exists():
            recorded = json.loads(record.read_bytes())
            sessions = map(SessionFingerprint.model_validate, recorded.pop(SESSIONS_KEY, []))
            _require_same_arguments(out, recorded, current)
            _require_same_sessions(out, list(sessions), inputs or RunInputs({}))
        fingerprints = inputs.fingerprints.values() if inputs else ()
        current[SESSIONS_KEY] = [fingerprint.model_dump() for fingerprint in fingerprints]
        replace_text(record, json.dumps(current, indent=1))
        yield checkpoint_directory


def require_empty_directory(out: Path) -> None:
    """Raise `UserError` unless `out` is an empty directory or does not exist."""
    if out.is_file() or (out.exists() and any(out.iterdir())):
        raise UserError(
            f"{out} holds other data, which is never overwritten. Choose a new directory."
        )


def _require_same_arguments(out: Path, recorded: dict[str, Any], current: dict[str, Any]) -> None:
    if recorded["command"] != current["command"]:
        changes = [f"it was `{recorded['command']}`"]
    elif recorded[VERSION_KEY] != current[VERSION_KEY]:
        changes = [f"{VERSION_KEY} was {recorded[VERSION_KEY]} and is now {current[VERSION_KEY]}"]
    else:
        changes = [
            f"{name} was {old} and is now {new}"
            for name, (old, new) in find_differences(recorded, current).items()
            if old is not None
        ]
    if changes:
        raise UserError(
            f"{out} holds a run with other arguments: {'; '.join(changes[:5])}. "
            "Repeat those to resume it, or choose a new directory."
        )


def _require_same_sessions(
    out: Path, recorded: list[SessionFingerprint], inputs: RunInputs
) -> None:
    """Raise `UserError` unless `inputs` are the `recorded` sessions, less any withdrawn since."""
    if not recorded:
        return
    unmatched = {
        session.session_id: session
        for session in recorded
        if session.session_id not in inputs.withdrawn_session_ids
    }
    causes = []
    for participant_id, current in inputs.fingerprints.items():
        if not (session := unmatched.pop(current.session_id, None)):
            causes.append(f"it does not include the session of {participant_id}")
        elif cause := session.describe_mismatch(current):
            causes.append(f"for {participant_id}, {cause}")
    if unmatched:
        sources = " or ".join({SOURCE_DESCRIPTIONS[each.source] for each in unmatched.values()})
        cause = f"it used {len(unmatched):,} session(s) of {sources} that this command does not"
        causes.insert(0, cause)
    if causes:
        raise UserError(
            f"{out} holds a run that was made from other data: {'; '.join(causes[:3])}. "
            "Choose a new directory as --out."
        )


def compute_digest(*arrays: np.ndarray) -> str:
    """Return a short hash that represents `arrays` in a run's recorded arguments."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]
