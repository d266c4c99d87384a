"""A study directory, opened for reading."""

import secrets
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data import participants_file
from tempolearn.data.files import ParticipantFiles, list_directory_ids, normalize_participant_id
from tempolearn.data.format_version import PILOT_DIRECTORY
from tempolearn.data.format_version import SETTINGS_FILE as SETTINGS_FILE
from tempolearn.data.imported import IMPORT_FILE, make_columns_nullable
from tempolearn.data.integrity import find_damage
from tempolearn.data.participant_ids import check_deleted_rows, find_duplicates, resolve_ids
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.record import SessionRecord, read_schedule
from tempolearn.data.reference_record import find_reference_record
from tempolearn.data.session_plan import get_study_paradigm, join_study_paradigms, list_sessions
from tempolearn.data.sidecars import write_sidecars
from tempolearn.data.transactions import recover_transaction
from tempolearn.data.trial_files import BatchReader
from tempolearn.data.withdrawals import drop_withdrawn_rows
from tempolearn.design.factory import default_settings, load_settings, parse_settings
from tempolearn.design.instructions import INSTRUCTIONS_FILE, read_default_instructions
from tempolearn.design.schedule import Schedule
from tempolearn.design.session_schedules import check_repeated_tasks
from tempolearn.design.study_settings import ADJUSTABLE_SECTIONS, FORMAT_VERSION, StudySettings
from tempolearn.design.toml_files import find_differences, format_commented_toml
from tempolearn.directories import require_new_directory
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import Paradigm
from tempolearn.schema import Table
from tempolearn.text_files import replace_text

BATCH_SIZE = 50

Batch = TypeVar("Batch", list[str], pd.DataFrame)


def write_study_files(path: Path, settings: StudySettings) -> None:
    """Write the files of a study without participants to `path`, in the current format."""
    list_sessions(settings)  # Rejects an unknown task before anything is written.
    replace_text(path / INSTRUCTIONS_FILE, read_default_instructions(settings.paradigm))
    write_sidecars(path, settings)
    participants_file.write_participants(path, settings.paradigm, pd.DataFrame())
    settings = settings.changed(format_version=FORMAT_VERSION)
    replace_text(path / SETTINGS_FILE, format_commented_toml(settings))


def split_batches(participants: Batch) -> list[Batch]:
    """Return slices of `BATCH_SIZE` participants, to limit memory. There is always at least one."""
    return [
        participants[k : k + BATCH_SIZE] for k in range(0, max(len(participants), 1), BATCH_SIZE)
    ]


