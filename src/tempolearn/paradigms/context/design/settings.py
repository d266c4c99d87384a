"""The context study's settings. The defaults are the paper's."""

from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tempolearn.design.study_settings import SampleSettings, StimulusSettings, StudySettings
from tempolearn.design.toml_files import SettingsSection, validate_settings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigms.context.design.analysis_settings import ContextAnalysis
from tempolearn.paradigms.context.design.cue_settings import (
    DEFAULT_BORDER_COLOURS,
    ContextCue,
    convert_colour,
)
from tempolearn.paradigms.context.design.design_settings import (
    MAX_AFC_TRIALS,
    MAX_CONDITIONS,
    ContextDesign,
)
from tempolearn.paradigms.context.design.feasibility import MIN_PAIRS
from tempolearn.paradigms.context.design.network_settings import ContextNetwork
from tempolearn.paradigms.context.design.overrides import ConditionOverrides
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS, TRIAL_TYPES
from tempolearn.paradigms.context.design.timing_settings import ContextTiming

BUILT_IN_CONDITIONS = ("unsignaled", "signaled")
PRACTICE_OBJECTS = 4
# Layout pixels from the centre: to the edges of a 4:3 screen, and to each option of the 2AFC test.
HALF_WIDTH, HALF_HEIGHT, OPTION_X = 720, 540, 300


class ContextStimuli(StimulusSettings):
    """What the stream looks like. Sizes are pixels on a screen 1,080 high, and scale with it."""

    object_size: int = Field(350, ge=50, le=500)
    """The width of an object."""
    scramble_size: int = Field(300, ge=50, le=500)
    """The diameter of a phase-scrambled disc."""
    eccentricity: int = Field(300, ge=50, le=500)
    """The distance of the four locations from the centre."""
    marker_contrast: float = Field(0.16, ge=0.02, le=0.45)
    """How much the × or + stands out from its object, as a step in lightness (L* / 100)."""

    @model_validator(mode="after")
    def _check_screen_bounds(self) -> Self:
        if self.eccentricity + max(self.object_size, self.scramble_size) / 2 > 510:
            raise ValueError(
                f"eccentricity = {self.eccentricity} with object_size = {self.object_size} and "
                f"scramble_size = {self.scramble_size} leaves the screen. The eccentricity plus "
                "half of either size can be 510 at most."
            )
        return self


class ContextInclusion(SettingsSection):
    """A participant is usable above both of these."""

    response_rate: float = Field(0.9, ge=0, lt=1)
    """The proportion of learning trials that were answered."""
    accuracy: float = Field(0.85, ge=0, lt=1)
    """The proportion of those answers that were correct."""


class ContextPilot(SettingsSection):
    """What --pilot shortens. Each block then holds one run of each context."""

    pairs_per_run: int = Field(5, ge=2, le=200)
    """Pairs between two switches of context, rounded up to show each pair equally often."""
    afc_trials: int = Field(6, ge=1, le=MAX_AFC_TRIALS)
    """Trials of the 2AFC test. There are at least three for each context."""
    practice_trials: int = Field(4, ge=0, le=100)
    """Practice trials."""


