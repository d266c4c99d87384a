"""The settings of a fit."""

from dataclasses import dataclass
from typing import Literal

from tempolearn.learners.checks import check_name, check_number, check_type

BASELINE_TERMS = (
    "stimulus",
    "response",
    "cue",
    "practice",
    "block_position",
    "recency",
    "repetition",
    "previous_error",
)


@dataclass(frozen=True)
class FitSettings:
    """How outcomes are selected and modelled.

    Attributes
    ----------
    outcome_type
        "response_time" is in seconds and is modelled as its logarithm; slopes are in ms per bit.
        "other", such as a gaze measure, is modelled as it is, without the two limits below.
    min_response_time_s, max_response_time_s
        Faster responses are anticipations and slower ones are outliers. None is no upper limit.
    include_errors
        Whether the outcomes of incorrect responses are fitted.
    omitted_terms
        The members of `BASELINE_TERMS` to omit from the baseline.
    fold_count
        The number of contiguous cross-validation folds.
    slope_prior_sd
        The prior SD of the slope, in noise SDs per bit.
    """

    outcome_type: Literal["response_time", "other"] = "response_time"
    min_response_time_s: float = 0.1
    max_response_time_s: float | None = None
    include_errors: bool = False
    omitted_terms: tuple[str, ...] = ()
    fold_count: int = 10
    slope_prior_sd: float = 0.3

    def __post_init__(self) -> None:
        check_name("outcome_type", self.outcome_type, ("response_time", "other"))
        check_number("min_response_time_s", self.min_response_time_s, 0)
        if self.max_response_time_s is not None:
            check_number("max_response_time_s", self.max_response_time_s, self.min_response_time_s)
        check_type("include_errors", self.include_errors, bool)
        check_type("omitted_terms", self.omitted_terms, tuple)
        for term in self.omitted_terms:
            check_name("baseline term", term, BASELINE_TERMS)
        check_number("fold_count", self.fold_count, 2, 20, integer=True)
        check_number("slope_prior_sd", self.slope_prior_sd, 0.001, 10)


DEFAULT_FIT_SETTINGS = FitSettings()