@dataclass(frozen=True)
class Study:
    """A study directory with human, synthetic or network data. Use `create` or `open`.

    Attributes
    ----------
    path
        The directory of `study.toml`.
    current_settings
        The present content of `study.toml`, shortened for a pilot. See also `settings`.
    pilot
        Whether this object reads the study's pilot sessions.
    """

    path: Path
    current_settings: StudySettings
    pilot: bool = False

    @classmethod
    @check_argument_types
    def create(
        cls, path: Path | str, paradigm: str, seed: int | None = None, **changes: Any
    ) -> "Study":
        """Create a study directory, and return it opened.

        Parameters
        ----------
        path
            A directory that is new or empty.
        paradigm
            The name of a built-in or installed paradigm.
        seed
            With a slot, fixes a schedule. By default it is random.
        **changes
            Settings by section, such as `design={"blocks": 2}` or `sessions=[{"tasks": [...]}]`.

        Raises
        ------
        UserError
            If `path` is in use or a setting is invalid.
        """
        seed = secrets.randbelow(10**9) if seed is None else seed
        settings = default_settings(paradigm, seed).changed(**changes)
        if get_study_paradigm(settings).is_import_only:
            raise UserError(
                f"The paradigm '{settings.paradigm}' has no design to run. Make such a study with "
                "`tempolearn import`."
            )
        check_repeated_tasks(settings)
        require_new_directory(Path(path))
        write_study_files(Path(path), settings)
        return cls.open(path)

    @classmethod
    @check_argument_types
    def open(cls, study: "Study | Path | str", pilot: bool = False) -> "Study":
        """Open a study of format 1 or 2.

        Parameters
        ----------
        study
            A study directory, or a `Study` to read again.
        pilot
            Open the pilot sessions instead.

        Raises
        ------
        UserError
            If `study.toml` is missing or invalid.
        """
        if isinstance(study, Study):
            pilot, study = pilot or study.pilot, study.path
        if not (file := Path(study) / SETTINGS_FILE).is_file():
            raise UserError(
                f"{study} is not a study directory: it has no {SETTINGS_FILE}. "
                "Check the path, or make one with `tempolearn init`."
            )
        settings = load_settings(file)
        list_sessions(settings)  # Rejects an unknown task.
        instance = cls(Path(study), settings.shorten_for_pilot() if pilot else settings, pilot)
        recover_transaction(instance.root)
        return instance

    @property
    def paradigm(self) -> str:
        return self.current_settings.paradigm

    @cached_property
    def definition(self) -> Paradigm[Any]:
        """The `Paradigm` that `paradigm` names, with the study's questionnaires as tasks."""
        if not self.pilot:
            return get_study_paradigm(self.settings)
        records = self.read_records(list_directory_ids(self.root)).values()
        return join_study_paradigms([self.current_settings, *(r.parse_settings() for r in records)])

    @property
    def root(self) -> Path:
        """The directory that contains `participants.csv` and the participants' directories."""
        return self.path / PILOT_DIRECTORY if self.pilot else self.path

    @property
    def derivatives(self) -> Path:
        return self.root / "derivatives"

    @cached_property
    def is_imported(self) -> bool:
        """Whether the data was collected with other software."""
        return (self.path / IMPORT_FILE).is_file()

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The declarations of the trial tables, by name."""
        tables = self.definition.tables
        # The networks of imported data repeat its columns.
        record = None if self.is_imported else self.reference_record
        if self.is_imported or (record and (record.simulation or {}).get("imported")):
            return {name: make_columns_nullable(table) for name, table in tables.items()}
        return tables

    @property
    def session_count(self) -> int:
        """The number of sessions that each participant does."""
        return len(self.settings.sessions) or 1

    def require_not_imported(self, command: str) -> None:
        """Check that the study has schedules and session records.

        Parameters
        ----------
        command
            The name of the operation that requires them, for the error message.

        Raises
        ------
        UserError
            If the data was imported from other software.
        """
        if self.is_imported:
            raise UserError(
                f"{command} needs schedules and session records, and {self.path} has none: its "
                "data was imported from other software."
            )

    @property
    def stimuli_directory(self) -> Path | None:
        """The lab's own images and sounds, if it has any."""
        name = self.settings.stimuli.folder
        return self.path / name if name else None

    @cached_property
    def reference_record(self) -> SessionRecord | None:
        """The record that defines the study's settings, or None before the first participant.

        It is the latest pilot, or else the majority of the first readable records, where
        `study.toml` breaks a tie. A participant with `exclude` 1 is never the reference.
        """
        return find_reference_record(self)

    @cached_property
    def settings(self) -> StudySettings:
        """The recorded settings of the sessions, with the current values of the adjustable ones."""
        if not (record := self.reference_record):
            return self.current_settings
        current = self.current_settings.model_dump(
            include={*ADJUSTABLE_SECTIONS, "inclusion", "format_version"}
        )
        current["sample"] |= record.parse_fixed_settings()["sample"]
        if record.paradigm != self.paradigm:
            raise UserError(
                f"{self.path / SETTINGS_FILE} says paradigm = {self.paradigm}, but its "
                f"participants ran {record.paradigm}. Change it back."
            )
        return parse_settings(record.settings | current, self.path / SETTINGS_FILE)

    def describe_changed_settings(self) -> list[str]:
        """Compare the fixed settings in `study.toml` with those of `reference_record`.

        Returns
        -------
        list of str
            A sentence for each setting that differs. It is empty before the first participant.
        """
        if not (record := self.reference_record):
            return []
        recorded, current = record.parse_fixed_settings(), self.current_settings.dump_fixed()
        return [
            f"{name} was {a} and is now {b}"
            for name, (a, b) in find_differences(recorded, current).items()
        ]

    @check_argument_types
    def participants(
        self, *, include_withdrawn: bool = False, allow_undecodable: bool = False
    ) -> pd.DataFrame:
        """Return `participants.csv`, checked against the participants' directories.

        Parameters
        ----------
        include_withdrawn
            Keep the rows of withdrawn participants, as a caller that rewrites the file must.
        allow_undecodable
            In a file that is not Unicode, read non-ASCII cells as missing instead of raising.

        Raises
        ------
        UserError
            If the file is malformed, mixes sources, or has lost the row of a stored session.
        """
        # Listed first, since a session that starts meanwhile writes its row before its directory.
        directory_names = set(list_directory_ids(self.root))
        frame = participants_file.read_participants(
            self.root, self.paradigm, allow_undecodable=allow_undecodable
        )
        path = self.root / PARTICIPANTS_FILE
        if unlisted_names := directory_names - set(frame["participant_id"].tolist()):
            check_deleted_rows(self, unlisted_names, frame["participant_id"])
        if len(set(frame["source"].tolist())) > 1:
            sources = " and ".join(frame["source"].unique())
            raise UserError(f"{path} mixes {sources} data. Keep each in its own study directory.")
        return frame if include_withdrawn else drop_withdrawn_rows(self.root, frame)

    @property
    def source(self) -> str:
        """`human`, `synthetic` or `model`."""
        if self.reference_record:
            return self.reference_record.source
        rows = participants_file.read_participants(self.root, self.paradigm, allow_undecodable=True)
        return next(iter(rows["source"]), "human")

    def list_caveats(self) -> list[str]:
        """Return the notices that every output must state if the data is not from a real study.

        Returns
        -------
        list of str
            A phrase for each that applies: simulated data, pilot data, and a rehearsal on a virtual
            display.
        """
        participants = self.participants(allow_undecodable=True)
        applies = {
            "Simulated data, from synthetic participants": self.source == "synthetic",
            "Simulated data, from neural networks": self.source == "model",
            "Pilot data": self.pilot,
            "A rehearsal on a virtual display": participants["virtual_display"].any(),
        }
        return [caveat for caveat, is_true in applies.items() if is_true]

    def get_files(self, participant_id: str) -> ParticipantFiles:
        """Return the paths of a participant's directory, which need not exist.

        Parameters
        ----------
        participant_id
            With or without `sub-`.

        Returns
        -------
        ParticipantFiles
            Its `locate_session` returns the paths of one session.
        """
        return ParticipantFiles(self.root, normalize_participant_id(participant_id))

    def record(self, participant_id: str, session: int = 1) -> SessionRecord:
        """Return a session's record.

        Parameters
        ----------
        participant_id
            With or without `sub-`.
        session
            Counted from 1.

        Raises
        ------
        UserError
            If the data is imported, or the session is unknown or unreadable.
        """
        self.require_not_imported("Study.record")
        return SessionRecord.load(self._find_files(participant_id, session))

    def read_records(
        self, ids: Iterable[str] | None = None, session: int = 1
    ) -> dict[str, SessionRecord]:
        """Return the readable records of one session.

        Parameters
        ----------
        ids
            The participant IDs. By default all participants in `participants`.
        session
            Counted from 1.

        Returns
        -------
        dict
            Each `SessionRecord`, by participant ID. Missing and unreadable records are omitted, and
            `find_altered_files` lists them.
        """
        if ids is None:
            ids = sorted(self.participants(allow_undecodable=True)["participant_id"])
        records = {}
        for participant_id in ids:
            with suppress(UserError):
                files = self.get_files(participant_id).locate_session(session)
                records[participant_id] = SessionRecord.load(files)
        return records

    def schedule(self, participant_id: str, session: int = 1) -> Schedule:
        """Return a session's schedule as it was run.

        Parameters
        ----------
        participant_id
            With or without `sub-`.
        session
            Counted from 1.

        Returns
        -------
        Schedule

        Raises
        ------
        UserError
            If the data is imported, or the session is unknown or unreadable.
        """
        self.require_not_imported("Study.schedule")
        return read_schedule(self._find_files(participant_id, session))

    def table(
        self,
        name: str,
        ids: Iterable[str] | str | None = None,
        *,
        session: int | None = None,
        include_replaced_runs: bool = False,
    ) -> pd.DataFrame:
        """Return one task's rows for every participant who has any.

        Parameters
        ----------
        name
            A key of `tables`.
        ids
            One participant ID or several, with or without `sub-`. By default all participants
            but those with `exclude` 1 and the copies of another participant's session.
        session
            One session, counted from 1. By default all sessions.
        include_replaced_runs
            Also return the rows of scanner runs that were repeated.

        Returns
        -------
        pandas.DataFrame
            `participant_id` and the table's columns. `n/a` is NaN, and an integer or flag that can
            be missing is a float. A study with several sessions has `session` as its second column.
            Rows from a scanner have `scanner_run`, and `scanner_onset` from that run's origin.

        Raises
        ------
        UserError
            If `name`, `session` or an ID is unknown, or a file cannot be parsed.

        Warns
        -----
        UserWarning
            If a finished session's file is missing or has lost rows, or a copy is omitted.
        """
        if not isinstance(name, str) or name not in self.tables:
            suggestion = format_suggestion(str(name), self.tables)
            raise UserError(f"There is no '{name}' table. {suggestion}")
        participants = self.participants(allow_undecodable=True).set_index("participant_id")
        if ids is None:
            participant_ids = self._list_default_ids(participants)
        else:
            typed_ids = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
            participant_ids = resolve_ids(self.root, typed_ids, participants.index)
        if session is not None:
            self._check_session(session)
        incomplete_ids = set(participants.index[participants["status"] == "incomplete"])
        parts = []
        for number in [session] if session else range(1, self.session_count + 1):
            for batch in split_batches(participant_ids):
                reader = BatchReader(self, batch, number, incomplete_ids)
                parts.append(reader.read_table(name, include_replaced_runs))
                if self.session_count > 1:
                    parts[-1].insert(1, "session", number)
        trials = pd.concat(parts, ignore_index=True)
        if self.session_count == 1:
            return trials
        order = pd.Index(participant_ids).get_indexer(trials["participant_id"])
        return trials.take(np.argsort(order, kind="stable")).reset_index(drop=True)

    def find_altered_files(self) -> pd.DataFrame:
        """Return the raw files that differ from what their sessions wrote.

        Returns
        -------
        pandas.DataFrame
            `participant_id`, `file` and `problem`. `problem` is `missing`, `unreadable`, `altered`,
            or `saved again` if every value is still the same. For a directory it can also be
            `duplicate` or `unlisted`.
        """
        return find_damage(self).to_frame()

    def _list_default_ids(self, participants: pd.DataFrame) -> list[str]:
        ids = participants.index[participants["exclude"] == 0]
        originals = find_duplicates(self.root, participants.index)
        for participant_id in filter(originals.__contains__, ids):
            warnings.warn(
                f"{participant_id} is left out: it is a duplicate of {originals[participant_id]}.",
                stacklevel=3,
            )
        return [participant_id for participant_id in ids if participant_id not in originals]

    def _check_session(self, session: object) -> None:
        if not isinstance(session, Integral) or not 1 <= int(session) <= self.session_count:
            raise UserError(
                f"session must be an integer from 1 to {self.session_count}; got {session!r}."
            )

    def _find_files(self, participant_id: str, session: int) -> ParticipantFiles:
        if not (files := self.get_files(str(participant_id))).directory.is_dir():
            known_ids = self.participants(allow_undecodable=True)["participant_id"]
            files = self.get_files(*resolve_ids(self.root, [participant_id], known_ids))
        if session != 1:
            self._check_session(session)
            if not files.locate_session(session).directory.exists():
                raise UserError(f"{files.participant_id} has no session {session} in {self.root}.")
        return files.locate_session(session)
