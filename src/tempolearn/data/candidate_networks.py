"""The predictions of networks that differ in one setting, from which `fit` estimates it."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tempolearn.errors import UserError

CANDIDATE_DIRECTORY = "candidates"


@dataclass(frozen=True, eq=False)
class CandidateNetworks:
    """What networks with each of some values of a setting predict for one participant.

    Attributes
    ----------
    setting, values
        The name of the `[network]` setting, and its candidate values.
    rows
        The positions, in the participant's stream table, of the trials that `surprisal` covers.
    surprisal
        Trials × values × networks, in nats. It is NaN for a trial without a prediction.
    choice_log_likelihood
        That of the participant's choices under each value. It is empty if there are none.
    """

    setting: str
    values: np.ndarray
    rows: np.ndarray
    surprisal: np.ndarray
    choice_log_likelihood: np.ndarray

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the content of the `.npz` file. Surprisal keeps three significant digits."""
        arrays = {name: np.asarray(value) for name, value in vars(self).items()}
        return arrays | {
            "rows": self.rows.astype(np.int32),
            "surprisal": self.surprisal.astype(np.float16),
        }

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file of `to_arrays`. Raise `UserError` if it is damaged."""
        try:
            with np.load(path) as saved:
                arrays = dict(saved)
            return cls(setting=str(arrays.pop("setting")), **arrays)
        except (OSError, ValueError, EOFError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{path} cannot be read. Restore it, or run `tempolearn model` with a new --out."
            ) from error
