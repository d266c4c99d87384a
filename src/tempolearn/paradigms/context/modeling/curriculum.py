"""A participant's learning and test stages, which any number of networks can run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tempolearn.design.schedule import Columns
from tempolearn.modeling.lessons import Trace
from tempolearn.paradigms.context.modeling.learner import (
    ContextLearner,
    Questions,
    compute_surprisal,
)


@dataclass(frozen=True)
class CurriculumStage:
    """One task of one session: some rows of the stream, or of the 2AFC if it has `questions`."""

    rows: slice
    learning: Columns
    questions: Questions | None


@dataclass(frozen=True)
class LearningRecord:
    """What one network did in all stages."""

    surprisal: np.ndarray
    """Per object, in nats. It is NaN for the first object of each session."""
    margins: np.ndarray
    traces: Sequence[tuple[slice, Trace]]
    """The activity after each object but the last of each session, with those objects' rows."""


@dataclass(frozen=True)
class Curriculum:
    """The stages, in the order in which the participant did them."""

    stages: Sequence[CurriculumStage]
    object_count: int
    trial_count: int
    question_count: int

    @classmethod
    def from_trials(cls, learning: Columns, afc: Columns, object_count: int) -> Self:
        """Split tables that are sorted by `stage`. Without that column, `learning` is first."""
        stages = {}
        for is_test, table in enumerate((learning, afc)):
            row_count = len(table["cue" if is_test else "object"])
            numbers = table.get("stage", np.full(row_count, is_test))
            for number in np.unique(numbers):
                rows = slice(*np.searchsorted(numbers, [number, number + 1]).tolist())
                trials = {name: values[rows] for name, values in table.items()}
                stages[number, is_test] = (
                    CurriculumStage(rows, {}, Questions.of(trials))
                    if is_test
                    else CurriculumStage(rows, trials, None)
                )
        ordered = [stages[key] for key in sorted(stages)]
        return cls(ordered, object_count, len(learning["object"]), len(afc["cue"]))

    def run(self, learner: ContextLearner) -> LearningRecord:
        """Train `learner` in each learning stage, and test it with frozen weights in the others."""
        surprisal = np.full(self.trial_count, np.nan)
        margins = np.empty(self.question_count, np.float32)
        traces = []
        for stage in self.stages:
            if stage.questions is not None:
                margins[stage.rows] = learner.margins(stage.questions)
            elif len(stage.learning["object"]) > 1:
                trace = learner.learn(stage.learning)
                surprisal[stage.rows] = compute_surprisal(trace.outputs, stage.learning["object"])
                traces.append((slice(stage.rows.start, stage.rows.stop - 1), trace))
        return LearningRecord(surprisal, margins, traces)

    def align_activity(self, record: LearningRecord) -> Trace:
        """Return the activity with a row per object, which is NaN for the last of a session."""
        unit_count = record.traces[0][1].hidden.shape[1] if record.traces else 1
        outputs = np.full((self.trial_count, self.object_count), np.nan, np.float32)
        hidden = np.full((self.trial_count, unit_count), np.nan, np.float32)
        for rows, trace in record.traces:
            outputs[rows], hidden[rows] = trace
        return Trace(outputs, hidden)
