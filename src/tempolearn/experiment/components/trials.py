"""Typed records for scheduled trials, and the rows that they become."""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from typing import Self

from tempolearn.errors import UserError
from tempolearn.experiment.devices import TrialRow


@dataclass(frozen=True)
class ScheduledTrial:
    """The base of a frozen dataclass whose fields are the schedule's columns that a task reads.

    A field with a default is optional in the schedule.

    Attributes
    ----------
    cells
        The whole row of the schedule, including the columns that have no field.
    """

    cells: TrialRow = field(repr=False, compare=False)

    @classmethod
    def from_rows(cls, rows: Iterable[TrialRow]) -> list[Self]:
        """Convert the rows of a schedule's table to records.

        Parameters
        ----------
        rows
            The rows, as from `Session.list_remaining_trials`.

        Returns
        -------
        list
            One record per row.

        Raises
        ------
        UserError
            If a row has no column for a field without a default.
        """
        columns = [column for column in fields(cls) if column.name != "cells"]
        trials = []
        for row in rows:
            for column in columns:
                has_default = column.default is not MISSING or column.default_factory is not MISSING
                if column.name not in row and not has_default:
                    raise UserError(
                        f"{cls.__name__} needs the column {column.name!r}; the schedule's table "
                        f"has {', '.join(row)}."
                    )
            values = {column.name: row[column.name] for column in columns if column.name in row}
            trials.append(cls(row, **values))
        return trials

    def create_row(self, *outcomes: object) -> TrialRow:
        """Return the row to save for this trial.

        Parameters
        ----------
        *outcomes
            Dataclass instances whose fields are columns of the task's table.

        Returns
        -------
        TrialRow
            The scheduled cells and the fields of `outcomes`, for `Session.end_trial`.
        """
        row = dict(self.cells)
        for outcome in outcomes:
            row |= vars(outcome)
        return row
