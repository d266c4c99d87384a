"""The `Learner` record. It imports no compiled code, so that the base installation can name it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tempolearn.errors import UserError
from tempolearn.learners.events import Events

BASELINE = "baseline"

Grid = Mapping[str, NDArray[np.float64]]
Predictor = Callable[[Events, Grid], NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Learner:
    """A model that assigns a probability to each stimulus before it sees it.

    Attributes
    ----------
    name
        The value of the `learner` column in results.
    predict
        Returns a new array of probabilities, with a row per event and a column per parameter set.
    grid, set_count
        Each parameter's value in each of the `set_count` parameter sets.
    defaults
        The parameter values for simulation, or None if only the grid can be evaluated.
    supports_cue
        Whether the learner can be run separately for each cue.
    """

    name: str
    predict: Predictor
    grid: Grid
    set_count: int
    defaults: Mapping[str, float] | None
    supports_cue: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name in ("", BASELINE):
            raise UserError(f"name must be text other than '' and 'baseline'; got {self.name!r}.")
