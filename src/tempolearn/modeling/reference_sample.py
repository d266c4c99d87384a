"""Reading the study given as `--people`, to which a reproduction's networks are fitted."""

from pathlib import Path

import pandas as pd

from tempolearn.analysis.sessions import select_first_sessions
from tempolearn.data.inclusion import verdicts
from tempolearn.data.integrity import find_damage
from tempolearn.data.provenance import compute_fingerprints
from tempolearn.data.study import Study
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.errors import UserError
from tempolearn.modeling.checkpoints import RunInputs

SOURCE_LABELS = {"human": "people", "synthetic": "simulated participants", "model": "networks"}


def read_reference_trials(
    reference_study: Study | Path | str, paradigm: str, table_name: str
) -> tuple[Study, pd.DataFrame, RunInputs]:
    """Return `reference_study`, its usable participants' table, and their fingerprints.

    The table has only the first session that includes its task.
    """
    study = Study.open(reference_study)
    if study.paradigm != paradigm:
        raise UserError(f"--people needs a {paradigm} study, and {study.path} is {study.paradigm}.")
    check_participant_edits(study.root, paradigm)
    damage = find_damage(study, tables_only=True)
    inclusion = verdicts(study, damage=damage)
    usable_ids = inclusion.loc[inclusion["usable"], "participant_id"]
    trials = study.table(table_name, damage.filter_ids(table_name, usable_ids))
    trials = select_first_sessions(study.settings, {table_name: trials})[table_name]
    if trials.empty:
        raise UserError(f"{study.path} has no usable participant. `tempolearn status` says why.")
    participant_ids = trials["participant_id"].unique()
    fingerprints = compute_fingerprints(study, {table_name: trials}, participant_ids)
    return study, trials, RunInputs.from_study(study, fingerprints)


def format_sample_label(study: Study, participant_count: int) -> str:
    """Return a label such as `4 simulated participants`."""
    return f"{participant_count} {SOURCE_LABELS[study.source]}"
