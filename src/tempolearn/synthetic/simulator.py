"""What a paradigm supplies so that `simulate` and `power` can generate its data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from tempolearn.design.study_settings import StudySettings
from tempolearn.design.toml_files import SettingsSection, validate_settings
from tempolearn.errors import UserError
from tempolearn.synthetic.cohort import Cohort, plan_cohort

EffectsT = TypeVar("EffectsT", bound=SettingsSection)
ResponseModel = Callable[[Cohort, EffectsT, np.random.Generator], dict[str, pd.DataFrame]]


@dataclass(frozen=True)
class Simulator(Generic[EffectsT]):
    """A model of how synthetic participants respond.

    Attributes
    ----------
    effects_type
        A subclass of `Effects`. Its defaults are those of `--effect paper`.
    null_effects
        The values that replace those defaults under `--effect none`.
    simulate_session
        Given a `Cohort`, the effects and a generator, returns every table of the cohort's sessions
        by name, each with a `participant_id` column. It must not modify the cohort.
    simulate_scored_trials
        Optionally, a faster version that returns only what the analyzer scores, for `power`.
    power_table_names
        The cohort's tables that `power` needs and sends to its workers. By default, all.
    exclusion_effects
        The effects that make participants fail the inclusion rules. `power` counts usable
        participants, so it requires these to be 0.

    Raises
    ------
    UserError
        If `effects_type` is not a subclass of `Effects`, or another attribute names an unknown
        effect or an invalid value.
    """

    effects_type: type[EffectsT]
    null_effects: Mapping[str, float]
    simulate_session: ResponseModel[EffectsT]
    simulate_scored_trials: ResponseModel[EffectsT] | None = None
    power_table_names: tuple[str, ...] | None = None
    exclusion_effects: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        effects_type = self.effects_type
        if not (isinstance(effects_type, type) and issubclass(effects_type, SettingsSection)):
            raise UserError(f"effects_type must be a subclass of Effects; got {effects_type!r}.")
        validate_settings(effects_type, self.null_effects, "null_effects")
        zeros = dict.fromkeys(self.exclusion_effects, 0)
        validate_settings(effects_type, zeros, "exclusion_effects")

    def check_power_effects(self, effects: EffectsT) -> None:
        """Check that `effects` are valid for a power analysis.

        Parameters
        ----------
        effects
            The simulated effects.

        Raises
        ------
        UserError
            If one of `exclusion_effects` is not 0.
        """
        for name in self.exclusion_effects:
            if getattr(effects, name):
                raise UserError(
                    f"Power counts usable participants, so leave the effect '{name}' at 0."
                )

    def plan_power_cohort(self, settings: StudySettings, participant_count: int) -> Cohort:
        """Plan the cohort of a power analysis.

        Parameters
        ----------
        settings
            The study's settings.
        participant_count
            The number of slots, starting from slot 1.

        Returns
        -------
        Cohort
            It has only the tables in `power_table_names`, or all tables if that is empty.
        """
        cohort = plan_cohort(settings, range(1, participant_count + 1))
        names = self.power_table_names or cohort.tables
        return replace(cohort, tables={name: cohort.tables[name] for name in names})

    def simulate_for_power(
        self, cohort: Cohort, effects: EffectsT, rng: np.random.Generator
    ) -> dict[str, pd.DataFrame]:
        """Simulate a cohort with `simulate_scored_trials`, or else with `simulate_session`.

        Parameters
        ----------
        cohort
            The result of `plan_power_cohort`.
        effects
            The simulated effects.
        rng
            The random generator.

        Returns
        -------
        dict
            By table name, a data frame with at least the columns that the analyzer scores.
        """
        return (self.simulate_scored_trials or self.simulate_session)(cohort, effects, rng)
