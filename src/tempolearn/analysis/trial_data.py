"""The input of an analyzer, which is the same for people, networks and simulated cohorts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Generic, Self

import pandas as pd

from tempolearn.data.study import Study
from tempolearn.paradigm import SettingsT


@dataclass(frozen=True)
class TrialData(Generic[SettingsT]):
    """Some participants and their trials.

    Attributes
    ----------
    settings
        The settings that the sessions ran with.
    participants
        The between-participant factors, such as `condition`, indexed by participant ID.
    tables
        Long tables by name. They may hold rows of other participants, so use `get_trials`. An
        analyzer gets at most one session of each, and a task of another session has no rows.
    source
        `human`, `synthetic` or `model`.
    study
        The study that is being analysed. None in `power`, for the networks of a comparison, and
        for split halves.
    fast
        True in `power`, which calls `run_tests` once per cohort and sample size. A test may then
        be replaced by a faster equivalent, or skipped. `analyze` also sets it when it repeats the
        tests for each group, session and row of the robustness table.
    requested_tests
        If given, the caller reads only the results of these tests. See `is_requested`.
    """

    settings: SettingsT
    participants: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]
    source: str
    study: Study | None = None
    fast: bool = False
    requested_tests: frozenset[str] | None = None

    def is_requested(self, *patterns: str) -> bool:
        """Return whether the caller reads a test that matches any of `patterns`.

        Parameters
        ----------
        *patterns
            Glob patterns of test names. They are case-sensitive.

        Returns
        -------
        bool
            Always True if `requested_tests` is None.
        """
        return self.requested_tests is None or any(
            fnmatchcase(test, pattern) for test in self.requested_tests for pattern in patterns
        )

    def get_trials(self, table_name: str) -> pd.DataFrame:
        """Return the rows of `participants` in one table, including spoiled trials.

        Parameters
        ----------
        table_name
            A key of `tables`.
        """
        table = self.tables[table_name]
        if table.empty:  # pandas cannot align an empty index that has more than 127 categories.
            return table.astype({"participant_id": "str"})
        is_selected = table["participant_id"].isin(self.participants.index)
        return table if is_selected.all() else table[is_selected]

    def select_participants(self, participant_ids: pd.Index) -> Self:
        """Return the data of `participant_ids`. No table is copied.

        Parameters
        ----------
        participant_ids
            Labels from the index of `participants`.
        """
        return replace(self, participants=self.participants.loc[participant_ids])
