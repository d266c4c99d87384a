"""The `[gaze]` section of `study.toml`."""

from typing import Self

from pydantic import Field, model_validator

from tempolearn.design.toml_files import SettingsSection


class GazeSettings(SettingsSection):
    """How eye tracker recordings are analysed. These may change at any time. A participant who
    fails a rule here is left out of the gaze results only."""

    anticipation_ms: int = Field(450, ge=50, le=5000)
    """The window before an onset in which gaze counts as anticipatory."""
    pupil_start_ms: int = Field(500, ge=0, le=5000)
    """The start of the pupil response's window, after the onset."""
    pupil_end_ms: int = Field(1200, ge=50, le=5000)
    """The end of that window."""
    max_data_loss: float = Field(0.3, ge=0, le=1)
    """The largest proportion of samples without a gaze position, blinks included."""
    max_calibration_error_deg: float = Field(1.5, gt=0, le=90)
    """The largest mean error of the tracker's validations."""
    max_precision_deg: float = Field(0.5, gt=0, le=90)
    """The largest root mean square distance between successive samples of a fixation."""
    min_usable_trials: float = Field(0.5, ge=0, le=1)
    """The smallest proportion of a participant's trials that must have usable gaze."""

    @model_validator(mode="after")
    def _check_pupil_window(self) -> Self:
        if self.pupil_start_ms >= self.pupil_end_ms:
            raise ValueError(
                f"pupil_start_ms = {self.pupil_start_ms} must be less than "
                f"pupil_end_ms = {self.pupil_end_ms}."
            )
        return self
