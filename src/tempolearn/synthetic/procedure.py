"""Running a paradigm's response model through every session, group and covariate of a study."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.data.session_plan import list_sessions, list_table_names
from tempolearn.design.practice import (
    ATTEMPT,
    compute_attempt_accuracies,
    find_last_attempt,
    select_attempts,
)
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import TaskSpec, get_paradigm
from tempolearn.synthetic.cohort import Cohort, plan_cohort
from tempolearn.synthetic.planted_effects import PlantedEffects as PlantedEffects
from tempolearn.synthetic.planted_effects import choose_planted_effects as choose_planted_effects
from tempolearn.synthetic.simulator import ResponseModel


@dataclass(frozen=True)
class SimulatedSessions:
    """The result of `simulate_sessions`."""

    tables: dict[str, pd.DataFrame]
    """The tables of the planned tasks, ordered by participant. With several sessions, they have a
    `session` column."""
    covariates: pd.DataFrame
    """The ages, the other covariates and the questionnaire columns, indexed by participant ID."""


def plan_sessions(
    settings: StudySettings,
    slots: Iterable[int],
    id_digits: int = 3,
    table_names: Collection[str] | None = None,
) -> tuple[Cohort, ...]:
    """Return the cohort of each session, as `plan_cohort` does, with only `table_names`."""
    slots, cohorts = tuple(slots), []
    for session in range(1, len(list_sessions(settings)) + 1):
        cohort = plan_cohort(settings, slots, id_digits, session=session)
        if table_names:
            cohort = replace(cohort, tables={name: cohort.tables[name] for name in table_names})
        cohorts.append(cohort)
    return tuple(cohorts)


def simulate_sessions(
    cohorts: Sequence[Cohort],
    planted: PlantedEffects,
    rng: np.random.Generator,
    respond: ResponseModel[Any],
) -> SimulatedSessions:
    """Draw the covariates, and call `respond` for each session of each set of equal effects.

    `cohorts` is a result of `plan_sessions`. A participant's traits are the same in all sessions.
    """
    settings, participants = cohorts[0].settings, cohorts[0].participants
    paradigm, sessions = get_paradigm(settings.paradigm), list_sessions(settings)
    covariates = planted.covariates.draw(participants, rng)
    parts: dict[str, list[pd.DataFrame]] = {}
    for group, values, indices in _iterate_strata(participants, covariates, planted):
        trait_seed = int(rng.integers(2**62)) if len(cohorts) > 1 else None
        for number, (cohort, session) in enumerate(zip(cohorts, sessions, strict=True), 1):
            if not (names := list_table_names(paradigm, session.tasks)):
                continue
            stratum = _select_participants(cohort, indices, trait_seed)
            for name, table in respond(
                stratum, planted.resolve(group, number, values), rng
            ).items():
                _check_participant_ids(name, table, stratum)
                # The writer of the study reports a name that the paradigm lacks.
                if name in names or name not in paradigm.tables:
                    part = table.assign(session=number) if len(cohorts) > 1 else table
                    parts.setdefault(name, []).append(part)
    tables = {name: _join_parts(each, participants.index) for name, each in parts.items()}
    return SimulatedSessions(tables, covariates)


def prepare_stored_tables(
    cohorts: Sequence[Cohort], tables: dict[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Return simulated `tables` as real sessions would have stored them.

    A practice ends with the attempt that meets its criterion. With several sessions, each one's
    clock starts at its first onset, although the simulator timed all tasks in a row.
    """
    settings, tables = cohorts[0].settings, dict(tables)
    paradigm = get_paradigm(settings.paradigm)
    for task in paradigm.tasks if settings.practice.min_accuracy else ():
        if task.role == "practice" and task.name in tables:
            tables[task.name] = _end_practice(cohorts[0], task, tables[task.name])
    timed_names = [name for name in tables if name in paradigm.tables and "onset" in tables[name]]
    if len(cohorts) > 1 and timed_names:
        keys = ["participant_id", "session"]
        onsets = pd.concat([tables[name][[*keys, "onset"]] for name in timed_names])
        origins = onsets.groupby(keys, observed=True)["onset"].min()
        for name in timed_names:
            table, columns = tables[name], paradigm.tables[name].columns
            origin = origins.reindex(pd.MultiIndex.from_frame(table[keys])).to_numpy()
            times = [c.name for c in columns if c.is_session_time and c.name in table]
            tables[name] = table.assign(**{time: table[time] - origin for time in times})
    return tables


