"""The schedules of many participants as long tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from tempolearn.design.factory import make_schedule
from tempolearn.design.schedule import Schedule, create_rng
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm


@dataclass(frozen=True)
class Cohort:
    """The planned trials of synthetic participants. `len(cohort)` is their number.

    Attributes
    ----------
    settings
        The study's settings.
    slots
        Each participant's slot.
    participants
        The between-participant factors, indexed by participant ID.
    tables
        The scheduled tables of all participants, in participant order, with `participant_id`.
        Text is categorical. A trial table has only the columns that the paradigm declares for it;
        the others are in `schedules`.
    session
        The session whose trials these are, counted from 1.
    trait_seed
        Shared by the cohorts of all sessions of the same participants. None for one session.
    """

    settings: StudySettings
    slots: tuple[int, ...]
    participants: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    session: int = 1
    trait_seed: int | None = None

    def __len__(self) -> int:
        return len(self.slots)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "schedules"}

    @cached_property
    def schedules(self) -> list[Schedule]:
        """Each participant's schedule. It is not pickled, and is rebuilt on first use."""
        return [
            make_schedule(self.settings, slot, session=self.session, audit=False)
            for slot in self.slots
        ]

    def get_trait_rng(self, trait: str, rng: np.random.Generator) -> np.random.Generator:
        """Return the generator for a participant-level draw, which is the same in every session.

        Parameters
        ----------
        trait
            A name for the draw.
        rng
            The generator to return in a study with one session.

        Returns
        -------
        numpy.random.Generator
        """
        return rng if self.trait_seed is None else create_rng(self.trait_seed, 0, trait)

    def repeat_per_trial(self, table_name: str, values: ArrayLike) -> np.ndarray:
        """Repeat each participant's value for each of their rows in a table.

        Parameters
        ----------
        table_name
            A key of `tables`.
        values
            One value per participant.

        Returns
        -------
        numpy.ndarray
            One value per row.

        Raises
        ------
        UserError
            If the table is unknown, or `values` has another length than the cohort.
        """
        if table_name not in self.tables:
            raise UserError(f"table_name must be one of {list(self.tables)}; got {table_name!r}.")
        if np.shape(values) != (len(self),):
            raise UserError(
                f"values must have one item for each of {len(self)} participants; "
                f"got shape {np.shape(values)}."
            )
        return np.repeat(np.asarray(values), self._count_rows(table_name))

    def compute_onsets(
        self, table_name: str, intervals_s: ArrayLike, start_s: ArrayLike = 0.0
    ) -> np.ndarray:
        """Return the onsets of trials that follow each other without gaps.

        Parameters
        ----------
        table_name
            A key of `tables`.
        intervals_s
            For each row of that table, the seconds from its onset to the next.
        start_s
            The first onset: one for all, or one per participant.

        Returns
        -------
        numpy.ndarray
            One onset per row.

        Raises
        ------
        UserError
            If the table is unknown, or `intervals_s` has another length than the table.
        """
        starts = self.repeat_per_trial(table_name, np.full(len(self), start_s, dtype=float))
        intervals = np.asarray(intervals_s, dtype=float)
        if intervals.shape != starts.shape:
            raise UserError(
                f"intervals_s must have one item for each of the {len(starts):,} rows of "
                f"{table_name}; got shape {intervals.shape}."
            )
        parts = np.split(intervals, self._count_rows(table_name).cumsum()[:-1])
        return np.concatenate([part.cumsum() for part in parts]) - intervals + starts

    def compute_end_times(self, trials: pd.DataFrame) -> np.ndarray:
        """Return the time at which each participant's last trial ends.

        Parameters
        ----------
        trials
            One of `tables`, with the columns `onset` and `duration` added.

        Returns
        -------
        numpy.ndarray
            One time per participant.
        """
        end_times = trials["onset"] + trials["duration"]
        return end_times.groupby(trials["participant_id"], observed=False).last().to_numpy()

    def _count_rows(self, table_name: str) -> np.ndarray:
        codes = self.tables[table_name]["participant_id"].cat.codes.to_numpy()
        return np.diff(np.searchsorted(codes, np.arange(len(self) + 1, dtype=codes.dtype)))


def plan_cohort(
    settings: StudySettings, slots: Iterable[int], id_digits: int = 3, session: int = 1
) -> Cohort:
    """Return the cohort that would fill some slots of a study.

    Parameters
    ----------
    settings
        The study's settings.
    slots
        Distinct slots, counted from 1.
    id_digits
        The minimum number of digits in a participant ID, which is the slot.
    session
        The session, counted from 1.

    Returns
    -------
    Cohort

    Raises
    ------
    UserError
        If `settings` is invalid, or `slots` is empty or has an invalid or repeated slot.
    """
    slots = tuple(slots)
    if not slots or len(set(slots)) < len(slots):
        raise UserError(f"slots must be one or more distinct integers; got {slots[:10]}.")
    schedules = [make_schedule(settings, slot, session=session, audit=False) for slot in slots]
    ids = pd.Index([f"sub-{slot:0{id_digits}}" for slot in slots], name="participant_id")
    declared_tables = get_paradigm(settings.paradigm).tables
    tables = {}
    for name, first_table in schedules[0].tables.items():
        parts, names = [schedule.tables[name] for schedule in schedules], list(first_table)
        row_counts = [len(part[names[0]]) for part in parts]
        if name in declared_tables:
            declared_names = {column.name for column in declared_tables[name].columns}
            names = [column for column in names if column in declared_names]
        codes = np.arange(len(ids)).repeat(row_counts)
        tables[name] = pd.DataFrame(
            {"participant_id": pd.Categorical.from_codes(codes, ids)}
            | {column: _concatenate_column([part[column] for part in parts]) for column in names}
        )
    factors = pd.DataFrame([schedule.factors for schedule in schedules], ids)
    cohort = Cohort(settings, slots, factors, tables, session)
    vars(cohort)["schedules"] = schedules  # Fills the cache of the property.
    return cohort


def _concatenate_column(parts: list[np.ndarray]) -> np.ndarray | pd.Categorical:
    values = np.concatenate(parts)
    if values.dtype.kind != "U":
        return values
    # Arrow hashes the fixed-width bytes several times faster than it converts them to UTF-8.
    cells = pa.Array.from_buffers(
        pa.binary(values.itemsize), len(values), [None, pa.py_buffer(values)]
    )
    encoded = cells.dictionary_encode()
    distinct = np.frombuffer(b"".join(encoded.dictionary.to_pylist()), values.dtype)
    categories, codes = np.unique(distinct, return_inverse=True)
    return pd.Categorical.from_codes(
        codes[encoded.indices.to_numpy()], pd.Index(categories, dtype="str")
    )
