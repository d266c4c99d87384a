"""Scoring a study session by session, and running a paradigm's tests on its parts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Any, Self

import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.custom_scores import run_custom_tests
from tempolearn.analysis.sessions import list_table_sessions, select_first_sessions, select_session
from tempolearn.analysis.stats.results import Result
from tempolearn.analysis.trial_data import TrialData
from tempolearn.analysis.trimming import trim_response_times
from tempolearn.design.study_settings import GROUP_COLUMN


@dataclass(frozen=True)
class ScoredTrials:
    """Trials from at most one session per table, and a row of scores per participant."""

    data: TrialData[Any]
    scores: pd.DataFrame

    def select_participants(self, participant_ids: pd.Index) -> "ScoredTrials":
        """Return the data and scores of `participant_ids`."""
        data = self.data.select_participants(participant_ids)
        return ScoredTrials(data, self.scores.loc[participant_ids])


@dataclass(frozen=True)
class StudyScores:
    """The scores of a whole study.

    Attributes
    ----------
    first
        Each task as it was first done. The paradigm's own tests and sections use this.
    by_session
        Each session's tasks alone, by session number. Empty in a study with one session.
    covariates
        Participants × `[analysis] covariates`, including private ones.
    """

    first: ScoredTrials
    by_session: Mapping[int, ScoredTrials]
    covariates: pd.DataFrame

    @property
    def groups(self) -> pd.Series | None:
        """Each participant's group, ordered as in the settings. None without groups."""
        data = self.first.data
        if GROUP_COLUMN not in data.participants:
            return None
        groups = data.participants[GROUP_COLUMN]
        levels = dict.fromkeys([*data.settings.sample.groups, *sorted(groups.dropna().unique())])
        return groups.astype(pd.CategoricalDtype(list(levels)))

    def select_participants(self, participant_ids: pd.Index) -> Self:
        """Return the scores of `participant_ids`."""
        return type(self)(
            self.first.select_participants(participant_ids),
            {n: part.select_participants(participant_ids) for n, part in self.by_session.items()},
            self.covariates.reindex(participant_ids),
        )

    def pivot_sessions(self, name: str) -> pd.DataFrame:
        """Return the score `name` as participants × the sessions that measure it.

        A score that is measured once has the single column 0.
        """
        columns = {number: part.scores[name] for number, part in self.by_session.items()}
        columns = {number: values for number, values in columns.items() if values.notna().any()}
        return pd.DataFrame(columns if len(columns) > 1 else {0: self.first.scores[name]})

    def stack_sessions(self) -> pd.DataFrame:
        """Return the scores by participant, with a row per `session` if there are several.

        A score that needs tasks of different sessions is in the last session's row.
        """
        if not self.by_session:
            return self.first.scores
        parts = {number: part.scores for number, part in self.by_session.items()}
        is_empty = pd.concat(parts.values()).isna().all()
        combined = self.first.scores.filter(items=is_empty.index[is_empty])
        parts[max(parts)] = parts[max(parts)].assign(**dict(combined.items()))
        stacked = pd.concat(parts, names=["session"]).reset_index("session")
        return stacked.sort_index(kind="stable")


def score_study(
    analyzer: Analyzer[Any],
    data: TrialData[Any],
    covariates: pd.DataFrame,
    known_columns: Sequence[str] = (),
) -> StudyScores:
    """Trim and score `data`, whose tables may hold several sessions.

    `known_columns` is as in `Analyzer.score_participants`.
    """
    settings, tables = data.settings, trim_response_times(data.settings, data.tables)
    first = replace(data, tables=select_first_sessions(settings, tables))
    scores, by_session = analyzer.score_participants(first, known_columns), {}
    for number in range(1, len(settings.sessions) + 1) if len(settings.sessions) > 1 else ():
        session_tables = {name: select_session(rows, number) for name, rows in tables.items()}
        part = replace(data, tables=session_tables)
        by_session[number] = ScoredTrials(part, analyzer.score_participants(part, list(scores)))
    return StudyScores(ScoredTrials(first, scores), by_session, covariates)


def run_fast_tests(analyzer: Analyzer[Any], scored: ScoredTrials) -> list[Result]:
    """Return the paradigm's tests under `TrialData.fast`, and those of the custom scores."""
    data = replace(scored.data, fast=True)
    results = analyzer.collect_results(data, scored.scores).results
    return [*results, *run_custom_tests(analyzer, data, scored.scores)]


def run_subset_tests(analyzer: Analyzer[Any], scores: StudyScores) -> list[Result]:
    """Repeat the paradigm's tests in each group, and in each session that shares a task.

    Only results with a p value are returned. Their `group` also names the subset.
    """
    results = []
    for group, session, scored in _list_subsets(scores):
        labels = [group, session and f"session {session}"]
        results += [
            replace(
                result,
                group=", ".join(
                    map(str, filter(None, [result.group != "all" and result.group, *labels]))
                ),
                participant_group=group,
                session=session,
                beyond_paper=True,
            )
            for result in run_fast_tests(analyzer, scored)
            if not isnan(result.p)
        ]
    return results


def _list_subsets(scores: StudyScores) -> Iterator[tuple[str | None, int | None, ScoredTrials]]:
    data, groups = scores.first.data, scores.groups
    table_sessions = list_table_sessions(data.settings, data.tables).values()
    repeated = {number for numbers in table_sessions if len(numbers) > 1 for number in numbers}
    parts: dict[int | None, ScoredTrials] = {n: scores.by_session[n] for n in sorted(repeated)}
    if groups is None:
        yield from ((None, session, part) for session, part in parts.items())
        return
    for group, members in groups.groupby(groups, observed=True):
        for session, part in (parts or {None: scores.first}).items():
            yield str(group), session, part.select_participants(members.index)
