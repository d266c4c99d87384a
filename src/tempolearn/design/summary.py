"""What a paradigm reports about a design before any data exists."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class DesignSummary:
    """The length of one condition's tasks, and what can be scored without the studied learning.

    Attributes
    ----------
    task_durations_s
        The expected duration of each task, with its instructions and self-paced parts.
    baseline_task
        The task to which `baseline_scores` apply. They are reported if a session has it.
    baseline_scores
        By a plural label such as `dependent trials`, the proportion that `baseline_learner` gets
        correct. NaN is not reported.
    baseline_learner
        The subject of the sentence that reports `baseline_scores`.
    scanner_note
        Sentences on the length and the design efficiency of the scanner runs.
    """

    task_durations_s: Mapping[str, float]
    baseline_task: str = ""
    baseline_scores: Mapping[str, float] = field(default_factory=dict)
    baseline_learner: str = "A learner blind to context"
    scanner_note: str = ""
