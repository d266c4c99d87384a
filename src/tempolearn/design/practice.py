"""Repeating a practice task until a criterion is met.

With a criterion, the schedule's practice table has the trials of every possible attempt.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tempolearn.design.schedule import Columns
from tempolearn.design.study_settings import PracticeSettings
from tempolearn.schema import OPTIONAL, declare_count

ATTEMPT = declare_count("practice_attempt", "1, and one more for each repetition.", **OPTIONAL)


def join_attempts(attempts: Sequence[Columns]) -> Columns:
    """Return one table with the trials of all `attempts`, numbered consecutively."""
    table = {name: np.concatenate([part[name] for part in attempts]) for name in attempts[0]}
    row_counts = [len(part["trial"]) for part in attempts]
    return table | {
        "trial": np.arange(1, sum(row_counts) + 1),
        ATTEMPT.name: np.arange(1, len(attempts) + 1).repeat(row_counts),
    }


def select_attempts(table: Columns, attempt_count: int) -> Columns:
    """Return the rows of the first `attempt_count` attempts, or all of a table without attempts."""
    if ATTEMPT.name not in table:
        return table
    return {name: values[table[ATTEMPT.name] <= attempt_count] for name, values in table.items()}


def compute_attempt_accuracies(
    planned: Columns, rows: Sequence[Mapping[str, Any]], accuracy_column: str
) -> list[float]:
    """Return the accuracy of each attempt of `planned` that `rows` completes.

    A missing response is incorrect. Spoiled trials are omitted, and an attempt with no other
    trial has accuracy 0.
    """
    accuracies = []
    for attempt in np.unique(planned[ATTEMPT.name]):
        indices = np.flatnonzero(planned[ATTEMPT.name] == attempt)
        if indices[-1] >= len(rows):
            break
        outcomes = [rows[i][accuracy_column] == 1 for i in indices if not rows[i].get("spoiled")]
        accuracies.append(sum(outcomes) / max(len(outcomes), 1))
    return accuracies


def find_last_attempt(accuracies: Sequence[float], settings: PracticeSettings) -> int | None:
    """Return the attempt, counted from 1, that ends the practice, or None if another is needed."""
    for attempt, accuracy in enumerate(accuracies, 1):
        if accuracy >= settings.min_accuracy or attempt == settings.max_attempts:
            return attempt
    return None
