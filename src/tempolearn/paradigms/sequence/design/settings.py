"""The settings of `study.toml`. The docstrings become its comments."""

from pydantic import Field, field_validator

from tempolearn.design.analysis_settings import AnalysisSettings
from tempolearn.design.study_settings import StudySettings
from tempolearn.design.toml_files import SettingsSection


class SequenceInclusion(SettingsSection):
    """Who is analysed. By default, everyone is."""

    response_rate: float = Field(0, ge=0, le=1)
    """The minimum proportion of trials with a response."""
    accuracy: float = Field(0, ge=0, le=1)
    """The minimum proportion of responses that are correct."""


class SequenceAnalysis(AnalysisSettings):
    """How the data is analysed. These may change at any time."""

    trial_type_contrast: tuple[str, ...] = ()
    """Two trial types, such as ["random", "pattern"]. The RT of the first minus that of the second
    is the score type_effect. By default, a study with exactly two types compares those."""

    @field_validator("trial_type_contrast")
    @classmethod
    def _check_contrast(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names and not len(names) == len(set(names)) == 2:
            raise ValueError(f"expected two different trial types; got {list(names)}.")
        return names


class SequenceSettings(StudySettings):
    """A stream of stimuli with response times, imported from other software."""

    inclusion: SequenceInclusion = SequenceInclusion()
    analysis: SequenceAnalysis = SequenceAnalysis()
