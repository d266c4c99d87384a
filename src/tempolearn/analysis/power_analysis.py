"""`power`: power curves for a study's design, and their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis.custom_scores import load_study_analyzer
from tempolearn.analysis.power_simulation import (
    MAX_SAMPLE_SIZE,
    MIN_SAMPLE_SIZE,
    SUBSET_COLUMNS,
    estimate_rejection_rates,
)
from tempolearn.analysis.report.power import (
    choose_panels,
    pivot_power,
    plot_power,
    write_power_report,
)
from tempolearn.analysis.scored_sample import CustomScore
from tempolearn.arguments import check_argument_types
from tempolearn.data.study import Study
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.directories import replace_directory_atomically
from tempolearn.synthetic.effects import Effects
from tempolearn.synthetic.procedure import choose_planted_effects
from tempolearn.synthetic.simulation import resolve_seed

DEFAULT_SIZE_FACTORS = (0.25, 0.5, 0.75, 1, 1.5)
OUTPUT_FILES = {"power.csv", "report.html", "figures/power.pdf", "figures/power.png"}


@dataclass(frozen=True)
class Power:
    """The output of `power`.

    Attributes
    ----------
    table
        A row per `test`, `group` and sample size `n`, as in power.csv. `power` is the proportion
        of cohorts in which the test was significant or, for an equivalence test, put 95% of the
        posterior in the ROPE. `ci_low` and `ci_high` give its Monte Carlo interval,
        `mean_estimate` the recovered effect, and `not_computed` the cohorts without a result.
    figure
        The power curves of the main tests.
    report
        The path of report.html.
    main_tests
        The power of the tests in `figure`: a row per test and group, a column per sample size.
    """

    table: pd.DataFrame
    figure: Figure
    report: Path
    main_tests: pd.DataFrame


@check_argument_types
def power(
    study: Study | Path | str,
    sizes: Sequence[int] = (),
    cohorts: int = 200,
    effect: str | Effects = "paper",
    changes: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: Path | str | None = None,
    *,
    custom_scores: Sequence[CustomScore] = (),
) -> Power:
    """Estimate power by running simulated cohorts through the scores and tests of `analyze`.

    Parameters
    ----------
    study
        A study, or the path of its directory. Only its settings are used.
    sizes
        Numbers of usable participants over all conditions, from 4 to 2,000. By default, five
        sizes around the planned sample.
    cohorts
        The number of simulated cohorts.
    effect, changes
        The effects to plant, as in `simulate`, which may differ by group, session or covariate.
    seed
        The seed of the responses. By default, the study's.
    jobs
        The number of processes, which does not affect the result. By default, one per core.
    out
        The output directory. By default, derivatives/power in the study.
    custom_scores
        As in `analyze`.

    Returns
    -------
    Power

    Raises
    ------
    UserError
        If an argument is out of range, or the paradigm has no simulator or no analyzer.
    """
    study = Study.open(study)
    settings = study.current_settings
    analyzer = load_study_analyzer(settings, custom_scores)
    effects = choose_planted_effects(settings, effect, changes)
    planned = (
        min(round(settings.sample.participants * k / 2) * 2, MAX_SAMPLE_SIZE)
        for k in DEFAULT_SIZE_FACTORS
    )
    sizes = sorted(set(sizes) or {max(n, MIN_SAMPLE_SIZE) for n in planned})
    seed = resolve_seed(seed, settings)
    output_directory = study.derivatives / "power" if out is None else Path(out)
    with replace_directory_atomically(output_directory, OUTPUT_FILES.__contains__) as staging:
        table = estimate_rejection_rates(
            settings, effects, sizes, cohorts, seed, jobs, custom_scores
        )
        write_sheet(table, staging / "power.csv")
        overall_table = table[table.filter(items=SUBSET_COLUMNS).isna().all(axis=1)]
        panels = choose_panels(analyzer, overall_table, settings.analysis.covariates)
        figure = plot_power(overall_table, panels)
        write_power_report(staging / "report.html", table, figure, settings, effects)
    main_tests = overall_table[
        overall_table["test"].isin({test for tests in panels.values() for test in tests})
    ]
    return Power(table, figure, output_directory / "report.html", pivot_power(main_tests))
