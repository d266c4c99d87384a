"""Choosing and describing the effects that synthetic participants have."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from tempolearn.arguments import check_argument_types
from tempolearn.design.toml_files import SettingsSection, validate_settings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import get_paradigm

Proportion = Annotated[float, Field(ge=0, le=1)]
Sensitivity = Annotated[float, Field(ge=-1, le=1)]
LogOddsSD = Annotated[float, Field(ge=0, le=5)]
Milliseconds = Annotated[float, Field(ge=-300, le=300)]
Slope = Annotated[float, Field(ge=-20, le=20)]

Effects = SettingsSection
"""The base class of a paradigm's effects. Each field's docstring is shown in the power report."""


@check_argument_types
def choose_effects(
    paradigm: str, effect: str | Effects = "paper", changes: Mapping[str, Any] | None = None
) -> Effects:
    """Return validated effects for a paradigm's simulator.

    Parameters
    ----------
    paradigm
        The name of the paradigm.
    effect
        `paper` for the simulator's defaults, `none` for participants who learn nothing, or an
        instance of the simulator's `effects_type`.
    changes
        Values that replace single effects, by name.

    Returns
    -------
    Effects
        An instance of the simulator's `effects_type`.

    Raises
    ------
    UserError
        If the paradigm has no simulator, or an effect is unknown or out of range.
    """
    simulator = get_paradigm(paradigm).load_simulator()
    effects_type = simulator.effects_type
    if not isinstance(effect, str):
        if not isinstance(effect, effects_type):
            raise UserError(
                f"effect must be a {effects_type.__name__} in a {paradigm} study; "
                f"got {type(effect).__name__}."
            )
        values = effect.model_dump()
    elif (name := effect.strip().lower()) == "none":
        values = dict(simulator.null_effects)
    elif name == "paper":
        values = {}
    else:
        raise UserError(
            f"'{effect}' is not an effect. {format_suggestion(effect, ['paper', 'none'])}"
        )
    return validate_settings(effects_type, values | dict(changes or {}), "effects")


def describe_effects(effects: Effects) -> list[tuple[str, float, str]]:
    """Return each effect's name, value and description."""
    fields = type(effects).model_fields
    return [(name, value, fields[name].description or "") for name, value in effects]
