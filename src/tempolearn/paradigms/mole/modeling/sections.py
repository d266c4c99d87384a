"""The report section of each part of the whack-a-mole paper."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tempolearn.analysis.report.page import Block, FigureBlock, ParagraphBlock, TableBlock
from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.modeling.claims import mark_literal
from tempolearn.modeling.paper import ReproductionSection, ResultLoader
from tempolearn.modeling.result_tables import build_long_table, stack_results
from tempolearn.paradigms.mole.analysis.published import NETWORK_SENSITIVITY, NETWORK_SIMILARITY
from tempolearn.paradigms.mole.design.similarity import TRIAD_TYPES
from tempolearn.paradigms.mole.modeling import claims, figures
from tempolearn.paradigms.mole.modeling.claims import MoleReference
from tempolearn.paradigms.mole.modeling.simulations import NOISE_GRID, SCORES
from tempolearn.paradigms.mole.modeling.trajectories import (
    build_separation_table,
    compute_rule_separations,
    scale_to_plane,
)

COLUMNS = (*SCORES, *(f"{name}_expected" for name in TRIAD_TYPES))
CURVE_ROUNDS = (0, 2, 4, 8, 12, 16, 24, 32, 40, 60, 80, 100, 120, 160, 200, 240)
BAND_CAPTION = "Bands are 95% bootstrap intervals over networks."

INTRODUCTION = (
    ParagraphBlock(
        "Our default updates the weights after each game. The paper words it as one update for "
        "each round of 8 games, which we call the *literal reading*. The default was chosen "
        "because it fits the published values at 40 rounds, so its agreement with them is not an "
        "independent test. Each verdict is computed by the rule in its row. Two means differ if "
        "a z-test says so at .05, with the published standard error taken from the published *t*."
    ),
)


def build_training_section(load_results: ResultLoader) -> ReproductionSection:
    models = build_long_table(stack_results(load_results("training"), "scores"), COLUMNS)
    caption = (
        "A dot for each network, with the mean and its 95% interval. Similarity trials are named "
        "for the rules in which the two options differ from the reference game."
    )
    figure_block = FigureBlock("scores", figures.plot_scores(models), caption)
    expected = [vars(estimate_mean(models[f"{name}_expected"], name)) for name in TRIAD_TYPES]
    table = TableBlock(
        pd.DataFrame(expected)[["test", "estimate", "ci_low", "ci_high"]]
        .set_axis(["Trial type", "Mean", "From", "To"], axis=1)
        .assign(Published=NETWORK_SIMILARITY.values()),
        "Similarity from the choice probabilities themselves, with 95% intervals. Most of the "
        "spread between the dots above comes from sampling choices, as the paper does.",
    )
    return ReproductionSection(
        [figure_block, table],
        {"models": models},
        claims.check_sensitivity_claims(models) + claims.check_similarity_claims(models),
    )


def build_curve_section(load_results: ResultLoader, test_round: int) -> ReproductionSection:
    table = build_long_table(
        stack_results(load_results("curves"), "scores"), COLUMNS, round=CURVE_ROUNDS
    )
    caption = f"Learning over 240 rounds, as in the paper's Figure 5B. {BAND_CAPTION}"
    figure_block = FigureBlock("curves", figures.plot_curves(table, test_round), caption)
    return ReproductionSection([figure_block], {"curves": table}, claims.check_curve_claims(table))


def build_noise_section(
    load_results: ResultLoader, reference: MoleReference
) -> ReproductionSection:
    sensitivity = stack_results(load_results("noise"), "sensitivity")
    table = build_long_table(sensitivity, SCORES[:2], noise=NOISE_GRID)
    fit = table.drop(columns="model").groupby("noise").mean()
    misfits = {
        "misfit": reference.compute_misfit(fit.to_numpy()),
        "from_published_networks": MoleReference("", *NETWORK_SENSITIVITY.values()).compute_misfit(
            fit.to_numpy()
        ),
    }
    fit = fit.assign(**misfits).reset_index()
    best, nearest = (fit.loc[fit[name].idxmin()] for name in misfits)
    text = (
        f"Noise of SD {best['noise']:g} fits {reference.label} best (low {reference.low:.3f}, high "
        f"{reference.high:.3f}), by the summed absolute difference: it gives "
        f"{best['low_sensitivity']:.3f} and {best['high_sensitivity']:.3f}. The published "
        f"networks' values are nearest at SD {nearest['noise']:g}, which gives "
        f"{nearest['low_sensitivity']:.3f} and {nearest['high_sensitivity']:.3f}."
    )
    blocks: list[Block] = [
        ParagraphBlock(text),
        FigureBlock(
            "noise",
            figures.plot_noise(table, fit, reference),
            f"The noise grid up to 2. {BAND_CAPTION}",
        ),
        TableBlock(fit, "Mean sensitivity at each level of noise.", folded=True),
    ]
    tables = {"noise": table, "noise_fit": fit.assign(people=reference.label)}
    return ReproductionSection(blocks, tables, claims.check_noise_claims(sensitivity, reference))


def build_trajectory_section(
    load_results: ResultLoader, rounds: Sequence[int], seed: int
) -> ReproductionSection:
    total: np.ndarray = np.zeros(1)
    separations = []
    for result in load_results("trajectories"):
        total = total + result["distances"]
        separations.append([compute_rule_separations(each).T for each in result["distances"]])
    table = build_separation_table(np.array(separations), rounds)
    points = {
        n: scale_to_plane(d / len(separations), seed) for n, d in zip(rounds, total, strict=True)
    }
    coordinates = build_long_table(
        np.stack(list(points.values()))[None],
        ["x", "y"],
        round=rounds,
        high_rule=(1, 2),
        low_rule=(1, 2),
        game=(1, 2),
        trial=range(1, points[rounds[0]].shape[1] + 1),
    )
    caption = (
        "The mean hidden state of each game from its first trial (circle) to its last (square), "
        "scaled into a plane from distances averaged over networks, as in Figure 5D and E."
    )
    return ReproductionSection(
        [FigureBlock("trajectories", figures.plot_trajectories(points), caption)],
        {"separations": table, "trajectories": coordinates.drop(columns="model")},
        claims.check_trajectory_claims(table),
    )


def build_literal_section(
    load_results: ResultLoader, section_builders: Sequence
) -> ReproductionSection:
    """Build the default sections from the literal reading's simulations."""
    sections = [
        build_section(lambda name: load_results(f"literal-{name}"))
        for build_section in section_builders
    ]
    return ReproductionSection(
        [
            FigureBlock(f"literal_{b.name}", b.figure, b.caption)
            if isinstance(b, FigureBlock)
            else b
            for section in sections
            for b in section.blocks
        ],
        {
            f"literal_{name}": table
            for section in sections
            for name, table in section.tables.items()
        },
        mark_literal([claim for section in sections for claim in section.claims]),
    )


def build_variant_section(
    load_results: ResultLoader, labels: Mapping[str, str]
) -> ReproductionSection:
    scores = np.concatenate(
        [stack_results(load_results(name), "scores") for name in labels], axis=1
    )
    table = build_long_table(scores, COLUMNS, variant=list(labels.values()))
    means = table.groupby("variant", sort=False)[list(SCORES)].mean()
    published = [*NETWORK_SENSITIVITY.values(), *NETWORK_SIMILARITY.values()]
    table_rows = pd.concat([pd.DataFrame([published], ["Published"], list(SCORES)), means])
    table_rows = table_rows.rename(columns=lambda name: name.replace("_", " ")).reset_index(
        names="Variant"
    )
    return ReproductionSection(
        [TableBlock(table_rows, "Other readings of what the paper leaves open.")],
        {"variants": table},
    )