def _end_practice(cohort: Cohort, task: TaskSpec, trials: pd.DataFrame) -> pd.DataFrame:
    planned, parts = cohort.schedules[0].tables[task.name], []
    keys = [key for key in ("participant_id", "session") if key in trials]
    for _, rows in trials.groupby(keys, observed=True):
        records = rows.to_dict("records")
        accuracies = compute_attempt_accuracies(planned, records, task.accuracy_column)
        last_attempt = find_last_attempt(accuracies, cohort.settings.practice) or len(accuracies)
        attempts = select_attempts(planned, last_attempt)[ATTEMPT.name]
        parts.append(rows[: len(attempts)].assign(**{ATTEMPT.name: attempts}))
    return pd.concat(parts) if parts else trials


def _iterate_strata(
    participants: pd.DataFrame, covariates: pd.DataFrame, planted: PlantedEffects
) -> Iterator[tuple[str, dict[str, float], np.ndarray]]:
    """Yield the group, the covariates with a slope, and the row indices that share them."""
    names = list(dict.fromkeys(slope.covariate for slope in planted.slopes))
    if not (planted.overrides or names):
        yield "", {}, np.arange(len(participants))
        return
    keys = covariates[names].assign(**{GROUP_COLUMN: participants.get(GROUP_COLUMN, "")})
    for (*values, group), rows in keys.reset_index(drop=True).groupby([*names, GROUP_COLUMN]):
        yield group, dict(zip(names, values, strict=True)), rows.index.to_numpy()


def _select_participants(cohort: Cohort, indices: np.ndarray, trait_seed: int | None) -> Cohort:
    if len(indices) == len(cohort):
        selected = replace(cohort, trait_seed=trait_seed)
    else:
        participants, tables = cohort.participants.iloc[indices], {}
        for name, table in cohort.tables.items():
            codes = table["participant_id"].cat.codes.to_numpy()
            starts, stops = (np.searchsorted(codes, indices, side) for side in ("left", "right"))
            rows = table.take(np.concatenate(list(map(np.arange, starts, stops))))
            ids = rows["participant_id"].cat.set_categories(participants.index)
            tables[name] = rows.assign(participant_id=ids).reset_index(drop=True)
        slots = tuple(cohort.slots[index] for index in indices)
        selected = replace(
            cohort, slots=slots, participants=participants, tables=tables, trait_seed=trait_seed
        )
    if schedules := vars(cohort).get("schedules"):  # The cache of the property.
        vars(selected)["schedules"] = [schedules[index] for index in indices]
    return selected


def _check_participant_ids(name: str, table: pd.DataFrame, cohort: Cohort) -> None:
    ids = cohort.participants.index
    if (
        "participant_id" not in table
        or not pd.Index(table["participant_id"].unique()).isin(ids).all()
    ):
        raise UserError(
            f"The simulator's {name} table needs a participant_id column, with values from "
            "cohort.participants.index."
        )


def _join_parts(parts: list[pd.DataFrame], ids: pd.Index) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0]
    factorized = (pd.factorize(part["participant_id"].array) for part in parts)
    codes = np.concatenate([ids.get_indexer(np.asarray(own))[index] for index, own in factorized])
    # Converting the IDs of each part would rebuild it column by column.
    table = pd.concat([part.assign(participant_id=0) for part in parts], ignore_index=True)
    table["participant_id"] = pd.Categorical.from_codes(codes, ids)
    return table.take(np.argsort(codes, kind="stable")).reset_index(drop=True)
