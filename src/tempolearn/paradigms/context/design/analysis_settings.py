"""The `[analysis]` section of a context study."""

from typing import Self

from pydantic import Field, model_validator

from tempolearn.design.analysis_settings import AnalysisSettings


class ContextAnalysis(AnalysisSettings):
    """How people's data is analysed. These may change at any time."""

    rope_points: float = Field(5.0, ge=0.5, le=50)
    """Two conditions count as equivalent within this many percentage points of accuracy."""
    prior_sd_points: float = Field(25.0, ge=1, le=1000)
    """The width of the equivalence test's priors, in percentage points."""
    posterior_draws: int = Field(5000, ge=200, le=100_000)
    """Draws in each of four independent samples from the equivalence test's posterior, for its
    figure. The test itself is exact."""
    switch_window_pairs: int = Field(5, ge=1, le=100)
    """The switch cost compares this many pairs before and after each switch of context."""
    fastest_rt_ms: int = Field(0, ge=0)
    """Faster responses stay out of the RT analyses. 0 keeps them all."""
    slowest_rt_ms: int | None = Field(None, ge=100)
    """Slower responses stay out of the RT analyses. Unset keeps them all."""

    @property
    def rt_limits_ms(self) -> tuple[float, float]:
        return self.fastest_rt_ms, self.slowest_rt_ms or float("inf")

    @model_validator(mode="after")
    def _check_rt_limits(self) -> Self:
        if self.rt_limits_ms[0] >= self.rt_limits_ms[1]:
            raise ValueError("fastest_rt_ms must be below slowest_rt_ms.")
        return self
