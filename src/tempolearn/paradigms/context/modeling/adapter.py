"""The `NetworkAdapter` of the context paradigm."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from torch import nn

from tempolearn.analysis.scoring import select_unspoiled
from tempolearn.data.candidate_networks import CANDIDATE_DIRECTORY
from tempolearn.design.schedule import Columns, Schedule
from tempolearn.errors import UserError
from tempolearn.modeling.adapter import (
    HIDDEN_STATE,
    NetworkAdapter,
    RngFactory,
    Tables,
    select_rows,
)
from tempolearn.modeling.networks import NetworkFactory
from tempolearn.paradigms.context.design.network_settings import ContextNetwork
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.modeling.curriculum import Curriculum
from tempolearn.paradigms.context.modeling.learner import (
    INIT_BOUNDS,
    ContextLearner,
    choose_targets,
)
from tempolearn.paradigms.context.modeling.likelihood import (
    compute_choice_likelihood,
    create_candidates,
    estimate_correct_probability,
    train_by_bound,
)
from tempolearn.paradigms.context.modeling.observers import OBSERVERS, compute_observer_accuracy
from tempolearn.paradigms.context.modeling.simulations import SCORES, compute_accuracy

TABLE_NAMES = ("learning", "afc")
QUESTION_COLUMNS = ("lead_in", "cue", "target", "lure")


def _get_layer_sizes(settings: ContextSettings) -> tuple[int, int]:
    return settings.object_count, settings.object_count


def _select_trials(schedule: Schedule, stored: Mapping[str, pd.DataFrame]) -> Tables:
    """Return the objects that the participant saw, and the 2AFC trials that they answered."""
    learning = select_rows(stored["learning"], ["trial"], required=["object"])
    if len(learning) < 2:
        participant_id = stored["learning"]["participant_id"].iloc[0]
        raise UserError(f"The learning table of {participant_id} has n/a in the column 'object'.")
    afc = select_rows(stored["afc"], ["trial"], required=[*QUESTION_COLUMNS, "correct"])
    columns = {
        "learning": {
            "row": learning["row"].to_numpy(),
            "stage": learning["stage"].to_numpy(),
            "object": learning["object"].to_numpy(int),
            "block": pd.factorize(learning["block"], use_na_sentinel=False)[0] + 1,
            "context": pd.factorize(learning["context"])[0],
        },
        "afc": {name: afc[name].to_numpy(int) for name in ("row", "stage", *QUESTION_COLUMNS[1:])}
        | {name: afc[name].to_numpy(str) for name in ("lead_in", "context", "trial_type")}
        | {"correct": afc["correct"].to_numpy(bool), "unspoiled": select_unspoiled(afc)},
    }
    shown = [columns["learning"]["object"], *(columns["afc"][n] for n in QUESTION_COLUMNS[1:])]
    objects = schedule.tables.get("objects") or {
        "object": np.arange(np.concatenate(shown).max()) + 1
    }
    return columns | {"objects": {"object": objects["object"]}}


def _train_network(
    settings: ContextNetwork,
    session: Tables,
    create_rng: RngFactory,
    factory: NetworkFactory | None,
) -> tuple[nn.Module, Tables]:
    """Return the trained network, its columns of each task, and the fits to the choices."""
    learning, afc = session["learning"], session["afc"]
    curriculum = Curriculum.from_trials(learning, afc, len(session["objects"]["object"]))
    learner = ContextLearner(settings, curriculum.object_count, create_rng("weights"), factory)
    record = curriculum.run(learner)
    outputs, states = curriculum.align_activity(record)
    predicted = np.where(np.isnan(record.surprisal), np.nan, np.roll(outputs.argmax(axis=1), 1) + 1)
    tables = {
        "learning": {"row": learning["row"], "surprisal": record.surprisal}
        | {"predicted": predicted, HIDDEN_STATE: states}
    }
    has_choices = len(afc["row"]) > 0
    if has_choices:
        correct = choose_targets(record.margins, create_rng("network tests"))
        tables["afc"] = {
            "row": afc["row"],
            "choice": np.where(correct, afc["target"], afc["lure"]),
            "correct": correct.astype(int),
            "choice_probability": expit(record.margins),
        }
    if has_choices and (learning["context"] >= 0).all():
        expected = _run_observers(curriculum, learning, create_rng("observers"))
        tables["observers"] = (
            {"observer": np.array(list(OBSERVERS))}
            | dict(zip(SCORES.values(), compute_accuracy(expected, afc).T, strict=True))
            | _score_choices(expected, afc)
        )
    if settings.likelihood_networks and not factory:
        rng = create_rng("likelihood")
        surprisal, margins = train_by_bound(curriculum, settings, settings.likelihood_networks, rng)
        log_likelihood = np.empty(0)
        if has_choices:
            fits = _score_choices(estimate_correct_probability(margins), afc)
            tables["init_bound_likelihood"] = {"init_bound": np.array(INIT_BOUNDS)} | fits
            log_likelihood = fits["log_likelihood"]
        candidates = create_candidates(learning["row"], surprisal, log_likelihood)
        tables[CANDIDATE_DIRECTORY] = candidates.to_arrays()
    return learner.network, tables


def _run_observers(
    curriculum: Curriculum, learning: Columns, rng: np.random.Generator
) -> np.ndarray:
    """Return (observers, trials) probabilities correct, from the objects before each test."""
    expected = np.full((len(OBSERVERS), curriculum.question_count), 0.5)
    learned_count = 0
    for stage in curriculum.stages:
        if stage.questions is None:
            learned_count = stage.rows.stop
        elif learned_count > 1:
            learned_trials = {name: values[:learned_count] for name, values in learning.items()}
            expected[:, stage.rows] = compute_observer_accuracy(
                learned_trials, stage.questions, curriculum.object_count, rng
            )
    return expected


def _score_choices(correct_probability: np.ndarray, afc: Columns) -> Columns:
    """Score each row of (learners, trials) probabilities on the unspoiled choices."""
    correct_probability, correct = (
        correct_probability[:, afc["unspoiled"]],
        afc["correct"][afc["unspoiled"]],
    )
    log_likelihood, lapse = compute_choice_likelihood(correct_probability, correct)
    return {
        "log_likelihood": log_likelihood,
        "log_likelihood_guessing": np.full(len(correct_probability), len(correct) * np.log(0.5)),
        "posterior": softmax(log_likelihood),
        "lapse": lapse.round(2),
        "trials": np.full(len(correct_probability), len(correct)),
    }


NETWORK_ADAPTER = NetworkAdapter(
    TABLE_NAMES, _get_layer_sizes, _select_trials, _train_network, ("context", "object"), "block"
)
