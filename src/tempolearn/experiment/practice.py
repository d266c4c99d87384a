"""Running a practice task until its criterion is met."""

from dataclasses import dataclass, replace
from typing import Any

from tempolearn.data.enrolment import Enrolment
from tempolearn.design.practice import (
    ATTEMPT,
    compute_attempt_accuracies,
    find_last_attempt,
    select_attempts,
)
from tempolearn.experiment.session import Session
from tempolearn.experiment.session_writer import SessionWriter
from tempolearn.paradigm import TaskSpec


@dataclass(frozen=True)
class PracticeProgress:
    """The attempts at a practice task. They follow from its saved rows, so a resume has them."""

    task: TaskSpec
    enrolment: Enrolment
    writer: SessionWriter

    @classmethod
    def find(
        cls, task: TaskSpec, enrolment: Enrolment, writer: SessionWriter
    ) -> "PracticeProgress | None":
        """Return the progress of `task`, or None if no criterion applies to it."""
        has_attempts = ATTEMPT.name in enrolment.schedule.tables.get(task.name, {})
        return cls(task, enrolment, writer) if has_attempts else None

    def compute_accuracies(self) -> list[float]:
        """Return the accuracy of each finished attempt."""
        name = self.task.name
        return compute_attempt_accuracies(
            self.enrolment.schedule.tables[name],
            self.writer.list_rows(name),
            self.task.accuracy_column,
        )

    def is_finished(self) -> bool:
        accuracies, settings = self.compute_accuracies(), self.enrolment.settings.practice
        # A practice without trials has no attempts.
        is_empty = not self.enrolment.record.planned_rows[self.task.name]
        return is_empty or find_last_attempt(accuracies, settings) is not None

    def run_attempts(self, session: Session[Any]) -> None:
        """Run the task once per remaining attempt, with a schedule that ends after that attempt."""
        schedule, name = session.schedule, self.task.name
        settings = self.enrolment.settings.practice
        for attempt in range(len(self.compute_accuracies()) + 1, settings.max_attempts + 1):
            if self.is_finished():
                break
            if attempt > 1:
                session.show_instructions(
                    "practice_again",
                    accuracy=f"{self.compute_accuracies()[-1]:.0%}",
                    needed=f"{settings.min_accuracy:.0%}",
                )
            table = select_attempts(schedule.tables[name], attempt)
            session.schedule = replace(schedule, tables=schedule.tables | {name: table})
            session.run_task(self.task)
        session.schedule = schedule

    def describe_failure(self) -> list[str]:
        """Return a sentence if the last allowed attempt was below the criterion."""
        accuracies, minimum = (
            self.compute_accuracies(),
            self.enrolment.settings.practice.min_accuracy,
        )
        if not (accuracies and self.is_finished()) or accuracies[-1] >= minimum:
            return []
        return [
            f"The {self.task.name} accuracy was {', '.join(f'{a:.0%}' for a in accuracies)}, and "
            f"never reached min_accuracy ({minimum:.0%}). That is no inclusion rule."
        ]
