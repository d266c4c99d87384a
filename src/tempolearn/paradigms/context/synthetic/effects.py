"""The effects of synthetic participants. The defaults are the paper's population means."""

from typing import Annotated

from pydantic import Field

from tempolearn.design.toml_files import SettingsSection
from tempolearn.synthetic.effects import LogOddsSD, Milliseconds, Proportion, Sensitivity


class ContextEffects(SettingsSection):
    """Accuracies are proportions, and spreads are SDs between participants in log odds."""

    direct: Proportion = 0.57
    """2AFC accuracy on direct-conflict trials."""
    indirect: Proportion = 0.615
    """2AFC accuracy on indirect-conflict trials."""
    signal_benefit: Sensitivity = 0.0038
    """Accuracy on dependent trials with a cue to the context minus that without one."""
    condition_step: Sensitivity = 0.0
    """Each condition's accuracy on dependent trials minus that of the condition before it."""
    independent_unsignaled: Proportion = 0.73
    """2AFC accuracy on the independent pair."""
    independent_signaled: Proportion = 0.655
    """The same with a cue."""
    accuracy_spread: LogOddsSD = 0.37
    """The SD between participants of 2AFC accuracy."""
    confidence_gain: Annotated[float, Field(ge=-3, le=3)] = 0.17
    """How much more confident correct responses are, before rounding to the scale."""
    dependent_anticipation_unsignaled: Milliseconds = -7.75
    """Item 1 RT minus item 2 RT on dependent pairs, over all blocks, in ms."""
    dependent_anticipation_signaled: Milliseconds = 1.25
    """The same with a cue."""
    independent_anticipation: Milliseconds = 10.0
    """The same on the independent pair, in both conditions."""
    dependent_growth_unsignaled: Milliseconds = 15.3
    """The growth of anticipation on dependent pairs from the first block to the last, in ms."""
    dependent_growth_signaled: Milliseconds = 9.3
    """The same with a cue."""
    independent_growth_unsignaled: Milliseconds = 18.9
    """The same on the independent pair, without a cue."""
    independent_growth_signaled: Milliseconds = 4.9
    """The same on the independent pair, with a cue."""
    anticipation_spread: Annotated[float, Field(ge=0, le=300)] = 35.0
    """The SD between participants of overall anticipation, in ms."""
    growth_spread: Annotated[float, Field(ge=0, le=300)] = 8.0
    """The SD between participants of the growth of anticipation (the learning rate), in ms."""
    rt_noise: Annotated[float, Field(ge=0, le=500)] = 155.0
    """The SD of RT from trial to trial, in ms."""
    aware: Proportion = 0.37
    """The proportion whose typed answers describe pairs."""
    knows_roles: Proportion = 1.0
    """The proportion who, in reconstruction, know which objects come first and which second."""
    recalls_independent: Proportion = 0.14
    """The proportion who give the independent pair from memory."""
    switch_cost: Milliseconds = 0.0
    """The slowing on dependent second items in the first 5 pairs after a context switch, in ms."""
    aware_knowledge: Proportion = 0.0
    """The proportion of dependent 2AFC trials on which aware participants know the answer."""
    careless: Proportion = 0.0
    """The proportion who press at random, and so fail the inclusion rules."""


PROPORTIONS_AT_CHANCE = ("direct", "indirect", "independent_unsignaled", "independent_signaled")
NULL_EFFECTS = {
    name: 0.5 if name in PROPORTIONS_AT_CHANCE else 0.0
    for name in ContextEffects.model_fields
    if name != "rt_noise"
}
