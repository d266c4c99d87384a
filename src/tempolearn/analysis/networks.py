"""Matching sets of networks to a sample, and checking what they were trained on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.analysis.network_names import format_architecture, name_network_sets
from tempolearn.analysis.sample import Sample
from tempolearn.data.derivatives import find_withdrawn_networks
from tempolearn.data.integrity import find_damage
from tempolearn.data.network_sets import list_set_directories
from tempolearn.data.provenance import SOURCE_DESCRIPTIONS, NetworkProvenance
from tempolearn.data.study import Study
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.errors import UserError

NetworkDirectories = Study | Path | str | Sequence[Study | Path | str]
"""One or more outputs of `model`. A sweep counts as its sets."""

LegacyCheck = Callable[[Study, Mapping[str, str], Sample], str | None]
"""Given networks, their participant IDs by network ID, and the sample, describes any mismatch.

The description completes "The networks in DIRECTORY ...".
"""


@dataclass(frozen=True)
class Networks:
    """One set of networks, matched to the included participants."""

    name: str
    """The architecture, and the settings that distinguish this set from the others."""
    study: Study
    participant_ids: Mapping[str, str]
    """The participant's present ID, by network ID. They differ after a `rename`."""
    provenance: NetworkProvenance
    """What all the networks have in common, so without `trained_on`."""
    warnings: list[str]

    @property
    def ids(self) -> pd.Index:
        """The included participants who have a network, sorted."""
        return pd.Index(sorted(self.participant_ids.values()), dtype="str", name="participant_id")

    def read_table(self, name: str, session: int | None = None) -> pd.DataFrame:
        """Return the networks' rows of one task, under their participants' present IDs.

        With a `session`, the result has only its rows, and no `session` column.
        """
        rows = self.relabel_rows(
            self.study.table(name, list(self.participant_ids), session=session)
        )
        return rows.drop(columns="session", errors="ignore") if session else rows

    def read_surprisal(self, trials: pd.DataFrame) -> np.ndarray:
        """Return the surprisal in nats for each of `trials`, which are rows of the stream table.

        It is NaN for a trial without a prediction, and for a participant without a network.
        Trials without a `session` column belong to the table's first session.
        """
        keys = self._surprisal.index.names
        if "session" in keys and "session" not in trials:
            trials = trials.assign(session=self._surprisal.index.get_level_values("session").min())
        return self._surprisal.reindex(pd.MultiIndex.from_frame(trials[keys])).to_numpy(float)

    @cached_property
    def _surprisal(self) -> pd.Series:
        if (stream := self.study.definition.stream_columns) is None:
            raise UserError(f"The paradigm '{self.study.paradigm}' defines no stream_columns.")
        table = self.read_table(stream.table)
        keys = table.filter(items=["participant_id", "session"]).columns.tolist()
        keys += self.study.tables[stream.table].key
        return table.reindex(columns=[*keys, "surprisal"]).set_index(keys)["surprisal"]

    def relabel_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Replace network IDs by participant IDs, and drop the rows of unmatched networks."""
        rows = rows[rows["participant_id"].isin(self.participant_ids)]
        return rows.assign(
            participant_id=rows["participant_id"].map(self.participant_ids).astype("str")
        )


def load_network_sets(
    directories: NetworkDirectories | None,
    sample: Sample,
    check_legacy_networks: LegacyCheck | None = None,
) -> list[Networks]:
    """Return each set in `directories` once, verified by `load_networks` and uniquely named."""
    if isinstance(directories, Study | Path | str):
        directories = [directories]
    paths = {
        path.resolve(): path
        for item in directories or ()
        for path in list_set_directories(item.path if isinstance(item, Study) else Path(item))
    }
    sets = [load_networks(path, sample, check_legacy_networks) for path in paths.values()]
    if len(sets) < 2:
        return sets
    names = name_network_sets([networks.provenance for networks in sets])
    return [
        replace(networks, name=name, warnings=[f"{name}: {text}" for text in networks.warnings])
        for networks, name in zip(sets, names, strict=True)
    ]


def load_networks(
    directory: Study | Path | str, sample: Sample, check_legacy_networks: LegacyCheck | None = None
) -> Networks:
    """Open the output of `model`, and match each network to its participant.

    Raises
    ------
    UserError
        If `directory` holds no networks of this study, or if a network was trained on another
        session than its participant's, or on data that have changed since.
    """
    study, paradigm = Study.open(directory), sample.study.paradigm
    command = f'tempolearn model "{sample.study.path}"{" --pilot" * sample.study.pilot} --out'
    remedy = f"Train networks on the present data with `{command} NEW_DIRECTORY`."
    if study.source != "model" or study.paradigm != paradigm:
        raise UserError(f"{study.path} does not hold networks of a {paradigm} study. {remedy}")
    check_participant_edits(study.root, paradigm)
    withdrawn = find_withdrawn_networks(study, sample.study)
    participants = study.participants()
    active_ids = set(participants.loc[participants["exclude"] == 0, "participant_id"]) - set(
        withdrawn
    )
    provenances = {
        network_id: NetworkProvenance.from_record(record)
        for network_id, record in study.read_records().items()
        if network_id in active_ids
    }
    matches = _match_participants(study, provenances, sample)
    if not matches:
        raise UserError(f"No network in {study.path} belongs to a participant. {remedy}")
    damage = find_damage(study, participants[participants["participant_id"].isin(matches)])
    intact_ids, analysed_ids = list(matches), list(sample.included.index)
    for name in sample.main_table_names:
        intact_ids = damage.filter_ids(name, intact_ids)
        analysed_ids = sample.damage.filter_ids(name, analysed_ids)
    matches = {key: matches[key] for key in intact_ids}
    comparable_ids = set(analysed_ids)
    included = {key: value for key, value in matches.items() if value in comparable_ids}
    unrecorded = {key: value for key, value in matches.items() if not provenances[key].trained_on}
    mismatches = _find_mismatches(study, provenances, included, sample)
    if mismatches:
        participant_id, cause = next(iter(mismatches.items()))
        raise UserError(
            f"{len(mismatches):,} of the networks in {study.path} do not match this study's data. "
            f"When the network of {participant_id} was trained, {cause}. {remedy}"
        )
    if (
        unrecorded
        and check_legacy_networks
        and (mismatch := check_legacy_networks(study, unrecorded, sample))
    ):
        raise UserError(f"The networks in {study.path} {mismatch}. {remedy}")
    warnings = [f"In the networks directory, {text}" for text in damage.describe_items()]
    if withdrawn:
        warnings.append(
            f"The networks directory still holds {len(withdrawn):,} network(s) of withdrawn "
            "participants, which this report leaves out. Repeat the `tempolearn model` command "
            "that made it to delete them."
        )
    shared = get_shared_provenance(study, provenances.values())
    return Networks(format_architecture(shared), study, included, shared, warnings)


def get_shared_provenance(
    study: Study, provenances: Iterable[NetworkProvenance]
) -> NetworkProvenance:
    """Return the provenance that the networks of `study` share. Raise `UserError` if none is."""
    shared = [provenance.model_copy(update={"trained_on": None}) for provenance in provenances]
    if any(provenance != shared[0] for provenance in shared):
        raise UserError(
            f"{study.path} mixes networks from runs of `tempolearn model` with different settings "
            "or seeds. Keep each run in its own directory."
        )
    return shared[0].drop_unused_settings() if shared else NetworkProvenance()


def _match_participants(
    study: Study, provenances: Mapping[str, NetworkProvenance], sample: Sample
) -> dict[str, str]:
    """Return each network's participant: by session, or else by a present or earlier ID."""
    by_session = {session.session_id: key for key, session in sample.fingerprints.items()}
    by_id: dict[str, list[str]] = {key: [key] for key in sample.fingerprints}
    for participant_id, record in sample.records.items():
        for change in record.id_changes:
            by_id.setdefault(change["old"], []).append(participant_id)
    matches = {}
    for network_id, provenance in provenances.items():
        if (session := provenance.trained_on) and session.session_id in by_session:
            matches[network_id] = by_session[session.session_id]
    matched_by_session = set(matches.values())
    slots = {key: record.slot for key, record in sample.records.items()}
    for network_id in provenances:
        candidates = [key for key in by_id.get(network_id, []) if key not in matched_by_session]
        if network_id not in matches and candidates:
            slot = study.record(network_id).slot
            matches[network_id] = min(candidates, key=lambda key: slots.get(key) != slot)
    return matches


