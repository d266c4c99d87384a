"""The `[timing]` section of a context study."""

from pydantic import Field

from tempolearn.design.toml_files import SettingsSection


class ContextTiming(SettingsSection):
    """Durations, in milliseconds. Each is met at the nearest screen refresh."""

    stimulus_ms: int = Field(1200, ge=50, le=10_000)
    """How long an object is shown."""
    fixation_ms: int = Field(450, ge=30, le=10_000)
    """The gap between two objects."""
    jitter_ms: int = Field(0, ge=0, le=20_000)
    """In the learning stream, each gap is longer by a random time from 0 to this. The 2AFC test
    uses the mean gap."""
    ready_ms: int = Field(1000, ge=100, le=10_000)
    """Fixation before a block and before each 2AFC trial."""

    @property
    def mean_fixation_ms(self) -> float:
        return self.fixation_ms + self.jitter_ms / 2
