"""Responses that come from a learner with known parameters."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.data.session_plan import list_sessions, list_table_names
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.lazy import resolve_lazy
from tempolearn.learners.builtin import get_learner
from tempolearn.learners.checks import check_number
from tempolearn.learners.choice_tables import split_choices
from tempolearn.learners.learner import DEFAULT_CUE_WEIGHT, fix_parameters
from tempolearn.learners.record import BASELINE, Learner
from tempolearn.learners.simulation import SimulationSettings, simulate_response_times
from tempolearn.learners.trial_tables import build_stream, get_stream_columns
from tempolearn.paradigm import get_paradigm
from tempolearn.synthetic.cohort import Cohort, plan_cohort
from tempolearn.synthetic.effects import Effects, choose_effects
from tempolearn.synthetic.planted_effects import AGE_LIMITS, PlantedEffects

GUESS_RATE = "guess_rate"
PROBED_SLOT_COUNT = 4
SETTING_NAMES = tuple(field.name for field in fields(SimulationSettings))


@dataclass(frozen=True)
class PlantedLearner:
    """A generating learner (None for the baseline), with all of its values.

    With a `guess_rate`, the learner also makes the choices of the paradigm's test.
    """

    learner: Learner | None
    parameters: Mapping[str, float]
    settings: SimulationSettings
    guess_rate: float | None

    def describe(self) -> dict[str, Any]:
        """Return the values for a session record."""
        name = self.learner.name if self.learner else BASELINE
        values = {"name": name, "parameters": dict(self.parameters), **asdict(self.settings)}
        return values | {GUESS_RATE: self.guess_rate}

    def draw_response_times(
        self, trials: pd.DataFrame, settings: StudySettings, rng: np.random.Generator
    ) -> np.ndarray:
        """Return a time in seconds for each of one participant's `trials`, of all sessions."""
        stream = build_stream(trials, get_stream_columns(get_paradigm(settings.paradigm)))
        learner = (
            fix_parameters(self.learner, stream, self.parameters) if self.learner else BASELINE
        )
        return simulate_response_times(learner, stream, rng, None, self.settings).round(4)


@dataclass(frozen=True)
class PlantedLearners:
    """The generating learner of each participant group. The key "" is for a study without any."""

    by_group: Mapping[str, PlantedLearner]

    def get_learner(self, factors: Mapping[str, Any]) -> PlantedLearner:
        """Return the learner of a participant with `factors`."""
        return self.by_group.get(factors.get(GROUP_COLUMN, ""), self.by_group[""])

    def plant_response_times(self, cohorts: Sequence[Cohort], rng: np.random.Generator) -> None:
        """Add the response times to the stream table of each session's cohort.

        A simulator that uses them keeps durations, misses and points consistent with them.
        """
        settings = cohorts[0].settings
        paradigm = get_paradigm(settings.paradigm)
        columns, plan = get_stream_columns(paradigm), list_sessions(settings)
        parts = {
            number: cohort.tables.get(columns.table, pd.DataFrame())
            for number, (cohort, session) in enumerate(zip(cohorts, plan, strict=True), 1)
            if columns.table in list_table_names(paradigm, session.tasks)
        }
        if not parts or any(columns.stimulus not in part for part in parts.values()):
            raise UserError(
                f"learner needs a session with the task {columns.table}, and a schedule that "
                f"holds its column {columns.stimulus}."
            )
        trials = pd.concat([part.assign(session=n) for n, part in parts.items()], ignore_index=True)
        times = np.empty(len(trials))
        for participant_id, rows in trials.groupby("participant_id", observed=True).indices.items():
            learner = self.get_learner(cohorts[0].participants.loc[participant_id])
            times[rows] = learner.draw_response_times(trials.iloc[rows], settings, rng)
        for number, part in parts.items():
            planted = {columns.response_time: times[trials["session"] == number]}
            cohorts[number - 1].tables[columns.table] = part.assign(**planted)

    def apply_responses(
        self, cohorts: Sequence[Cohort], tables: dict[str, pd.DataFrame], rng: np.random.Generator
    ) -> None:
        """Put the planted times into the simulator's `tables`, and draw the learners' choices."""
        settings = cohorts[0].settings
        paradigm = get_paradigm(settings.paradigm)
        columns = get_stream_columns(paradigm)
        trials, name = tables[columns.table], columns.response_time
        planted = pd.concat(
            cohort.tables[columns.table][["participant_id", name]]
            for cohort in cohorts
            if name in cohort.tables.get(columns.table, ())
        ).sort_values("participant_id", kind="stable")
        if len(planted) != len(trials):
            raise UserError(f"learner needs a simulator that keeps the rows of {columns.table}.")
        # The simulator's misses stay, and a simulator may have ignored the planted times.
        times = np.where(trials[name].isna(), np.nan, planted[name])
        tables[columns.table] = trials = trials.assign(**{name: times})
        if all(learner.guess_rate is None for learner in self.by_group.values()):
            return
        assert paradigm.choice_task
        task = resolve_lazy(paradigm.choice_task)
        assert task.store_choices
        if task.table not in tables or tables[task.table].empty:
            raise UserError(f"{GUESS_RATE} needs a session with trials of the task {task.table}.")
        streams = dict(iter(trials.groupby("participant_id", observed=True)))
        schedules = dict(zip(cohorts[0].participants.index, cohorts[0].schedules, strict=True))
        parts = []
        for participant_id, rows in tables[task.table].groupby("participant_id", observed=True):
            own, schedule = streams[participant_id], schedules[participant_id]
            if (item := self.get_learner(schedule.factors)).guess_rate is not None:
                assert item.learner
                rows = rows.reset_index(drop=True)
                sessions = split_choices(task, rows, own, columns, settings)
                stream = build_stream(own, columns, {x for s in sessions for x in s.list_stimuli()})
                learner = fix_parameters(item.learner, stream, item.parameters)
                for choices in sessions:
                    informed = choices.predict(learner, stream)[..., 0]
                    weights = (1 - item.guess_rate) * informed + item.guess_rate / informed.shape[1]
                    chosen = rng.multinomial(1, weights).argmax(axis=1)
                    options = np.array(choices.options)
                    rows.loc[choices.rows, "choice"] = options[np.arange(len(chosen)), chosen]
                rows = task.store_choices(rows, schedule, settings)
            parts.append(rows)
        tables[task.table] = pd.concat(parts, ignore_index=True)


