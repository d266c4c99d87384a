"""The interface between a paradigm and `analyze` and `power`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

import pandas as pd

from tempolearn.analysis.report import defaults
from tempolearn.analysis.scored_sample import Curves, CustomScore, Measure, ResultSet, ScoredSample
from tempolearn.errors import UserError
from tempolearn.lazy import Lazy
from tempolearn.paradigm import SettingsT

if TYPE_CHECKING:
    from tempolearn.analysis.networks import LegacyCheck, Networks
    from tempolearn.analysis.report.addition import ReportExtension
    from tempolearn.analysis.report.page import Block, ReportSection, ResultsBlock
    from tempolearn.analysis.stats.results import Result
    from tempolearn.analysis.surprisal import SurprisalModel
    from tempolearn.analysis.trial_data import TrialData


@dataclass(frozen=True)
class NetworkComparison(Generic[SettingsT]):
    """A paradigm's additions to the comparison of people with their networks.

    Attributes
    ----------
    surprisal_model
        The regression of RT on surprisal. The default comes from `Paradigm.stream_columns`.
    build_blocks
        Returns further blocks for the section, and tables by file name.
    check_legacy_networks
        Checks networks from tempolearn 0.1.0, which did not record their training data.
    """

    surprisal_model: SurprisalModel[SettingsT] | None = None
    build_blocks: Callable[[Networks], tuple[list[Block], dict[str, pd.DataFrame]]] | None = None
    check_legacy_networks: LegacyCheck | None = None


@dataclass(frozen=True)
class Analyzer(Generic[SettingsT]):
    """A paradigm's analysis. The first three attributes are enough for a full report and `power`.

    Attributes
    ----------
    measures
        The main columns of the scores. The default figure, the participant pages and the
        comparison with networks show them.
    compute_scores
        Returns a row per participant, indexed by participant ID. A row must depend only on that
        participant's trials: `power` scores the largest sample once, and tests subsets of it.
    run_tests
        Given the included participants' data and scores, returns the results. `analyze` and
        `power` both call it; see `TrialData.fast`.
    compute_curves
        Returns learning curves, for the default figure and the participant pages.
    build_report_sections
        Returns the sections between Sample and Data quality. By default, one section with a
        figure of the measures, a figure of the curves and every result.
    build_summary
        Returns the results that open the report. By default, the first eight. Those with a p
        value are the conclusions of the robustness table.
    define_terms
        Returns the definitions, by term, that the summary gives before its results.
    outcome_measures
        The columns of the scores that are compared between groups and sessions, regressed on
        covariates, and shown with their reliability. By default, `measures`.
    split_strata
        By table, the design columns within which split-half reliability divides the trials.
    split_columns
        By table, the columns that `compute_scores` reads besides `split_strata` and `spoiled`.
        Split-half reliability then copies only those, with text as categoricals, which is faster.
    has_paper
        Whether the tests follow a paper. Only then do the outputs mark those beyond the paper.
    extensions
        Further analyses, each a `ReportExtension` or its location as "module:name".
    select_measures
        Given the settings, returns the measures to use instead of `measures`, if the design
        decides which there are.
    custom_scores
        The user's scores, which `analyze` and `power` add.
    describe_methods
        Returns the Methods paragraphs after the one on the sample.
    build_tables
        Returns further tables, each written to `tables/NAME.csv`.
    get_typed_answers
        Returns participants × questions, quoted on the participant pages.
    participant_score_labels
        Further columns of the scores for the participant pages, with their labels.
    table_names
        The tables to read. By default, those of every task but practice.
    factor_names
        The factors that scores.csv lists after `condition`. By default, all.
    format_condition
        Maps a value of `condition` to the condition that is counted and compared with others.
    power_panels
        By panel title, the tests whose power is plotted, with their labels. By default, the
        first sixteen tests.
    power_note
        A sentence to add to the method of the power report.
    network_comparison
        See `NetworkComparison`.
    """

    measures: Mapping[str, Measure]
    compute_scores: Callable[[TrialData[SettingsT]], pd.DataFrame]
    run_tests: Callable[[TrialData[SettingsT], pd.DataFrame], Sequence[Result] | ResultSet]
    compute_curves: Callable[[TrialData[SettingsT]], Curves] | None = None
    build_report_sections: Callable[[ScoredSample[SettingsT]], list[ReportSection]] = (
        defaults.build_default_sections
    )
    build_summary: Callable[[ScoredSample[SettingsT]], ResultsBlock] = (
        defaults.build_default_summary
    )
    describe_methods: Callable[[ScoredSample[SettingsT]], list[str]] = (
        defaults.describe_default_methods
    )
    build_tables: Callable[[ScoredSample[SettingsT]], dict[str, pd.DataFrame]] | None = None
    get_typed_answers: Callable[[TrialData[SettingsT]], pd.DataFrame] | None = None
    participant_score_labels: Mapping[str, str] = field(default_factory=dict)
    table_names: tuple[str, ...] = ()
    factor_names: tuple[str, ...] | None = None
    format_condition: Callable[[str], str] = str
    power_panels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    power_note: str = ""
    network_comparison: NetworkComparison[SettingsT] = field(default_factory=NetworkComparison)
    define_terms: Callable[[ScoredSample[SettingsT]], Mapping[str, str]] | None = None
    outcome_measures: Mapping[str, Measure] = field(default_factory=dict)
    split_strata: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    extensions: tuple[Lazy[ReportExtension], ...] = ()
    select_measures: Callable[[SettingsT], Mapping[str, Measure]] | None = None
    custom_scores: tuple[CustomScore, ...] = ()
    split_columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    has_paper: bool = False

    def get_outcome_measures(self) -> dict[str, Measure]:
        """Return `outcome_measures` or else `measures`, followed by the custom scores.

        Returns
        -------
        dict
            Each `Measure`, by name.
        """
        custom = {score.name: score.measure for score in self.custom_scores}
        return {**(self.outcome_measures or self.measures), **custom}

    def get_conditions(self, data: TrialData[SettingsT]) -> pd.Series:
        """Return each participant's `format_condition`, which is the condition that is tested.

        Parameters
        ----------
        data
            The participants.

        Returns
        -------
        pandas.Series
            Text by participant ID; "all" where the study has no conditions.
        """
        conditions = data.participants["condition"].astype("str")
        return conditions.map(self.format_condition, na_action="ignore").astype("str").fillna("all")

    def score_participants(
        self, data: TrialData[SettingsT], known_columns: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Return `compute_scores` with one row for each of `data.participants`, in that order.

        Parameters
        ----------
        data
            The participants and their trials.
        known_columns
            Columns to return in any case. Those that `data` cannot give are NaN.

        Returns
        -------
        pandas.DataFrame
            The paradigm's scores, followed by the custom scores.

        Raises
        ------
        UserError
            If the scores are not indexed by participant ID, or lack a column of `measures`.
        """
        scores, participant_ids = self.compute_scores(data), data.participants.index
        if not isinstance(scores, pd.DataFrame):
            raise UserError(f"compute_scores must return a DataFrame; got {type(scores).__name__}.")
        if not scores.index.is_unique or not scores.index.isin(participant_ids).all():
            raise UserError(
                "compute_scores must return one row per participant, indexed by participant ID; "
                f"its index starts with {list(scores.index[:3])}."
            )
        if len(scores) and (missing := [name for name in self.measures if name not in scores]):
            raise UserError(
                f"compute_scores must return a column for each measure; {missing} are not among "
                f"{list(scores.columns)}."
            )
        custom_names = [score.name for score in self.custom_scores]
        expected = [name for name in known_columns if name not in custom_names]
        columns = dict.fromkeys([*scores, *self.measures, *self.outcome_measures, *expected])
        scores = scores.reindex(index=participant_ids, columns=list(columns))
        for score in self.custom_scores:
            scores[score.name] = score.compute_column(data, scores)
        return scores

    def collect_results(self, data: TrialData[SettingsT], scores: pd.DataFrame) -> ResultSet:
        """Return `run_tests` for the rows of `scores` that belong to `data.participants`.

        Parameters
        ----------
        data
            The participants to test.
        scores
            Scores by participant ID. Further participants are ignored.

        Returns
        -------
        ResultSet
            The results, and any artifacts.
        """
        output = self.run_tests(data, scores.loc[data.participants.index])
        return output if isinstance(output, ResultSet) else ResultSet(list(output))
