"""Effects that differ by group or session, or that depend on a covariate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from tempolearn.design.study_settings import StudySettings
from tempolearn.design.toml_files import SettingsSection, validate_settings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.synthetic.covariates import AgeRange, CovariateModel, get_default_ages
from tempolearn.synthetic.effects import Effects, choose_effects, describe_effects

AGE_LIMITS = ("min_age", "max_age")


class _AgeLimits(SettingsSection):
    min_age: int = Field(ge=0, le=120)
    max_age: int = Field(ge=0, le=120)


class _Slope(SettingsSection):
    slope: float


@dataclass(frozen=True)
class EffectOverride:
    """The value of the effect `name` where all `qualifiers` apply: a group, a session, or both."""

    qualifiers: tuple[str, ...]
    name: str
    value: float


@dataclass(frozen=True)
class EffectSlope:
    """The change in the effect `name` per unit of `covariate`, about its population `mean`."""

    covariate: str
    name: str
    value: float
    mean: float


@dataclass(frozen=True)
class PlantedEffects:
    """The effects of every synthetic participant in every session."""

    base: Effects
    covariates: CovariateModel
    overrides: tuple[EffectOverride, ...] = ()
    slopes: tuple[EffectSlope, ...] = ()

    def resolve(self, group: str, session: int, covariates: Mapping[str, float]) -> Effects:
        """Return one participant's effects. Raise `UserError` if a slope puts one out of range."""
        if not (self.overrides or self.slopes):
            return self.base
        values = self.base.model_dump()
        for override in self.overrides:
            if {group, f"session{session}"}.issuperset(override.qualifiers):
                values[override.name] = override.value
        for slope in self.slopes:
            values[slope.name] += slope.value * (covariates[slope.covariate] - slope.mean)
        where = ", ".join(f"{name} {value:g}" for name, value in covariates.items())
        return validate_settings(type(self.base), values, f"effects at {where}")

    def list_variants(self) -> list[Effects]:
        """Return `base`, and a copy of it with each override or with one unit of each slope."""
        changes = [{each.name: each.value} for each in self.overrides]
        changes += [{s.name: getattr(self.base, s.name) + s.value} for s in self.slopes]
        return [self.base, *(self.base.model_copy(update=change) for change in changes)]

    def describe(self) -> list[tuple[str, float, str]]:
        """Return the name, value and meaning of each effect, with the qualified ones last."""
        rows = describe_effects(self.base)
        for each in self.overrides:
            meaning = f"Replaces {each.name} for {' in '.join(each.qualifiers)}."
            rows.append((".".join([*each.qualifiers, each.name]), each.value, meaning))
        for slope in self.slopes:
            meaning = f"The change in {slope.name} per unit of {slope.covariate}."
            rows.append((f"{slope.covariate}.{slope.name}", slope.value, meaning))
        for group, ages in self.covariates.ages.items():
            for name, age, word in zip(AGE_LIMITS, ages, ("lowest", "highest"), strict=True):
                rows.append((f"{group}.{name}".lstrip("."), age, f"The {word} age, in years."))
        return rows


def choose_planted_effects(
    settings: StudySettings,
    effect: str | Effects = "paper",
    changes: Mapping[str, Any] | None = None,
) -> PlantedEffects:
    """Return validated effects for a study.

    Parameters
    ----------
    settings
        The study's settings.
    effect
        As for `choose_effects`.
    changes
        Values by name. `NAME` applies to everyone. `GROUP.NAME`, `session2.NAME` and
        `GROUP.session2.NAME` replace it there. `COVARIATE.NAME` is a slope. `min_age` and
        `max_age`, alone or after a group, give the range of ages.

    Raises
    ------
    UserError
        If the paradigm has no simulator, or a name is unknown or a value out of range.
    """
    changes = dict(changes or {})
    ages = _pop_age_ranges(settings, changes)
    plain = {name: value for name, value in changes.items() if "." not in name}
    base = choose_effects(settings.paradigm, effect, plain)
    covariates = CovariateModel.create(settings, ages)
    means, overrides, slopes = covariates.get_means(), [], []
    sessions = [f"session{n}" for n in range(1, len(settings.sessions) + 1)]
    # The more qualifiers an override has, the later it applies.
    for key in sorted(changes.keys() - plain.keys(), key=lambda key: (key.count("."), key)):
        *qualifiers, name = key.split(".")
        if name not in (names := type(base).model_fields):
            raise UserError(f"{key}: '{name}' is not an effect. {format_suggestion(name, names)}")
        if len(qualifiers) == 1 and qualifiers[0] in means.keys() - settings.sample.groups:
            value = validate_settings(_Slope, {"slope": changes[key]}, key).slope
            slopes.append(EffectSlope(qualifiers[0], name, value, means[qualifiers[0]]))
            continue
        _check_qualifiers(key, qualifiers, settings.sample.groups, sessions, list(means))
        changed = validate_settings(type(base), base.model_dump() | {name: changes[key]}, key)
        overrides.append(EffectOverride(tuple(qualifiers), name, getattr(changed, name)))
    _check_overlaps(overrides, sessions)
    return PlantedEffects(base, covariates, tuple(overrides), tuple(slopes))


def _check_qualifiers(
    key: str, qualifiers: list[str], groups: tuple[str, ...], sessions: list[str], others: list[str]
) -> None:
    for qualifier in qualifiers:
        if qualifier not in (known := [*groups, *sessions, *others]):
            raise UserError(
                f"{key}: '{qualifier}' is not a group, a session or a numeric covariate of this "
                f"study. {format_suggestion(qualifier, known) if known else 'It has none.'}"
            )
    if qualifiers[1:] and not (
        qualifiers[0] in groups and qualifiers[1:] in ([s] for s in sessions)
    ):
        raise UserError(f"{key}: two qualifiers must be a group and then a session.")


def _check_overlaps(overrides: list[EffectOverride], sessions: list[str]) -> None:
    """Raise `UserError` if a group's value and a session's value both apply to a participant."""
    keys = {(*each.qualifiers, each.name) for each in overrides}
    for group, name in sorted(key for key in keys if len(key) == 2 and key[0] not in sessions):
        for session in sessions:
            if (session, name) in keys and (group, session, name) not in keys:
                raise UserError(
                    f"{group}.{name} and {session}.{name} overlap. "
                    f"Also set {group}.{session}.{name}."
                )


def _pop_age_ranges(settings: StudySettings, changes: dict[str, Any]) -> dict[str, AgeRange]:
    """Remove the age limits from `changes`. Return no range if nothing in the study uses ages."""
    uses_ages = settings.sample.groups or "age" in settings.analysis.covariates
    if not (uses_ages or any(key in AGE_LIMITS or key.startswith("age.") for key in changes)):
        return {}
    shared, ages = {name: changes.pop(name) for name in AGE_LIMITS if name in changes}, {}
    for group in settings.sample.groups or ("",):
        values = dict(zip(AGE_LIMITS, get_default_ages(group), strict=True)) | shared
        values |= {name: changes.pop(f"{group}.{name}", values[name]) for name in AGE_LIMITS}
        limits = validate_settings(
            _AgeLimits, values, label := f"The ages of {group or 'everyone'}"
        )
        if limits.min_age > limits.max_age:
            raise UserError(f"{label}: min_age {limits.min_age} exceeds max_age {limits.max_age}.")
        ages[group] = (limits.min_age, limits.max_age)
    return ages
