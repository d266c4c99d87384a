"""Predicting and scoring the rows of a paradigm's choice table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tempolearn.data.session_plan import list_sessions, list_table_names
from tempolearn.design.study_settings import StudySettings
from tempolearn.learners.choice_task import ChoiceTask
from tempolearn.learners.choices import predict_after_lead_ins, predict_within_stream, score_choices
from tempolearn.learners.record import Learner
from tempolearn.learners.regression import Doubles
from tempolearn.learners.results import LearnerFit
from tempolearn.learners.stream import Stream, truncate_stream
from tempolearn.learners.trial_tables import convert_to_cues, list_trial_keys
from tempolearn.paradigm import StreamColumns, get_paradigm


@dataclass(frozen=True, eq=False)
class SessionChoices:
    """One participant's choice trials in one session. Each array has an item per trial.

    A test has `lead_ins`, and follows the first `learned_count` trials of the stream. Probes have
    the `trial_indices` that they ask for. `chosen` and `targets` are indices into the options;
    `chosen` is -1 for a spoiled trial or no response. `rows` are index labels of the choice table.
    """

    session: int
    rows: NDArray[np.int64]
    options: Sequence[tuple[Any, ...]]
    chosen: NDArray[np.int64]
    targets: NDArray[np.int64]
    trial_types: NDArray[np.str_]
    learned_count: int = 0
    lead_ins: Sequence[tuple[Any, ...]] | None = None
    cues: Sequence[Any] | None = None
    trial_indices: NDArray[np.int64] | None = None

    def list_stimuli(self) -> set[Any]:
        """Return every stimulus that is an option or in a lead-in."""
        return {label for labels in (*self.options, *(self.lead_ins or ())) for label in labels}

    def predict(self, learner: Learner, stream: Stream) -> Doubles:
        """Return the probabilities as trials × options × parameter sets."""
        if self.lead_ins is None:
            assert self.trial_indices is not None
            return predict_within_stream(learner, stream, self.trial_indices, self.options)
        learned = truncate_stream(stream, self.learned_count)
        return predict_after_lead_ins(learner, learned, self.lead_ins, self.options, cues=self.cues)


class ChoiceRow(NamedTuple):
    """A row of choices.csv, without the participant."""

    session: int
    learner: str
    choice_count: int
    chance: float
    agreement: float
    mean_probability: float
    log_bayes_factor: float


class AccuracyRow(NamedTuple):
    """A row of choice_accuracy.csv, without the participant."""

    session: int
    learner: str
    trial_type: str
    observed_accuracy: float
    predicted_accuracy: float


def split_choices(
    task: ChoiceTask,
    rows: pd.DataFrame,
    trials: pd.DataFrame,
    columns: StreamColumns,
    settings: StudySettings,
) -> list[SessionChoices]:
    """Return one participant's `rows` of the choice table, placed in their stream `trials`.

    Probes of trials that the stream lacks, and tests that precede the stream, are omitted.
    """
    if rows.empty or (choices := task.read_choices(rows)).empty:
        return []
    rows = rows.loc[choices.index]
    paradigm, plan = get_paradigm(settings.paradigm), list_sessions(settings)
    sessions, trial_sessions = (
        frame["session"].to_numpy() if "session" in frame else np.ones(len(frame), int)
        for frame in (rows, trials)
    )
    options = np.array(choices["options"].tolist(), object)
    chosen, targets = (
        np.where((matches := options == choices[[name]].to_numpy()).any(1), matches.argmax(1), -1)
        for name in ("choice", "target")
    )
    if "spoiled" in rows:
        chosen[rows["spoiled"].to_numpy() == 1] = -1
    indices = None
    if "lead_in" not in choices:
        keys = list_trial_keys(trials, paradigm.tables[columns.table])
        indices = pd.MultiIndex.from_frame(trials[keys]).get_indexer(
            pd.MultiIndex.from_frame(rows[keys])
        )
    cues = convert_to_cues(rows[columns.cue]) if columns.cue and indices is None else None

    results = []
    for session in np.unique(sessions).tolist():
        order = list_table_names(paradigm, plan[session - 1].tasks)
        is_after = task.table not in order or columns.table in order[: order.index(task.table)]
        learned_count = int((trial_sessions < session + is_after).sum())
        is_placed = learned_count > 0 if indices is None else indices >= 0
        if (keep := (sessions == session) & is_placed).any():
            results.append(
                SessionChoices(
                    session,
                    rows.index.to_numpy()[keep],
                    choices["options"][keep].tolist(),
                    chosen[keep],
                    targets[keep],
                    choices["trial_type"].fillna("unknown").to_numpy(str)[keep],
                    learned_count,
                    choices["lead_in"][keep].tolist() if indices is None else None,
                    None if cues is None else cues[keep].tolist(),
                    None if indices is None else indices[keep],
                )
            )
    return results


def score_session(
    choices: SessionChoices,
    stream: Stream,
    fits: Mapping[str, LearnerFit],
    learners: Sequence[Learner],
    precomputed: Mapping[str, Doubles],
) -> tuple[list[ChoiceRow], list[AccuracyRow]]:
    """Score `learners`, and the learners whose probabilities are `precomputed`, on `choices`."""
    predictions = {learner.name: choices.predict(learner, stream) for learner in learners}
    is_correct, chance = choices.chosen == choices.targets, 1 / len(choices.options[0])
    scores, accuracies = [], []
    for name, probabilities in (predictions | dict(precomputed)).items():
        score = score_choices(fits[name], probabilities, choices.chosen)
        values = (score.agreement, score.mean_probability, score.log_bayes_factor)
        scores.append(ChoiceRow(choices.session, name, score.choice_count, chance, *values))
        of_target = score.probabilities[np.arange(len(is_correct)), choices.targets]
        for trial_type in np.unique(choices.trial_types[choices.chosen >= 0]).tolist():
            keep = (choices.trial_types == trial_type) & (choices.chosen >= 0)
            means = (is_correct[keep].mean(), of_target[keep].mean())
            accuracies.append(AccuracyRow(choices.session, name, trial_type, *means))
    return scores, accuracies
