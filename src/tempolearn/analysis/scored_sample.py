"""The scores and test results of a sample, from which a report is built."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias

import numpy as np
import pandas as pd

from tempolearn.analysis.report.page import ResultsBlock
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.stats.results import Result, Unit, select_results
from tempolearn.analysis.trial_data import TrialData
from tempolearn.errors import UserError
from tempolearn.paradigm import SettingsT

RESERVED_COLUMNS = ("participant_id", "session", "delay_hours", "source", "simulated", "pilot")
Curves: TypeAlias = Mapping[str, Mapping[str, pd.DataFrame]]
"""By chart title and line label, participants × steps. `columns.name` labels the x axis."""


@dataclass(frozen=True)
class Measure:
    """How a column of the scores is shown.

    Attributes
    ----------
    label
        The title of its panel and of its scale.
    chance
        The expected score without learning.
    limits
        The range of possible scores. By default, axes follow the data.
    unit
        A `proportion`, or a `difference` of two, is shown multiplied by 100.
    axis_label
        By default, the unit.
    """

    label: str
    chance: float = 0
    limits: tuple[float, float] | None = None
    unit: Unit = ""
    axis_label: str = ""

    def __post_init__(self) -> None:
        if self.limits and not self.limits[0] < self.limits[1]:
            raise UserError(f"limits must be (low, high) with low < high; got {self.limits}.")

    @property
    def scale(self) -> int:
        """The factor from stored to displayed values."""
        return 100 if self.unit in ("proportion", "difference") else 1

    def get_axis_label(self) -> str:
        """Return `axis_label`, or else the unit of the displayed values.

        Returns
        -------
        str
        """
        labels = {"": "Score", "proportion": "%", "difference": "Percentage points"}
        return self.axis_label or labels.get(self.unit, self.unit.replace("_", " "))


@dataclass(frozen=True)
class CustomScore:
    """A score or contrast of your own, for `analyze` and `power`.

    Attributes
    ----------
    name
        Its column in scores.csv. Its test against `measure.chance` is `custom_NAME`.
    measure
        How it is shown.
    compute
        Given the trials and the scores so far, returns a number per participant, indexed by
        participant ID. Each number must depend only on that participant's trials.
    """

    name: str
    measure: Measure
    compute: Callable[[TrialData[Any], pd.DataFrame], pd.Series]

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise UserError(f"name must be letters, digits and underscores; got {self.name!r}.")
        if not isinstance(self.measure, Measure) or not callable(self.compute):
            raise UserError(f"The score '{self.name}' needs a Measure, and a function as compute.")

    def compute_column(self, data: TrialData[Any], scores: pd.DataFrame) -> pd.Series:
        """Return `compute` for the rows of `scores`.

        Parameters
        ----------
        data
            The participants and their trials.
        scores
            The scores so far, by participant ID.

        Returns
        -------
        pandas.Series
            A float per row of `scores`; NaN where `compute` gives no finite value.

        Raises
        ------
        UserError
            If `name` is already a column, or `compute` returns no numeric Series by participant ID.
        """
        if self.name in scores or self.name in (*data.participants, *RESERVED_COLUMNS):
            raise UserError(f"scores.csv already has the column '{self.name}'. Rename your score.")
        values = self.compute(data, scores)
        if not (
            isinstance(values, pd.Series)
            and (values.empty or pd.api.types.is_numeric_dtype(values))
            and values.index.is_unique
            and values.index.isin(scores.index).all()
        ):
            raise UserError(
                f"compute of the score '{self.name}' must return a numeric Series that is "
                f"indexed by participant ID; got {reprlib.repr(values)}."
            )
        return values.astype(float).reindex(scores.index).replace([np.inf, -np.inf], np.nan)


@dataclass(frozen=True)
class ResultSet:
    """What `run_tests` returns if the report needs more than the results.

    Attributes
    ----------
    results
        The rows of statistics.csv.
    artifacts
        By-products of the tests by name, such as fitted models or posterior draws.
    """

    results: Sequence[Result]
    artifacts: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ScoredSample(Generic[SettingsT]):
    """The argument of the functions that build a paradigm's part of the report.

    Attributes
    ----------
    sample
        The study, its participants and their verdicts.
    data
        The trials of the included participants.
    measures
        `Analyzer.measures`.
    all_scores, curves
        The scores and curves of all participants, including those excluded by a rule.
    results, artifacts
        The output of `run_tests`.
    tables
        The output of `build_tables`.
    session_scores
        In a study with several sessions, the included participants' scores by session number. The
        other attributes then hold each task's first session.
    """

    sample: Sample
    data: TrialData[SettingsT]
    measures: Mapping[str, Measure]
    all_scores: pd.DataFrame
    curves: Curves
    results: Sequence[Result]
    artifacts: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    session_scores: Mapping[int, pd.DataFrame] = field(default_factory=dict)

    @property
    def settings(self) -> SettingsT:
        """The settings that the sessions ran with."""
        return self.data.settings

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of the included participants."""
        return self.all_scores.loc[self.data.participants.index]

    def build_results_block(
        self,
        *patterns: str,
        published: Mapping[tuple[str, str], str] | None = None,
        folded: str = "",
    ) -> ResultsBlock:
        """Return a block of some of the results.

        Parameters
        ----------
        *patterns
            Glob patterns, of which a result's `test` must match at least one.
        published, folded
            As in `ResultsBlock`.

        Returns
        -------
        ResultsBlock
            The matching results, with the study's alpha.
        """
        results = select_results(self.results, *patterns)
        return ResultsBlock(results, published or {}, self.settings.analysis.alpha, folded)
