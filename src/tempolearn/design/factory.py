"""Creating the settings and schedules of a paradigm that is given by name."""

from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any

from tempolearn.arguments import check_argument_types
from tempolearn.design.schedule import Factors, Schedule, get_planned_slot
from tempolearn.design.session_schedules import derive_session_schedule
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.design.toml_files import read_toml, validate_settings
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm, list_paradigm_names


@check_argument_types
def parse_settings(values: Mapping[str, Any], source: object) -> StudySettings:
    """Validate a study's settings.

    Parameters
    ----------
    values
        Plain values by section, as in `study.toml`, including `paradigm` and `seed`.
    source
        The origin of the values, which error messages name.

    Returns
    -------
    StudySettings

    Raises
    ------
    UserError
        If the paradigm is unknown, or a setting is unknown, missing or invalid.
    """
    if not (name := str(values.get("paradigm", "")).strip().lower()):
        choices = ", ".join(list_paradigm_names())
        raise UserError(f"{source}: 'paradigm' is missing. The choices are: {choices}.")
    try:
        paradigm = get_paradigm(name)
    except UserError as error:
        raise UserError(f"{source}: {error}") from error
    return validate_settings(paradigm.settings_type, {**values, "paradigm": name}, source)


@check_argument_types
def load_settings(path: Path | str) -> StudySettings:
    """Read and validate a settings file.

    Parameters
    ----------
    path
        The path of a `study.toml`.

    Returns
    -------
    StudySettings

    Raises
    ------
    UserError
        If the file cannot be read or a setting is invalid.
    """
    return parse_settings(read_toml(Path(path)), path)


def default_settings(paradigm: str, seed: int) -> StudySettings:
    """Return a paradigm's default settings.

    Parameters
    ----------
    paradigm
        The name of a built-in or installed paradigm.
    seed
        With a slot, fixes a schedule.

    Returns
    -------
    StudySettings
        An instance of the paradigm's `settings_type`. Its `changed` method gives variations.

    Raises
    ------
    UserError
        If the paradigm is unknown or the seed is negative.
    """
    return parse_settings({"paradigm": paradigm, "seed": seed}, "settings")


@lru_cache(maxsize=16)
def list_factor_combinations(settings: StudySettings) -> tuple[Factors, ...]:
    """Return one cycle of the between-participant factors. Callers must not modify them.

    Groups change fastest, so each group's slots follow the paradigm's own balanced order.
    """
    combinations = get_paradigm(settings.paradigm).list_factor_combinations(settings)
    groups: list[Factors] = [{GROUP_COLUMN: group} for group in settings.sample.groups] or [{}]
    return tuple(factors | group for factors in combinations for group in groups)


def get_factors(settings: StudySettings, slot: int) -> Factors:
    """Return a slot's between-participant factors.

    Parameters
    ----------
    settings
        A study's settings.
    slot
        The slot, counted from 1.

    Returns
    -------
    dict
        The level of each factor. `condition` names the cell. In a study with groups,
        `participant_group` is the group for which the slot is reserved.

    Raises
    ------
    UserError
        If `settings` or `slot` is invalid.
    """
    if not isinstance(settings, StudySettings):
        raise UserError(f"settings must be a study's settings; got {type(settings).__name__}.")
    if not isinstance(slot, Integral) or slot < 1:
        raise UserError(f"slot must be an integer of at least 1; got {slot!r}.")
    combinations = list_factor_combinations(settings)
    return dict(combinations[(get_planned_slot(slot) - 1) % len(combinations)])


def make_schedule(
    settings: StudySettings, slot: int, *, session: int = 1, audit: bool = True
) -> Schedule:
    """Return everything that the participant in a slot will be shown.

    Parameters
    ----------
    settings
        A study's settings, such as `default_settings(...)` or `Study.settings`.
    slot
        The slot, counted from 1.
    session
        Counted from 1. A task that an earlier session had gets new trials.
    audit
        Check the schedule against every rule of the design.

    Returns
    -------
    Schedule

    Raises
    ------
    UserError
        If `settings`, `slot` or `session` is invalid.
    """
    factors, paradigm = get_factors(settings, slot), get_paradigm(settings.paradigm)
    schedule = Schedule(int(slot), factors, paradigm.build_schedule_tables(settings, slot, factors))
    if audit and paradigm.audit_schedule:
        paradigm.audit_schedule(schedule, settings)
    return derive_session_schedule(settings, schedule, session, audit=audit)
