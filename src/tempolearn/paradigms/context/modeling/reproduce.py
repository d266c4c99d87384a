"""`reproduce context`: the simulations of the context paper."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tempolearn.arguments import check_argument_types
from tempolearn.data.study import Study
from tempolearn.design.toml_files import validate_settings
from tempolearn.errors import UserError
from tempolearn.modeling.checkpoints import RunInputs, compute_digest
from tempolearn.modeling.paper import Paper, PaperPart, Simulation
from tempolearn.modeling.reference_sample import format_sample_label, read_reference_trials
from tempolearn.modeling.reproduction import run_reproduction
from tempolearn.modeling.reproduction_report import Reproduction
from tempolearn.modeling.sweep import Workers
from tempolearn.paradigms.context.analysis.scores import afc_accuracy
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.modeling import sections, supplement_claims
from tempolearn.paradigms.context.modeling.features import (
    Features,
    compute_principal_components,
    load_object_features,
)
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.recovery import (
    build_recovery_section,
    recover_init_bounds,
)
from tempolearn.paradigms.context.modeling.simulations import (
    run_observers,
    train_and_analyze,
    train_and_test,
)
from tempolearn.paradigms.context.modeling.specifications import create_specification_part
from tempolearn.paradigms.context.modeling.tables import ContextReference

PUBLISHED_NETWORK_COUNT = 50
EPOCHS = 50
TITLE = "Networks in the context study"
NEEDS_FEATURES = (
    "Part s3 needs the objects' perceptual features. Add --features alexnet (a download of "
    "233 MB), --features hf:MODEL, or --features FILE."
)


@check_argument_types
def reproduce_context(
    out: Path | str,
    only: str | Sequence[str] | None = None,
    models: int = PUBLISHED_NETWORK_COUNT,
    *,
    seed: int = 0,
    people: Study | Path | str | None = None,
    features: Features | None = None,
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
        The parts to run: sweep (Figures 4 and 5), literal, s2, s3, s4, s5, observers, recovery,
        specifications.
    models
        The number of networks in each condition.
    seed
        Fixes every schedule and network.
    people
        A context study to which the networks are matched.
    features
        For part s3: "alexnet", "hf:MODEL", a file, or an array with a row per object.
    network
        Overrides of the `[network]` settings, such as `{"truncation": 4}`.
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
    settings = validate_settings(
        ContextSettings, {"seed": seed, "network": dict(network or {})}, "settings"
    )
    workers = Workers(jobs, scheduler)
    reference, study, inputs = (
        _read_reference_scores(people) if people is not None else (None, None, None)
    )
    codes, source = None, "an array" if isinstance(features, np.ndarray) else str(features)
    if features is not None:
        codes = compute_principal_components(
            load_object_features(features, settings.design.objects, study)
        )
    paper = Paper(
        "context",
        TITLE,
        PUBLISHED_NETWORK_COUNT,
        sections.INTRODUCTION,
        _build_parts(settings, reference, codes, source),
        {"s3": NEEDS_FEATURES} if codes is None else {},
    )
    arguments = {
        "seed": settings.seed,
        "network": settings.network.model_dump(),
        "features": None if codes is None else compute_digest(codes.round(3) + 0),
    }
    return run_reproduction(paper, out, only, models, workers, arguments, inputs)


def _read_reference_scores(
    people: Study | Path | str,
) -> tuple[ContextReference, Study, RunInputs]:
    study, afc, inputs = read_reference_trials(people, "context", "afc")
    assert isinstance(study.settings, ContextSettings)
    if (context_count := len(study.settings.context_labels)) != 2:
        raise UserError(
            f"--people needs contexts = 2, as the paper's networks have, and {study.path} has "
            f"{context_count}. `tempolearn model` trains networks on the study's own design."
        )
    scores = afc_accuracy(afc)[["A_direct", "B_direct"]].dropna()
    if scores.empty:
        raise UserError(f"Nobody in {study.path} answered direct-conflict trials of both contexts.")
    return ContextReference(format_sample_label(study, len(scores)), *scores.mean()), study, inputs


def _build_parts(
    settings: ContextSettings,
    reference: ContextReference | None,
    codes: np.ndarray | None,
    source: str,
) -> dict[str, PaperPart]:
    def vary_bound(
        name: str, run_network: Callable, base: ContextSettings
    ) -> dict[str, Simulation]:
        return {
            f"{name}-{bound}": Simulation(
                run_network, base.changed(network={"init_bound": bound}), series
            )
            for series, bound in enumerate(INIT_BOUNDS)
        }

    def use_literal_scope(base: ContextSettings) -> ContextSettings:
        return base.changed(network={"init_scope": "hidden"})

    def train_for_epochs(cell: str, size: int) -> dict[str, Simulation]:
        changes = {"cell": cell, "hidden_units": size, "init_scope": "none", "epochs": EPOCHS}
        return {f"{cell}-{size}": Simulation(train_and_test, settings.changed(network=changes))}

    def create_variant(
        name: str, run_network: Callable, base: ContextSettings
    ) -> dict[str, Simulation]:
        both = vary_bound(name, run_network, base) | vary_bound(
            f"{name}-literal", run_network, use_literal_scope(base)
        )
        return main | literal | both

    units = settings.network.hidden_units
    main = vary_bound("sweep", train_and_analyze, settings)
    literal = vary_bound("literal", train_and_analyze, use_literal_scope(settings))
    figures_4_and_5 = partial(sections.build_sweep_section, units=units, reference=reference)
    parts = {
        "sweep": PaperPart("The sweep over init bounds", main, figures_4_and_5),
        "literal": PaperPart(
            "The literal reading", main | literal, partial(figures_4_and_5, literal=True)
        ),
        "s2": PaperPart(
            "S2: architectures",
            {
                name: each
                for cell in sections.CELLS
                for name, each in train_for_epochs(cell, 150).items()
            },
            sections.build_architecture_section,
        ),
        "s3": PaperPart(
            "S3: perceptual features",
            create_variant("s3_features", partial(train_and_test, features=codes), settings),
            partial(
                sections.build_variant_section,
                name="s3_features",
                title="Features",
                caption=f"Objects coded by features from {source}, as in Figure S5. The paper used "
                "AlexNet, on other pictures.",
                units=units,
                check_claims=supplement_claims.check_feature_claims,
            ),
        ),
        "s4": PaperPart(
            "S4: no object of one context alone",
            create_variant(
                "s4_ten_objects", train_and_test, settings.changed(design={"objects": 10})
            ),
            partial(
                sections.build_variant_section,
                name="s4_ten_objects",
                title="10 objects",
                caption="Every object occurs in both contexts, as in Figure S6.",
                units=units,
                check_claims=supplement_claims.check_overlap_claims,
            ),
        ),
        "s5": PaperPart(
            "S5: hidden sizes",
            {
                name: each
                for n in sections.HIDDEN_SIZES
                for name, each in train_for_epochs("gru", n).items()
            },
            sections.build_size_section,
        ),
        "observers": PaperPart(
            "Reference observers",
            {"observers": Simulation(run_observers, settings)},
            sections.build_observer_section,
        ),
        "recovery": PaperPart(
            "Recovering a network's bound",
            {"recovery": Simulation(recover_init_bounds, settings)},
            build_recovery_section,
        ),
        "specifications": create_specification_part(settings, reference),
    }
    return {name: part for name, part in parts.items() if name != "s3" or codes is not None}