def choose_learners(
    settings: StudySettings, learner: str | Learner, changes: Mapping[str, Any]
) -> tuple[PlantedLearners, dict[str, Any]]:
    """Return the generating learners, and the items of `changes` that are not theirs.

    A name in `changes` can be qualified by a participant group, as in `child.ms_per_bit`.

    Raises
    ------
    UserError
        If the paradigm has no stream, or a name or a value is invalid.
    """
    paradigm = get_paradigm(settings.paradigm)
    has_cue = get_stream_columns(paradigm).cue is not None
    model = None if learner == BASELINE else get_learner(learner)
    if model and model.defaults is None:
        raise UserError(f"The learner '{model.name}' is precomputed, and cannot be simulated.")
    defaults, limits = {}, {}
    if model and model.defaults is not None:
        defaults = dict(model.defaults)
        limits = {name: (values.min(), values.max()) for name, values in model.grid.items()}
        if has_cue and model.supports_cue:
            defaults["cue_weight"], limits["cue_weight"] = DEFAULT_CUE_WEIGHT, (0, 1)
        if paradigm.choice_task and resolve_lazy(paradigm.choice_task).store_choices:
            limits[GUESS_RATE] = (0, 1)
    own_names = [*SETTING_NAMES, *limits]
    effect_names = []
    if paradigm.simulator:
        effect_names = [*paradigm.load_simulator().effects_type.model_fields, *AGE_LIMITS]

    values: dict[str, dict[str, float]] = {group: {} for group in ("", *settings.sample.groups)}
    others = {}
    for key, value in changes.items():
        group, _, name = key.rpartition(".")
        if name not in own_names:
            if name not in effect_names:
                raise UserError(
                    f"'{name}' is neither an effect nor a value of the learner. "
                    f"{format_suggestion(name, [*own_names, *effect_names])}"
                )
            others[key] = value
        elif group not in values:
            raise UserError(
                f"{name} can differ only between the participant groups of the study "
                f"({', '.join(settings.sample.groups) or 'none'}); got '{key}'."
            )
        else:
            values[group][name] = _parse_number(key, value, *limits.get(name, ()))

    def build_learner(chosen: Mapping[str, float]) -> PlantedLearner:
        simulation = SimulationSettings(**{k: v for k, v in chosen.items() if k in SETTING_NAMES})
        parameters = {name: chosen.get(name, default) for name, default in defaults.items()}
        return PlantedLearner(model, parameters, simulation, chosen.get(GUESS_RATE))

    by_group = {group: build_learner(values[""] | own) for group, own in values.items()}
    return PlantedLearners(by_group), others


def check_unused_effects(
    settings: StudySettings, planted: PlantedEffects, effect: str | Effects, changes: Iterable[str]
) -> None:
    """Raise `UserError` if one of `changes` acts on the times that a learner replaces.

    A simulator does not declare what its effects act on, so it is run with and without each change.
    """
    unchanged = choose_effects(settings.paradigm, effect)
    names = {key.rpartition(".")[2] for key in changes} & type(unchanged).model_fields.keys()
    if not names:
        return
    paradigm = get_paradigm(settings.paradigm)
    columns, respond = get_stream_columns(paradigm), paradigm.load_simulator().simulate_session
    cohort = plan_cohort(settings, range(1, PROBED_SLOT_COUNT + 1))

    def draw_times(values: Mapping[str, Any]) -> np.ndarray:
        tables = respond(cohort, unchanged.model_copy(update=values), np.random.default_rng(0))
        return tables[columns.table][columns.response_time].to_numpy(float)

    reference = draw_times({})
    for name in sorted(names):
        values = {getattr(variant, name) for variant in planted.list_variants()}
        if any((np.abs(draw_times({name: value}) - reference) > 0).any() for value in values):
            raise UserError(
                f"The effect {name} changes response times, which here come from the learner. "
                f"Set one of {', '.join(SETTING_NAMES)} instead."
            )


def _parse_number(name: str, value: Any, *limits: float) -> float:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    check_number(name, value, *limits)
    return float(value)
