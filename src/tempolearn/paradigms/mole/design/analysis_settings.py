"""The `[analysis]` section of a mole study."""

from pydantic import Field

from tempolearn.design.analysis_settings import AnalysisSettings


class MoleAnalysis(AnalysisSettings):
    """How people's data is analysed. These may change at any time."""

    first_scored_round: int | None = Field(None, ge=1)
    """Sensitivity is scored from this round on. Unset scores the second half: rounds 5 to 8."""
    correlation_prior_scale: float = Field(1 / 3, gt=0, le=2)
    """The width of the prior in the correlations' Bayes factors."""

    def get_scored_rounds(self, rounds: int) -> range:
        """Return the scored rounds of a session with `rounds` rounds, always including the last."""
        return range(min(self.first_scored_round or rounds // 2 + 1, rounds), rounds + 1)
