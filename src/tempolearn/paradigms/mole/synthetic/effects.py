"""The effects of synthetic participants. The defaults are the paper's population means."""

from typing import Annotated

from pydantic import Field

from tempolearn.design.toml_files import SettingsSection
from tempolearn.synthetic.effects import LogOddsSD, Proportion, Sensitivity, Slope


class MoleEffects(SettingsSection):
    """Sensitivities are those of the session's second half. Spreads are SDs in log odds."""

    low: Annotated[float, Field(ge=-0.7, le=0.7)] = 0.298
    """Sensitivity to the low rule. 30% of responses fit neither rule, so the maximum is 0.7."""
    high: Sensitivity = 0.264
    """Sensitivity to the high rule, over all its probes."""
    high_trial2: Sensitivity = 0.142
    """Sensitivity to the high rule at trial 2."""
    low_slope: Slope = 1.605
    """The growth of low-rule log odds per 100 games."""
    high_slope: Slope = 0.410
    """The same for the high rule, over all its probes."""
    high_trial2_slope: Slope = 0.310
    """The same at trial 2."""
    low_spread: LogOddsSD = 1.2
    """The SD between participants of low-rule predictions."""
    high_spread: LogOddsSD = 0.5
    """The SD between participants of high-rule predictions."""
    slope_spread: LogOddsSD = 0.8
    """The SD between participants of the learning rate: each rule's growth per 100 games."""
    game_spread: LogOddsSD = 0.1
    """The SD between games of predictions."""
    low_rt_growth: Annotated[float, Field(ge=-10, le=10)] = 0.0
    """The growth of the RT advantage of second locations, in percent per round."""
    high_rt_growth: Annotated[float, Field(ge=-10, le=10)] = 0.0
    """The growth of the RT advantage of outer locations after trial 2, in percent per round."""
    attention: Proportion = 0.970
    """Accuracy on the attention checks."""
    same_vs_both: Proportion = 0.564
    """Accuracy on this similarity trial type."""
    same_vs_low: Proportion = 0.558
    """Accuracy on this similarity trial type."""
    same_vs_high: Proportion = 0.532
    """Accuracy on this similarity trial type."""
    high_vs_both: Proportion = 0.543
    """Accuracy on this similarity trial type."""
    low_vs_both: Proportion = 0.513
    """Accuracy on this similarity trial type."""
    low_vs_high: Proportion = 0.458
    """The proportion of choices that follow the high rule when the two rules disagree."""
    similarity_spread: LogOddsSD = 0.55
    """The SD between participants of the weight of each rule in similarity."""
    wording: Slope = -0.255
    """Wording 2 minus wording 1, in log odds of a correct similarity choice."""
    careless: Proportion = 0.0
    """The proportion who often miss and choose at random, and so fail the inclusion rules."""


PROPORTIONS_AT_CHANCE = (
    "same_vs_both",
    "same_vs_low",
    "same_vs_high",
    "high_vs_both",
    "low_vs_both",
    "low_vs_high",
)
NULL_EFFECTS = {
    name: 0.5 if name in PROPORTIONS_AT_CHANCE else 0.0
    for name in MoleEffects.model_fields
    if name != "attention"
}
