"""The report section of each part of the context paper."""

from collections.abc import Callable

import pandas as pd

from tempolearn.analysis.report.page import Block, FigureBlock, ParagraphBlock, TableBlock
from tempolearn.modeling.claims import Claim, mark_literal
from tempolearn.modeling.paper import ReproductionSection, ResultLoader
from tempolearn.modeling.result_tables import stack_results
from tempolearn.paradigms.context.modeling import claims, figures, supplement_claims, tables
from tempolearn.paradigms.context.modeling.observers import OBSERVERS
from tempolearn.paradigms.context.modeling.tables import ContextReference

BAND_CAPTION = "Bands are 95% intervals over networks."
CELLS = {"feedforward": "Feedforward", "rnn": "RNN", "gru": "GRU"}
HIDDEN_SIZES = (50, 100, 150)

INTRODUCTION = (
    ParagraphBlock(
        "Our default applies the init bound to every weight, the readout's included. The paper "
        "words it as the hidden layer's weights alone, which we call the *literal reading*. The "
        "default was chosen because it fits the published curves, so its agreement with them is "
        "not an independent test. Each verdict is computed by the rule in its row. Where the "
        "paper gives words instead of a number, the rule's margin is ours."
    ),
)


def build_sweep_section(
    load_results: ResultLoader,
    units: int,
    reference: ContextReference | None,
    literal: bool = False,
) -> ReproductionSection:
    """Build Figures 4 and 5, under the default or the literal reading."""
    prefix = "literal_" if literal else ""
    models, lesions = tables.build_sweep_tables(
        load_results, "literal" if literal else "sweep", units
    )
    tests, betas = tables.run_chance_tests(models), tables.fit_regressions(models)
    output_tables = {
        "models": models,
        "lesions": lesions,
        "chance_tests": tests,
        "regressions": betas,
    }
    if reference:
        output_tables["match_to_people"] = tables.compare_with_reference(models, reference)
    means = models.drop(columns="model").groupby("init_bound").mean().T
    blocks: list[Block] = [
        FigureBlock(
            f"{prefix}accuracy",
            figures.plot_accuracy(models, tests, reference),
            f"Accuracy by init bound, as in the paper's Figure 4. {BAND_CAPTION} Dashes at the "
            "top mark subsets above chance (one-tailed, Bonferroni-corrected for the 8 bounds).",
        ),
        FigureBlock(
            f"{prefix}representations",
            figures.plot_representations(models, lesions, betas),
            f"How the hidden layer codes the context, as in the paper's Figure 5. {BAND_CAPTION}",
        ),
        TableBlock(
            means.rename(columns=str).reset_index(names="Init bound"), "Means over networks."
        ),
        TableBlock(tests, "Each subset against chance.", folded=True),
        TableBlock(betas, "Accuracy regressed on both indices, over the 8 means.", folded=True),
    ]
    checked_claims = claims.check_accuracy_claims(models, reference)
    checked_claims += claims.check_index_claims(models) + claims.check_lesion_claims(
        models, lesions
    )
    return ReproductionSection(
        blocks,
        {prefix + name: table for name, table in output_tables.items()},
        mark_literal(checked_claims) if literal else checked_claims,
    )


def build_architecture_section(load_results: ResultLoader) -> ReproductionSection:
    epochs = tables.build_epoch_table(load_results, {cell: f"{cell}-150" for cell in CELLS}, "cell")
    caption = (
        f"Three architectures from torch's own starting weights, as in Figure S4. {BAND_CAPTION}"
    )
    figure_block = FigureBlock(
        "s2_architectures", figures.plot_epochs(epochs, "cell", CELLS), caption
    )
    return ReproductionSection(
        [figure_block],
        {"s2_architectures": epochs},
        supplement_claims.check_architecture_claims(epochs),
    )


def build_size_section(load_results: ResultLoader) -> ReproductionSection:
    epochs = tables.build_epoch_table(
        load_results, {n: f"gru-{n}" for n in HIDDEN_SIZES}, "hidden_units"
    )
    figure = figures.plot_epochs(epochs, "hidden_units", {n: f"{n} units" for n in HIDDEN_SIZES})
    figure_block = FigureBlock(
        "s5_sizes", figure, f"GRUs of three sizes, as in Figure S7. {BAND_CAPTION}"
    )
    return ReproductionSection(
        [figure_block], {"s5_sizes": epochs}, supplement_claims.check_size_claims(epochs)
    )


def build_variant_section(
    load_results: ResultLoader,
    name: str,
    title: str,
    caption: str,
    units: int,
    check_claims: Callable[[pd.DataFrame, pd.DataFrame], list[Claim]],
) -> ReproductionSection:
    """Compare a sweep on other inputs with the main sweep, under both readings."""
    main, literal_main = (
        tables.build_sweep_tables(load_results, n, units)[0] for n in ("sweep", "literal")
    )
    default, literal = (
        tables.build_final_accuracy_table(load_results, n) for n in (name, f"{name}-literal")
    )
    sweeps = {"Main sweep": main, title: default, f"{title}, literal reading": literal}
    return ReproductionSection(
        [FigureBlock(name, figures.plot_sweeps(sweeps), f"{caption} {BAND_CAPTION}")],
        {name: tables.concat_levels({"default": default, "literal": literal}, "reading")},
        check_claims(default, main) + mark_literal(check_claims(literal, literal_main)),
    )


def build_observer_section(load_results: ResultLoader) -> ReproductionSection:
    table = tables.build_accuracy_table(
        stack_results(load_results("observers"), "accuracy"), observer=list(OBSERVERS)
    )
    text = (
        "These observers are not in the paper. One counts transitions over the whole stream, one "
        "over its last run alone, and one infers two hidden contexts without labels. What the "
        "first scores on both contexts together needs no knowledge of context at all: only "
        "direct-conflict trials tell it from the third."
    )
    figure_block = FigureBlock(
        "observers", figures.plot_observers(table), "Expected 2AFC accuracy."
    )
    return ReproductionSection([ParagraphBlock(text), figure_block], {"observers": table})
