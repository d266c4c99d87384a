"""The `[scanner]` section of a study."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from tempolearn.design.toml_files import SettingsSection


class ScannerSettings(SettingsSection):
    """For fMRI. With repetition_time_s set, each block is a run that the scanner's pulse starts."""

    repetition_time_s: float | None = Field(None, ge=0.1, le=20)
    """The seconds between two volumes (TR). Leave it unset without a scanner."""
    dummy_volumes: int = Field(0, ge=0, le=100)
    """The volumes that send a pulse but are discarded. A run's clock starts at the next pulse."""
    tasks: tuple[str, ...] = ()
    """The tasks that are scanned. Empty scans the main ones: no practice, typed answers or
    questionnaires."""
    response_window_s: float = Field(3, ge=0.5, le=60)
    """The time limit, in a run, of each choice and rating that is otherwise self-paced."""
    jitter_ms: int = Field(2000, ge=0, le=20_000)
    """In a scanned stream of fixed pace, each gap is longer by 0 to this, in an order that is
    chosen for design efficiency. A jitter_ms under [timing] takes precedence."""
    rest_s: float = Field(12, ge=0, le=120)
    """Fixation at the end of each run, during which the last BOLD response is acquired."""

    @field_validator("tasks")
    @classmethod
    def _normalize_tasks(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.strip().lower() for name in names)

    @model_validator(mode="after")
    def _require_repetition_time(self) -> Self:
        if self.repetition_time_s is None:
            for name, field in type(self).model_fields.items():
                if getattr(self, name) != field.default:
                    raise ValueError(f"{name} has no effect unless repetition_time_s is set.")
        return self

    def is_scanned(self, task: str, is_main: bool = True) -> bool:
        """Return whether the task named `task` runs in the scanner."""
        return bool(self.repetition_time_s) and (task in self.tasks if self.tasks else is_main)
