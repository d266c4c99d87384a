"""Running a person through a schedule."""

from tempolearn.experiment.run import run_session

__all__ = ["run_session"]
