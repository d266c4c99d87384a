"""Simulating a cohort, and writing it as a study directory."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tempolearn.arguments import check_argument_types
from tempolearn.data.questionnaires import list_answer_columns
from tempolearn.data.simulated import SimulatedSubject, SubjectBatch, write_subject_batches
from tempolearn.data.study import Study
from tempolearn.design.study_settings import MAX_PARTICIPANTS, StudySettings
from tempolearn.errors import UserError
from tempolearn.learners.record import Learner
from tempolearn.paradigm import get_paradigm
from tempolearn.progress import track_progress
from tempolearn.synthetic.covariates import build_answer_tables
from tempolearn.synthetic.effects import Effects
from tempolearn.synthetic.planted_effects import PlantedEffects, choose_planted_effects
from tempolearn.synthetic.procedure import plan_sessions, prepare_stored_tables, simulate_sessions

if TYPE_CHECKING:
    from tempolearn.synthetic.learner_responses import PlantedLearners

BATCH_SIZE = 64


@check_argument_types
def simulate(
    study: Study | Path | str,
    n: int,
    out: Path | str,
    effect: str | Effects = "paper",
    seed: int | None = None,
    changes: Mapping[str, Any] | None = None,
    learner: str | Learner | None = None,
) -> Study:
    """Write a new study in which synthetic participants answer a study's first `n` schedules.

    Parameters
    ----------
    study
        The study whose settings are used, or its directory. It is not changed.
    n
        The number of participants, from 1 to 10,000.
    out
        A directory that is new or empty.
    effect
        `paper` for the simulator's defaults, `none` for participants who learn nothing, or an
        instance of the paradigm's effects class.
    seed
        The seed of the responses. By default it is the study's, which also fixes the schedules.
    changes
        Values that replace single effects, by name. `GROUP.NAME` and `session2.NAME` apply to one
        group or session, and `COVARIATE.NAME` is a slope. `GROUP.min_age` and `GROUP.max_age` give
        a group's ages. With `learner`, also its parameters, the fields of `SimulationSettings` such
        as `ms_per_bit`, and `guess_rate`, with which it makes the choices too.
    learner
        A learner, the name of a built-in one, or `baseline`, whose surprisal gives the response
        times. A paradigm without a simulator then uses the sequences stored in `study`.

    Returns
    -------
    Study
        The new study, whose `source` is `synthetic`.

    Raises
    ------
    UserError
        If the paradigm has no simulator, `out` is in use, or an argument is out of range.
    """
    study = Study.open(study)
    settings = study.current_settings
    if not 1 <= n <= MAX_PARTICIPANTS:
        raise UserError(f"n must be 1 to {MAX_PARTICIPANTS:,} participants; got {n:,}.")
    seed, learners = resolve_seed(seed, settings), None
    if learner is None:
        planted = choose_planted_effects(settings, effect, changes)
    else:
        # Learners need the analysis extra, and the rest of this module does not.
        from tempolearn.synthetic.learner_responses import check_unused_effects, choose_learners
        from tempolearn.synthetic.stream_simulation import simulate_stored_streams

        learners, changes = choose_learners(settings, learner, changes or {})
        if study.definition.simulator is None:
            return simulate_stored_streams(study, n, Path(out), learners, seed)
        planted = choose_planted_effects(settings, effect, changes)
        check_unused_effects(settings, planted, effect, changes)
    batches = _generate_batches(settings, n, planted, learners, seed)
    return write_subject_batches(Path(out), settings, "synthetic", batches, study.stimuli_directory)


def resolve_seed(seed: int | None, settings: StudySettings) -> int:
    """Return `seed`, or the study's seed if it is None."""
    if seed is not None and seed < 0:
        raise UserError(f"seed cannot be negative; got {seed}.")
    return settings.seed if seed is None else int(seed)


def _generate_batches(
    settings: StudySettings,
    participant_count: int,
    planted: PlantedEffects,
    learners: "PlantedLearners | None",
    seed: int,
) -> Iterator[SubjectBatch]:
    respond = get_paradigm(settings.paradigm).load_simulator().simulate_session
    metadata = {"effects": {name: value for name, value, _ in planted.describe()}, "seed": seed}
    answer_names = [column.name for column in list_answer_columns(settings)]
    for start in track_progress(range(0, participant_count, BATCH_SIZE), "Simulating"):
        slots = range(start + 1, min(start + BATCH_SIZE, participant_count) + 1)
        cohorts = plan_sessions(settings, slots, id_digits=max(3, len(str(participant_count))))
        rng = np.random.default_rng([seed, start])
        if learners:
            learners.plant_response_times(cohorts, rng)
        result = simulate_sessions(cohorts, planted, rng, respond)
        if learners:
            learners.apply_responses(cohorts, result.tables, rng)
        tables = prepare_stored_tables(cohorts, result.tables)
        tables |= build_answer_tables(settings, result.covariates)
        ids, details = cohorts[0].participants.index, result.covariates.drop(columns=answer_names)
        subjects = []
        for participant_id, schedule in zip(ids, cohorts[0].schedules, strict=True):
            cells = {str(name): values[participant_id] for name, values in details.items()}
            own = {"learner": learners.get_learner(schedule.factors).describe()} if learners else {}
            subjects.append(SimulatedSubject(participant_id, schedule, {}, metadata | own, cells))
        yield SubjectBatch(subjects, tables)
