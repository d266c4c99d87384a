"""Simulating a learner on a study's stored sequences, for a paradigm without a simulator."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.data.sidecars import write_json
from tempolearn.data.study import Study
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.directories import create_directory_atomically
from tempolearn.errors import UserError
from tempolearn.learners.trial_tables import (
    drop_unknown_stimuli,
    get_stream_columns,
    list_trial_keys,
)
from tempolearn.progress import track_progress
from tempolearn.synthetic.learner_responses import PlantedLearners

SIMULATION_FILE = "simulation.json"
DESIGN_COLUMNS = ("run", "trial_type")


def simulate_stored_streams(
    study: Study, participant_count: int, out: Path, learners: PlantedLearners, seed: int
) -> Study:
    """Write a study whose participants take the sequences of `study` in rotation.

    No response, time or personal detail is copied. The generating values go to `SIMULATION_FILE`.
    """
    columns, settings = get_stream_columns(study.definition), study.settings
    trials = drop_unknown_stimuli(study.table(columns.table), columns)
    names = [*list_trial_keys(trials, study.tables[columns.table]), *DESIGN_COLUMNS]
    names += filter(None, (columns.stimulus, columns.segment, columns.cue))
    sources = [
        (participant_id, rows.filter(items=list(dict.fromkeys(names))))
        for participant_id, rows in trials.groupby("participant_id")
        if rows[columns.stimulus].nunique() > 1
    ]
    if not sources:
        raise UserError(f"{study.path} has no participant whose {columns.table} can be simulated.")
    factors = study.participants().set_index("participant_id")
    factors = factors.filter(items=["condition", GROUP_COLUMN])

    def generate_participants() -> Iterator[ImportedParticipant]:
        for index in range(participant_count):
            source_id, rows = sources[index % len(sources)]
            cells = {**factors.loc[source_id].dropna(), "source": "synthetic"}
            rng = np.random.default_rng([seed, index])
            times = learners.get_learner(cells).draw_response_times(rows, settings, rng)
            responses = {columns.correct: 1} if columns.correct else {}
            table = rows.assign(**{columns.response_time: times}, **responses)
            participant_id = f"{index + 1:0{max(3, len(str(participant_count)))}}"
            yield ImportedParticipant(participant_id, {columns.table: table}, cells)

    values = {group or "all": learner.describe() for group, learner in learners.by_group.items()}
    with create_directory_atomically(out) as staging:
        tracked = track_progress(generate_participants(), "Simulating", participant_count)
        write_imported_study(staging, settings, tracked)
        write_json(staging / SIMULATION_FILE, {"learner": values, "seed": seed})
    return Study.open(out.resolve())
