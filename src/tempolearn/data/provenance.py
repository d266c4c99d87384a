"""Records of what a derivative was made from, for comparison with the study's present data."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from tempolearn.data.imported import load_first_record
from tempolearn.data.record import SessionRecord
from tempolearn.data.study import Study
from tempolearn.schema import Column, Table

PROVENANCE_FILE = "provenance.json"
CHECKSUM_DECIMALS = 5  # the precision with which sessions write times
BUILT_IN_MODULE = "built-in"
BUILT_IN_ONLY_SETTINGS = ("cell", "hidden_units", "init_bound", "init_scope", "likelihood_networks")
SOURCE_DESCRIPTIONS = {
    "human": "a person",
    "synthetic": "a simulated participant",
    "model": "a network",
}


class TableFingerprint(BaseModel):
    """The size and the checksum of the values in one participant's table."""

    model_config = ConfigDict(frozen=True)

    row_count: int = 0
    checksum: str = ""


class SessionFingerprint(BaseModel):
    """Identifies a session and its data, whatever its participant ID or its files' formatting."""

    model_config = ConfigDict(frozen=True)

    session_id: str
    source: str
    tables: dict[str, TableFingerprint]

    def describe_mismatch(self, current: "SessionFingerprint") -> str | None:
        """Return how `current` differs in the tables of this fingerprint, or None if it matches."""
        if self.source != current.source:
            return (
                f"the data came from {SOURCE_DESCRIPTIONS[self.source]}, and this study's come "
                f"from {SOURCE_DESCRIPTIONS[current.source]}"
            )
        if self.session_id != current.session_id:
            return "the data came from another session with the same participant ID"
        for name, recorded in self.tables.items():
            actual = current.tables.get(name, TableFingerprint())
            if recorded.row_count != actual.row_count:
                return (
                    f"the {name} table had {recorded.row_count:,} rows and now has "
                    f"{actual.row_count:,}"
                )
            if recorded.checksum != actual.checksum:
                return f"the {name} table had other values than it has now"
        return None


class NetworkProvenance(BaseModel):
    """How one network was made: the `simulation` entry of its session record."""

    model_config = ConfigDict(frozen=True)

    seed: int | None = None
    network: dict[str, Any] = {}
    """The `[network]` settings that took effect."""
    module: str = BUILT_IN_MODULE
    """For a user's module, its class name and a checksum of its structure and outputs."""
    factory: str | None = None
    """The qualified name of the function or class that built a user's module."""
    models: str | None = None
    """The `source` of the study whose trials the network was trained on."""
    pilot: bool | None = None
    imported: bool | None = None
    """True if that study was imported, so that any column of the network's tables may be n/a."""
    trained_on: SessionFingerprint | None = None
    """None for a network that tempolearn 0.1.0 wrote."""

    @classmethod
    def from_record(cls, record: SessionRecord) -> "NetworkProvenance":
        """Return the provenance in a network's session record."""
        return cls.model_validate(record.simulation)

    def drop_unused_settings(self) -> "NetworkProvenance":
        """Return a copy without the `[network]` settings that a user's module ignores."""
        unused = () if self.module == BUILT_IN_MODULE else BUILT_IN_ONLY_SETTINGS
        used = {name: value for name, value in self.network.items() if name not in unused}
        return self.model_copy(update={"network": used})


def compute_fingerprints(
    study: Study, tables: Mapping[str, pd.DataFrame], participant_ids: Iterable[str]
) -> dict[str, SessionFingerprint]:
    """Fingerprint the sessions of `participant_ids`.

    Parameters
    ----------
    study
        The study that holds the sessions.
    tables
        The data that a derivative uses: results of `Study.table`, by table name.
    participant_ids
        Participants who have a session record or imported data.

    Returns
    -------
    dict
        A fingerprint for each participant ID.
    """
    by_table = {name: _hash_table(frame, study.tables[name]) for name, frame in tables.items()}
    fingerprints = {}
    for participant_id in participant_ids:
        record = load_first_record(study.get_files(participant_id))
        fingerprints[participant_id] = SessionFingerprint(
            session_id=record.session_id,
            source=record.source if isinstance(record, SessionRecord) else study.source,
            tables={
                name: hashes.get(participant_id, TableFingerprint())
                for name, hashes in by_table.items()
            },
        )
    return fingerprints


def _hash_table(frame: pd.DataFrame, table: Table) -> dict[str, TableFingerprint]:
    """Hash each participant's values.

    Columns that hold only their default are skipped, so declaring a new optional column does not
    change the checksum of existing data.
    """
    row_indices = frame.groupby("participant_id").indices
    hashes = {participant_id: hashlib.sha256() for participant_id in row_indices}
    for column in sorted(table.columns, key=lambda column: column.name):
        if column.name not in frame:
            continue
        values = _encode_column(frame[column.name], column)
        is_set = ~np.isinf(values) & (values != column.default)
        for participant_id, rows in row_indices.items():
            if is_set[rows].any():
                hashes[participant_id].update(column.name.encode() + values[rows].tobytes())
    return {
        str(participant_id): TableFingerprint(
            row_count=len(rows), checksum=hashes[participant_id].hexdigest()
        )
        for participant_id, rows in row_indices.items()
    }


def _encode_column(cells: pd.Series, column: Column) -> np.ndarray:
    """Return little-endian floats: numbers rounded, text as its CRC-32, and missing as infinity."""
    if column.kind in ("text", "level"):
        codes, labels = pd.factorize(cells)
        values = np.array([*(zlib.crc32(str(label).encode()) for label in labels), np.inf])[codes]
    else:
        # Adding 0.0 turns -0.0 into 0.0.
        values = cells.to_numpy(float, na_value=np.inf).round(CHECKSUM_DECIMALS) + 0.0
    return np.where(np.isnan(values), np.inf, values).astype("<f8")
