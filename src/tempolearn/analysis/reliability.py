"""Split-half and test-retest reliability of each participant's scores."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.scoring import select_unspoiled
from tempolearn.analysis.stats.classical import Z_95
from tempolearn.analysis.study_scores import ScoredTrials, StudyScores
from tempolearn.design.study_settings import GROUP_COLUMN

MIN_DF = 3
BATCH_ROW_COUNT = 400_000


def build_reliability_table(
    analyzer: Analyzer[Any], scores: StudyScores, table_names: Sequence[str]
) -> pd.DataFrame:
    """Return a row per score and session with `n`, `half_r`, `reliability` and its interval.

    `table_names` are the tables to split. A later session also has `retest_r`, the correlation
    with the score as it was first measured.
    """
    data = scores.first.data
    factors = data.participants.filter(items=[GROUP_COLUMN])
    factors = factors.assign(condition=analyzer.get_conditions(data))
    cells = factors.groupby(list(factors), dropna=False, observed=True).ngroup().to_numpy()
    tables = {}
    for session, part in (scores.by_session or {1: scores.first}).items():
        names = list(part.scores.select_dtypes("number").dropna(axis=1, how="all"))
        rng = np.random.default_rng([data.settings.analysis.seed, session])
        halves = score_random_halves(analyzer, part, table_names, names, rng)
        tables[session] = estimate_reliability(halves, cells, names)
        if scores.by_session:
            first, later = (
                each[names].to_numpy(dtype=float) for each in (scores.first.scores, part.scores)
            )
            tables[session]["retest_r"] = pd.Series(correlate_within(first, later, cells)[0], names)
    table = pd.concat(tables, names=["session", "score"]).reset_index()
    return table if scores.by_session else table.drop(columns="session")


def score_random_halves(
    analyzer: Analyzer[Any],
    scored: ScoredTrials,
    table_names: Sequence[str],
    score_names: list[str],
    rng: np.random.Generator,
) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each random split, both halves' scores as participants × `score_names`.

    Each half is scored as a participant of its own, so one call of the analyzer scores a batch of
    splits.
    """
    data, ids = scored.data, scored.data.participants.index
    if len(ids) < MIN_DF + 3 or not score_names:
        return
    splitters = {
        name: TrialSplitter(
            _select_scored_columns(analyzer, name, data.get_trials(name)),
            ids,
            analyzer.split_strata.get(name, ()),
        )
        for name in table_names
    }
    row_count = sum(splitter.row_count for splitter in splitters.values())
    split_count = data.settings.analysis.reliability_splits
    batch_size = max(BATCH_ROW_COUNT // max(row_count, 1), 1)
    for start in range(0, split_count, batch_size):
        size = min(batch_size, split_count - start)
        half_ids = pd.Index([f"half-{k:07}" for k in range(size * len(ids) * 2)], name=ids.name)
        tables = {name: rows.iloc[:0] for name, rows in data.tables.items()}
        tables |= {name: each.split_trials(half_ids, rng) for name, each in splitters.items()}
        participants = data.participants.loc[np.tile(ids.repeat(2), size)].set_axis(half_ids)
        halves = replace(data, participants=participants, tables=tables, study=None, fast=True)
        values = analyzer.score_participants(halves, list(scored.scores))[score_names]
        for split in values.to_numpy(dtype=float).reshape(size, len(ids), 2, -1):
            yield split[:, 0], split[:, 1]


def _select_scored_columns(
    analyzer: Analyzer[Any], table_name: str, trials: pd.DataFrame
) -> pd.DataFrame:
    """Apply `Analyzer.split_columns`, unless there is a custom score, which may read any column."""
    if analyzer.custom_scores or table_name not in analyzer.split_columns:
        return trials
    names = ("spoiled", *analyzer.split_strata.get(table_name, ()))
    columns = trials.filter(items=dict.fromkeys([*names, *analyzer.split_columns[table_name]]))
    text_names = columns.select_dtypes(exclude=["number", "bool"]).columns
    columns = columns.astype(dict.fromkeys(text_names, "category"))
    return columns.assign(participant_id=trials["participant_id"])


class TrialSplitter:
    """Divides each participant's trials into random halves that are equal in each stratum."""

    def __init__(self, trials: pd.DataFrame, ids: pd.Index, strata: Sequence[str]) -> None:
        self.row_count = len(trials)
        self._participant_count = len(ids)
        self._participant_indices = ids.get_indexer(trials["participant_id"])
        keys = [self._participant_indices, select_unspoiled(trials), *(trials[n] for n in strata)]
        self._strata = trials.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
        self._trials = trials.drop(columns="participant_id")

    def split_trials(self, half_ids: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
        """Return a copy of the trials per split, in which each half keeps the order of its rows.

        `half_ids` name the halves, ordered by split, then participant, then half.
        """
        starts = range(0, len(half_ids), 2 * self._participant_count)
        codes = np.concatenate(
            [start + 2 * self._participant_indices + self._draw_halves(rng) for start in starts]
        ).astype(np.min_scalar_type(-len(half_ids)))
        order = np.argsort(codes, kind="stable")
        trials = self._trials.take(order % max(self.row_count, 1)).reset_index(drop=True)
        return trials.assign(participant_id=pd.Categorical.from_codes(codes[order], half_ids))

    def _draw_halves(self, rng: np.random.Generator) -> np.ndarray:
        halves = np.empty(self.row_count, dtype=int)
        shuffled = np.argsort(self._strata + rng.random(self.row_count))
        halves[shuffled] = np.arange(self.row_count) % 2
        return halves ^ rng.integers(2, size=self._strata.max(initial=0) + 1)[self._strata]


def correlate_within(
    first: np.ndarray, second: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Correlate matching columns after centring them within `cells`.

    Returns r, the number of complete rows, and the degrees of freedom of Fisher's z. r is NaN if
    those are too few, or if the columns are identical, as for a score that no trial affects.
    """
    is_complete = np.isfinite(first) & np.isfinite(second)
    membership = np.eye(cells.max(initial=0) + 1)[cells].T
    sizes = membership @ is_complete
    a, b = (np.where(is_complete, values, 0) for values in (first, second))
    is_identical = (a == b).all(axis=0)
    a, b = ((v - (membership @ v / np.maximum(sizes, 1))[cells]) * is_complete for v in (a, b))
    counts = is_complete.sum(axis=0)
    df = counts - (sizes > 0).sum(axis=0) - 2
    scale = np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
    is_defined = (df >= MIN_DF) & (scale > 1e-20) & ~is_identical
    return (a * b).sum(axis=0) / np.where(is_defined, scale, np.nan), counts, df


def estimate_reliability(
    halves: Iterable[tuple[np.ndarray, np.ndarray]], cells: np.ndarray, names: list[str]
) -> pd.DataFrame:
    """Average the correlation of `halves` as Fisher's z, and apply Spearman and Brown's formula.

    A score that no split can correlate has no row.
    """
    splits = np.reshape(
        [correlate_within(a, b, cells) for a, b in halves], (-1, 3, len(names) or 1)
    )
    r, counts, df = (pd.DataFrame(splits[:, k, : len(names)], columns=names) for k in range(3))
    z = np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12)).mean().dropna()
    margin = Z_95 / np.sqrt(df.where(r.notna()).mean()[z.index])
    correlations = {"reliability": z, "ci_low": z - margin, "ci_high": z + margin}
    return pd.DataFrame(
        {"n": counts.mean()[z.index].round().astype(int), "half_r": np.tanh(z)}
        # The absolute value keeps a negative estimate within -1.
        | {name: 2 * np.tanh(v) / (1 + np.abs(np.tanh(v))) for name, v in correlations.items()}
    )
