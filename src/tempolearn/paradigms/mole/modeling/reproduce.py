"""`reproduce mole`: the simulations of the whack-a-mole paper."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tempolearn.arguments import check_argument_types
from tempolearn.data.study import Study
from tempolearn.design.toml_files import validate_settings
from tempolearn.errors import UserError
from tempolearn.modeling.checkpoints import RunInputs
from tempolearn.modeling.paper import Paper, PaperPart, Simulation
from tempolearn.modeling.reference_sample import format_sample_label, read_reference_trials
from tempolearn.modeling.reproduction import run_reproduction
from tempolearn.modeling.reproduction_report import Reproduction
from tempolearn.modeling.sweep import Workers
from tempolearn.paradigms.mole.analysis.scores import compute_sensitivity
from tempolearn.paradigms.mole.design.settings import MoleSettings
from tempolearn.paradigms.mole.modeling import sections
from tempolearn.paradigms.mole.modeling.claims import HUMAN_ROUNDS, MoleReference
from tempolearn.paradigms.mole.modeling.simulations import (
    TEST_ROUNDS,
    measure_trajectories,
    sweep_noise_levels,
    train_and_test,
)
from tempolearn.paradigms.mole.modeling.specifications import create_specification_part

PUBLISHED_NETWORK_COUNT = 48
TITLE = "Networks in the whack-a-mole study"
FEWER_TEST_ROUNDS = 100  # for the slow tests of readings other than the default
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "literal-100": ("An update per 8 games, 100 rounds", {"games_per_update": 8, "rounds": 100}),
    "softmax": ("Softmax outputs", {"output": "softmax"}),
    "every-step": ("Noise at every step", {"noise_at": "every_step"}),
    "less-noise": ("Noise of SD 0.7", {"noise": 0.7}),
}


@check_argument_types
def reproduce_mole(
    out: Path | str,
    only: str | Sequence[str] | None = None,
    models: int = PUBLISHED_NETWORK_COUNT,
    *,
    seed: int = 0,
    people: Study | Path | str | None = None,
    network: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Reproduction:
    """Run the paper's simulations, and write tables, figures and `report.html` to `out`.

    Parameters
    ----------
    out
        A new directory, or that of a run with the same arguments, which is resumed.
    only
        The parts to run: training (the scores at round 40), curves, noise, trajectories, literal,
        variants, specifications.
    models
        The number of networks in each condition.
    seed
        Fixes every schedule and network.
    people
        A mole study to which the noise is fitted. By default, the published means.
    network
        Overrides of the `[network]` settings, such as `{"noise": 0.7}`.
    jobs
        The number of cores. By default, all.
    scheduler
        The address of a Dask scheduler to run on.

    Returns
    -------
    Reproduction
        `report`, `summary`, `claims`, `models`, `tables` and `figures`, for all complete parts.

    Raises
    ------
    UserError
        If an argument is invalid, or `out` holds other data or a run with other arguments.
    """
    values = {"seed": seed, "network": dict(network or {})}
    settings, workers = (
        validate_settings(MoleSettings, values, "settings"),
        Workers(jobs, scheduler),
    )
    reference, inputs = (
        (MoleReference(), None) if people is None else _read_reference_scores(people)
    )
    paper = Paper(
        "mole",
        TITLE,
        PUBLISHED_NETWORK_COUNT,
        sections.INTRODUCTION,
        _build_parts(settings, reference),
    )
    arguments = {"seed": settings.seed, "network": settings.network.model_dump()}
    return run_reproduction(paper, out, only, models, workers, arguments, inputs)


def _read_reference_scores(people: Study | Path | str) -> tuple[MoleReference, RunInputs]:
    study, probes, inputs = read_reference_trials(people, "mole", "prediction")
    late = probes[probes["round"] > probes["round"].max() // 2]
    scores = compute_sensitivity(late)[["low", "high_trial2"]].dropna()
    if scores.empty:
        raise UserError(
            f"Nobody in {study.path} answered probes of both rules in the later rounds."
        )
    return MoleReference(format_sample_label(study, len(scores)), *scores.mean()), inputs


def _create_score_simulation(settings: MoleSettings, test_rounds: int = TEST_ROUNDS) -> Simulation:
    run_network = partial(train_and_test, rounds=[settings.network.rounds], test_rounds=test_rounds)
    return Simulation(run_network, settings)


def _build_parts(settings: MoleSettings, reference: MoleReference) -> dict[str, PaperPart]:
    test_round = settings.network.rounds
    rounds = (min(HUMAN_ROUNDS, test_round - 1), test_round)

    def create_simulations(base: MoleSettings, test_rounds: int) -> dict[str, Simulation]:
        curves = partial(train_and_test, rounds=sections.CURVE_ROUNDS, test_rounds=test_rounds)
        return {
            "training": _create_score_simulation(base),
            "curves": Simulation(curves, base),
            "noise": Simulation(partial(sweep_noise_levels, test_rounds=test_rounds), base),
            "trajectories": Simulation(partial(measure_trajectories, rounds=rounds), base),
        }

    main = create_simulations(settings, TEST_ROUNDS)
    literal = create_simulations(
        settings.changed(network={"games_per_update": 8}), FEWER_TEST_ROUNDS
    )
    literal = {f"literal-{name}": each for name, each in literal.items()}
    main_sections: dict[str, tuple[str, Any]] = {
        "training": (
            f"Predictions and similarity after {test_round} rounds",
            sections.build_training_section,
        ),
        "curves": ("Learning curves", partial(sections.build_curve_section, test_round=test_round)),
        "noise": ("Fitting the noise", partial(sections.build_noise_section, reference=reference)),
        "trajectories": (
            "Hidden trajectories",
            partial(sections.build_trajectory_section, rounds=rounds, seed=settings.seed),
        ),
    }
    parts = {
        name: PaperPart(title, {name: main[name]}, build_section)
        for name, (title, build_section) in main_sections.items()
    }
    parts["literal"] = PaperPart(
        "The literal reading",
        main | literal,
        partial(
            sections.build_literal_section,
            section_builders=[build_section for _, build_section in main_sections.values()],
        ),
    )

    labels = {"training": "Our default", "literal-training": "An update per 8 games"}
    variant_simulations = {name: (main | literal)[name] for name in labels}
    for name, (label, changes) in VARIANTS.items():
        labels[name] = label
        variant_simulations[name] = _create_score_simulation(
            settings.changed(network=changes), FEWER_TEST_ROUNDS
        )
    parts["variants"] = PaperPart(
        "Other readings",
        variant_simulations,
        partial(sections.build_variant_section, labels=labels),
    )
    parts["specifications"] = create_specification_part(settings, rounds)
    return parts