class ContextSettings(StudySettings):
    """Context-dependent statistical learning. Once the first real participant has started, only
    [sample], [pilot], [analysis], [gaze] and [network] may change."""

    paradigm: Literal["context"] = "context"
    """Which study this is. Leave it as it is."""
    sample: SampleSettings = Field(default_factory=SampleSettings)
    design: ContextDesign = Field(default_factory=ContextDesign)
    timing: ContextTiming = Field(default_factory=ContextTiming)
    cue: ContextCue = Field(default_factory=ContextCue)
    overrides: tuple[ConditionOverrides, ...] = Field((), max_length=MAX_CONDITIONS)
    """To make conditions differ, add an [[overrides]] table per condition at the end of this file,
    with condition = "name" and the settings to replace, such as cue.border_width = 40."""
    stimuli: ContextStimuli = Field(default_factory=ContextStimuli)
    inclusion: ContextInclusion = Field(default_factory=ContextInclusion)
    pilot: ContextPilot = Field(default_factory=ContextPilot)
    analysis: ContextAnalysis = Field(default_factory=ContextAnalysis)
    network: ContextNetwork = Field(default_factory=ContextNetwork)

    @property
    def condition_names(self) -> tuple[str, ...]:
        """The conditions in the order of allocation: the built-in ones, then the lab's own."""
        names = self.design.conditions
        return tuple(dict.fromkeys([*(n for n in BUILT_IN_CONDITIONS if n in names), *names]))

    @property
    def context_labels(self) -> tuple[str, ...]:
        """The contexts that any condition has."""
        return CONTEXT_LABELS[: max(each.design.contexts for each in self.list_conditions())]

    @property
    def object_count(self) -> int:
        """The largest number of objects in any condition."""
        return max(each.design.objects for each in self.list_conditions())

    @property
    def lead_in_s(self) -> float:
        """The time from a 2AFC trial's first object to its options."""
        trial_ms = self.timing.stimulus_ms + self.timing.mean_fixation_ms
        return (2 * self.design.lead_in_pairs + 1) * (trial_ms / 1000)

    def resolve_condition(self, name: str) -> "ContextSettings":
        """Return the settings that apply to the condition `name`, with its overrides in place."""
        return _resolve_condition(self, name)

    def list_conditions(self) -> list["ContextSettings"]:
        """Return `resolve_condition` for each of `condition_names`."""
        return [self.resolve_condition(name) for name in self.condition_names]

    def shorten_for_pilot(self) -> Self:
        """These settings with the design of every condition shortened to a few minutes."""
        overrides = []
        for each in self.overrides:
            design = self._shorten_design(self.resolve_condition(each.condition).design)
            overrides.append(each.model_dump() | {"design": each.design.model_dump() | design})
        design = self.pilot.model_dump() | self._shorten_design(self.design)
        return self.changed(design=design, overrides=overrides)

    def _shorten_design(self, design: ContextDesign) -> dict[str, Any]:
        pair_count = design.structure.pair_count
        length = -(-self.pilot.pairs_per_run // pair_count) * pair_count
        # The shortest possible stream has 10 pairs.
        length *= 2 if design.contexts * design.blocks * length < MIN_PAIRS else 1
        return {
            "pairs": design.contexts * design.blocks * length,
            "pairs_per_run": length,
            "afc_trials": max(self.pilot.afc_trials, len(TRIAL_TYPES) * design.contexts),
        }

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        names, defined = self.design.conditions, [each.condition for each in self.overrides]
        for name in defined:
            if defined.count(name) > 1:
                raise ValueError(f"overrides: the condition '{name}' has two tables. Join them.")
            if name not in names:
                raise ValueError(
                    f"overrides: '{name}' is not among the conditions under [design]. Add it "
                    f"there, or correct the name. {format_suggestion(name, names)}"
                )
        for name in names:
            if name not in (*BUILT_IN_CONDITIONS, *defined):
                raise ValueError(
                    f"design.conditions: '{name}' is not built in and has no [[overrides]] table. "
                    f"{format_suggestion(name, [*BUILT_IN_CONDITIONS, *defined])}"
                )
            try:
                _check_cue(self.resolve_condition(name), name)
            except UserError as error:
                raise ValueError(str(error)) from error
        return self


@lru_cache(maxsize=64)
def _resolve_condition(settings: ContextSettings, name: str) -> ContextSettings:
    sections: dict[str, Any] = {"overrides": ()}
    for overrides in settings.overrides:
        if overrides.condition == name:
            for section_name in ("design", "timing", "cue"):
                section = getattr(settings, section_name)
                sections[section_name] = validate_settings(
                    type(section),
                    section.model_dump() | getattr(overrides, section_name).model_dump(),
                    f"overrides: [{section_name}] of the condition '{name}'",
                )
    timing = sections.get("timing", settings.timing)
    if settings.scanner.is_scanned("learning") and not timing.jitter_ms:
        sections["timing"] = timing.model_copy(update={"jitter_ms": settings.scanner.jitter_ms})
    if name == "unsignaled":
        sections["cue"] = sections.get("cue", settings.cue).model_copy(update={"type": "none"})
    design = sections.get("design", settings.design).model_copy(update={"conditions": (name,)})
    return settings.model_copy(update=sections | {"design": design})


def _check_cue(settings: ContextSettings, condition: str) -> None:
    """Raise `ValueError` if the cue of one condition cannot be shown."""
    cue, stimuli, contexts = settings.cue, settings.stimuli, settings.design.contexts
    prefix = f"cue: in the condition '{condition}',"
    if cue.type == "border":
        colours = cue.border_colours[:contexts]
        is_default = colours == DEFAULT_BORDER_COLOURS[:contexts]
        if not is_default and len(set(map(convert_colour, colours))) < contexts:
            raise ValueError(
                f"{prefix} border_colours needs {contexts} different colours, one for each "
                f"context; got {list(colours)}."
            )
        limit = int(HALF_HEIGHT - stimuli.eccentricity - stimuli.object_size / 2)
        limit = min(limit, max(OPTION_X - stimuli.object_size // 2, 1))
        if cue.border_width > limit:
            raise ValueError(
                f"{prefix} border_width = {cue.border_width} does not fit on the screen. Use "
                f"{limit} at most, or reduce eccentricity or object_size under [stimuli]."
            )
    if cue.type == "position":
        size = max(stimuli.object_size, stimuli.scramble_size)
        limit = int(HALF_WIDTH - max(stimuli.eccentricity, OPTION_X) - size / 2)
        if cue.position_offset > limit:
            raise ValueError(
                f"{prefix} position_offset = {cue.position_offset} leaves the screen. Use {limit} "
                "at most, or reduce object_size and scramble_size under [stimuli]."
            )
