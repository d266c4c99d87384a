"""The settings of `study.toml`. The docstrings become its comments."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tempolearn.design import SettingsSection, StudySettings

SequenceType = Literal["alternating", "fixed", "random"]


class Design(SettingsSection):
    sequences: tuple[SequenceType, ...] = Field(("alternating",), min_length=1)
    """The conditions, between participants: any of "alternating" (ASRT), "fixed" and "random"."""
    epochs: int = Field(4, ge=1, le=20)
    """Groups of blocks that are scored together."""
    blocks_per_epoch: int = Field(5, ge=1, le=10)
    """Blocks in each epoch. The fixed sequence needs at least 3."""
    warm_up_trials: int = Field(5, ge=0, le=20)
    """Random trials at the start of each block. They are not scored."""
    sequence_trials: int = Field(80, ge=12, le=240)
    """Trials after the warm-up in each block."""

    @model_validator(mode="after")
    def _check_sequences(self) -> Self:
        if len(set(self.sequences)) < len(self.sequences):
            raise ValueError(f"sequences must be distinct; got {list(self.sequences)}.")
        if "fixed" in self.sequences and self.blocks_per_epoch < 3:
            raise ValueError("the fixed sequence needs blocks_per_epoch of at least 3.")
        return self

    @property
    def block_count(self) -> int:
        return self.epochs * self.blocks_per_epoch


class Timing(SettingsSection):
    response_stimulus_ms: int = Field(120, ge=50, le=2000)
    """From the correct key press to the next target."""


class Inclusion(SettingsSection):
    accuracy: float = Field(0.8, ge=0, le=1)
    """The minimum proportion of trials whose first key press is correct."""


class Pilot(SettingsSection):
    epochs: int = Field(1, ge=1, le=20)
    blocks_per_epoch: int = Field(3, ge=3, le=10)
    sequence_trials: int = Field(16, ge=12, le=240)


class Settings(StudySettings):
    """The serial reaction time task."""

    design: Design = Design()
    timing: Timing = Timing()
    inclusion: Inclusion = Inclusion()
    pilot: Pilot = Pilot()