def _find_mismatches(
    study: Study,
    provenances: Mapping[str, NetworkProvenance],
    matches: Mapping[str, str],
    sample: Sample,
) -> dict[str, str]:
    """Return the cause of each mismatch, by participant ID."""
    unrecorded = [key for key in matches if not provenances[key].trained_on]
    names = sample.main_table_names
    trained_counts = {name: count_network_trials(study.table(name, unrecorded)) for name in names}
    current_counts = {
        name: count_network_trials(sample.tables[name]) for name in names if unrecorded
    }
    causes: dict[str, str | None] = {}
    for network_id, participant_id in matches.items():
        provenance = provenances[network_id]
        if provenance.trained_on:
            cause = provenance.trained_on.describe_mismatch(sample.fingerprints[participant_id])
        elif provenance.models not in (None, sample.study.source):
            cause = (
                f"the data came from {SOURCE_DESCRIPTIONS[provenance.models or '']}, and this "
                f"study's come from {SOURCE_DESCRIPTIONS[sample.study.source]}"
            )
        elif (
            provenance.pilot not in (None, sample.study.pilot)
            or study.schedule(network_id).to_json()
            != sample.study.schedule(participant_id).to_json()
        ):
            cause = "it had other trials, from another study or a pilot"
        else:
            cause = next(
                (
                    f"the {name} table had {trained:,} trials and now has {current:,}"
                    for name in names
                    for trained in [trained_counts[name].get(network_id, 0)]
                    if trained != (current := current_counts[name].get(participant_id, 0))
                ),
                None,
            )
        causes[participant_id] = cause
    return {participant_id: cause for participant_id, cause in causes.items() if cause}


def count_network_trials(table: pd.DataFrame) -> pd.Series:
    """Count each participant's trials that a network repeats: one draw, and no missing choice."""
    if "draw" in table:
        table = table[table["draw"].fillna(1) == 1]
        table = table[table["choice"].notna()] if "choice" in table else table
    return table["participant_id"].value_counts()
