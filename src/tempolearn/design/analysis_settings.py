"""The `[analysis]` section of `study.toml`."""

import re
from typing import Literal

from pydantic import Field, field_validator

from tempolearn.design.toml_files import SettingsSection

CONTRAST_TERM = r"([+-])\s*(?:(\d+\.?\d*|\.\d+)\s*\*\s*)?([^\W\d]\w*)\s*"


class AnalysisSettings(SettingsSection):
    """How the data is analysed. These may change at any time."""

    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The level below which a p value is called significant."""
    resamples: int = Field(10_000, ge=200, le=200_000)
    """Draws behind each bootstrap band and Monte Carlo p value."""
    seed: int = Field(1, ge=0, lt=2**32)
    """The seed of all resampling and sampling, so that the same data gives the same numbers."""
    covariates: tuple[str, ...] = Field((), max_length=10)
    """Columns of participants.csv or questionnaire items to relate to the main scores, such as
    ["age", "sleep_hours"]."""
    contrasts: tuple[str, ...] = Field((), max_length=20)
    """Your own contrasts between columns of scores.csv, each with weights that sum to 0, such as
    ["my_contrast = score_1 - 0.5 * score_2 - 0.5 * score_3"]."""
    rt_trimming: Literal["none", "sd", "mad"] = "none"
    """Leave out response times that are far from the participant's mean (sd) or median (mad)."""
    rt_trimming_limit: float = Field(2.5, ge=1, le=10)
    """How far, in standard deviations or in scaled median absolute deviations."""
    reliability_splits: int = Field(20, ge=1, le=5000)
    """The number of random splits over which split-half reliability is averaged."""

    @field_validator("covariates")
    @classmethod
    def _normalize_covariates(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        normalized = tuple(dict.fromkeys(name.strip().lower() for name in names))
        for name in normalized:
            if name in ("condition", "participant_group", "session"):
                raise ValueError(f"'{name}' is in every model already, so remove it from the list.")
        return normalized

    @field_validator("contrasts")
    @classmethod
    def _check_contrasts(cls, contrasts: tuple[str, ...]) -> tuple[str, ...]:
        for text in contrasts:
            parse_contrast(text)
        return contrasts


def parse_contrast(text: str) -> tuple[str, dict[str, float]]:
    """Return the name of "NAME = a - b", and its weights by score. Nothing is evaluated as code.

    Raises
    ------
    ValueError
        If `text` has another form, or the weights do not sum to 0.
    """
    name, _, terms = (part.strip() for part in re.sub("[−–]", "-", text).partition("="))
    terms = terms if terms.startswith(("+", "-")) else f"+{terms}"
    if not (name.isidentifier() and re.fullmatch(f"(?:{CONTRAST_TERM})+", terms)):
        raise ValueError(f"'{text}' must have the form 'name = score_1 - 0.5 * score_2 ...'.")
    weights: dict[str, float] = {}
    for sign, weight, score in re.findall(CONTRAST_TERM, terms):
        weights[score] = weights.get(score, 0) + float(sign + (weight or "1"))
    if abs(total := sum(weights.values())) > 1e-9:
        raise ValueError(f"the weights of '{name}' must sum to 0; they sum to {total:g}.")
    return name, weights
