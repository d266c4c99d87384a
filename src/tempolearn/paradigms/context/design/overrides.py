"""The `[[overrides]]` tables, by which conditions differ in their settings."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, create_model, model_serializer

from tempolearn.design.toml_files import SettingsSection
from tempolearn.paradigms.context.design.cue_settings import ContextCue
from tempolearn.paradigms.context.design.design_settings import ConditionName, ContextDesign
from tempolearn.paradigms.context.design.timing_settings import ContextTiming


class PartialSection(SettingsSection):
    """A section whose unset settings are None, and are left out of `model_dump`."""

    @model_serializer
    def _dump_set_values(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}


def _create_partial_type(section_type: type[SettingsSection], *excluded: str) -> type:
    fields: dict[str, Any] = {
        name: (Annotated[field.annotation, None, *field.metadata], None)
        for name, field in section_type.model_fields.items()
        if name not in excluded
    }
    return create_model(
        f"Partial{section_type.__name__}", __base__=PartialSection, __module__=__name__, **fields
    )


if TYPE_CHECKING:
    PartialContextDesign = PartialSection
    PartialContextTiming = PartialSection
    PartialContextCue = PartialSection
else:
    # The analyses compare conditions block by block.
    PartialContextDesign = _create_partial_type(ContextDesign, "conditions", "blocks")
    PartialContextTiming = _create_partial_type(ContextTiming)
    PartialContextCue = _create_partial_type(ContextCue)


class ConditionOverrides(SettingsSection):
    """The settings in which one condition differs from the sections of the same names."""

    condition: ConditionName
    """One of the conditions under [design]."""
    design: PartialContextDesign = Field(default_factory=PartialContextDesign)
    timing: PartialContextTiming = Field(default_factory=PartialContextTiming)
    cue: PartialContextCue = Field(default_factory=PartialContextCue)
