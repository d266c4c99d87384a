"""What a paradigm declares about the locations that gaze can anticipate."""

from dataclasses import dataclass

from tempolearn.errors import UserError


@dataclass(frozen=True)
class GazeTarget:
    """The interest areas that are analysed in one trial, by the names that the task gives them.

    Attributes
    ----------
    area
        The area in which the trial's stimulus appears.
    alternatives
        The areas in which it would appear under each other context or rule. Leave it empty if the
        location is random or the same under all. An area may be listed several times.
    contrast
        The name of the comparison with `alternatives`, such as `low rule`. Each gets its own tests.
    is_predictable
        Saccade latency and pupil response are compared between the trials with True and with False.
    """

    area: str
    alternatives: tuple[str, ...] = ()
    contrast: str = ""
    is_predictable: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.alternatives, str) or bool(self.alternatives) != bool(self.contrast):
            raise UserError(
                "alternatives must be a tuple of area names, and contrast must be given exactly if "
                f"it is not empty; got {self.alternatives!r} and {self.contrast!r}."
            )
