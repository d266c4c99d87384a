"""From a sample to each participant's stream, choices and networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tempolearn.analysis.networks import Networks
from tempolearn.analysis.sample import Sample
from tempolearn.errors import UserError, format_suggestion
from tempolearn.learners.choice_tables import SessionChoices, split_choices
from tempolearn.learners.choice_task import ChoiceTask
from tempolearn.learners.custom import create_precomputed_learner
from tempolearn.learners.record import Learner
from tempolearn.learners.regression import Doubles
from tempolearn.learners.stream import Stream
from tempolearn.learners.trial_tables import build_stream, drop_unknown_stimuli
from tempolearn.paradigm import StreamColumns

MAX_CUES = 32


@dataclass(frozen=True, eq=False)
class ParticipantInput:
    """What is fitted for one participant.

    `network_choices` has, for each item of `choices`, the networks' probabilities by set name.
    """

    stream: Stream
    choices: Sequence[SessionChoices]
    networks: Sequence[Learner]
    network_choices: Sequence[dict[str, Doubles]]


def check_cue(sample: Sample, columns: StreamColumns, task: ChoiceTask | None) -> None:
    """Raise `UserError` unless `columns.cue` can be shown to learners before each trial."""
    trials = sample.all_tables[columns.table]
    outcomes = (columns.stimulus, columns.response_time, columns.correct, columns.response)
    names = [name for name in trials if name not in (*outcomes, "participant_id")]
    if task:
        names = [name for name in names if name in sample.all_tables[task.table]]
    if columns.cue not in names:
        raise UserError(
            f"cue must be a column that describes both the stream and any test before a trial; "
            f"got '{columns.cue}'. {format_suggestion(str(columns.cue), names)}"
        )
    if (count := trials[columns.cue].nunique()) > MAX_CUES:
        raise UserError(f"cue can have {MAX_CUES} values; '{columns.cue}' has {count:,}.")


def build_inputs(
    sample: Sample,
    trials: pd.DataFrame,
    columns: StreamColumns,
    task: ChoiceTask | None,
    network_sets: Sequence[Networks],
) -> dict[str, ParticipantInput]:
    """Return the input of each included participant who has at least two stimuli in `trials`."""
    trials = drop_unknown_stimuli(trials, columns)
    choice_table = sample.all_tables[task.table] if task else trials.iloc[:0]
    trial_indices, choice_indices = (
        table.groupby("participant_id", observed=True).indices for table in (trials, choice_table)
    )
    bits = {
        networks.name: networks.read_surprisal(trials).astype(np.float32) / np.log(2)
        for networks in network_sets
    }
    accuracies = {
        networks.name: _read_target_probabilities(networks, task.table, choice_table)
        for networks in network_sets
        if task
    }
    inputs = {}
    for participant_id in sample.included.index:
        own = trials.iloc[indices := trial_indices.get(participant_id, [])]
        if own[columns.stimulus].nunique() < 2:
            continue
        rows = choice_table.iloc[choice_indices.get(participant_id, [])]
        choices = split_choices(task, rows, own, columns, sample.study.settings) if task else []
        try:
            stream = _build_stream(own, columns, choices)
        except UserError as error:
            raise UserError(f"Participant {participant_id}: {error}") from None
        learners = [
            # A trial without a prediction starts a sequence, for which the baseline has a term.
            create_precomputed_learner(name, np.nan_to_num(column, nan=np.nanmean(column)))
            for name, values in bits.items()
            if not np.isnan(column := values[indices, None]).all()
        ]
        network_choices = [
            {
                learner.name: probabilities
                for learner in learners
                if (probabilities := _expand_probabilities(accuracies[learner.name], session)).size
            }
            for session in choices
        ]
        inputs[participant_id] = ParticipantInput(stream, choices, learners, network_choices)
    return inputs


def _build_stream(
    trials: pd.DataFrame, columns: StreamColumns, choices: Sequence[SessionChoices]
) -> Stream:
    """Return the stream, with a baseline term for the trials that a probe has just asked for."""
    is_probed = np.zeros(len(trials))
    for session in choices:
        if session.trial_indices is not None:
            is_probed[session.trial_indices] = 1
    stimuli = {label for session in choices for label in session.list_stimuli()}
    stream = build_stream(
        trials, columns, stimuli, {"probed": is_probed} if is_probed.any() else {}
    )
    test_cues = dict.fromkeys(cue for session in choices for cue in session.cues or ())
    unseen_cues = [cue for cue in test_cues if cue not in stream.cue_labels]
    return replace(stream, cue_labels=(*stream.cue_labels, *unseen_cues))


def _read_target_probabilities(networks: Networks, name: str, choices: pd.DataFrame) -> pd.Series:
    """Return the networks' probability of the correct option for each row of `choices`."""
    keys = [*choices.columns.intersection(["participant_id", "session"])]
    keys += [key for key in networks.study.tables[name].key if key != "draw"]
    table = networks.read_table(name).reindex(columns=[*keys, "choice_probability"])
    matched = choices[keys].merge(table.drop_duplicates(keys), "left", keys)
    return matched["choice_probability"].set_axis(choices.index)


def _expand_probabilities(of_target: pd.Series, choices: SessionChoices) -> Doubles:
    """Return trials × 2 × 1, or an empty array if `of_target` does not determine all options."""
    values = of_target[choices.rows].to_numpy(float)
    if len(choices.options[0]) != 2 or np.isnan(values).any():
        return np.empty(0)
    is_target = choices.targets[:, None] == np.arange(2)
    return np.where(is_target, values[:, None], 1 - values[:, None])[..., None]
