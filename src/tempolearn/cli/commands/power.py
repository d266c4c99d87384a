"""The `power` command."""

import re
from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import (
    EffectChanges,
    EffectName,
    Jobs,
    Seed,
    StudyDirectory,
    parse_assignments,
)
from tempolearn.errors import UserError


def run_command(
    study: StudyDirectory,
    n: Annotated[
        list[str] | None,
        typer.Option(
            "--n", metavar="N,N,...", help="Sample sizes. Default: around the planned one."
        ),
    ] = None,
    cohorts: Annotated[int, typer.Option(help="Simulated studies at each size.")] = 200,
    effect: EffectName = "paper",
    changes: EffectChanges = None,
    seed: Seed = None,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The output directory. Default: STUDY/derivatives/power."),
    ] = None,
) -> None:
    """Power curves over sample size, by simulation through the real analysis."""
    from tempolearn import analysis

    sizes = re.findall(r"[^\s,;]+", " ".join(n or ()))
    if invalid_sizes := [size for size in sizes if not size.isdecimal()]:
        raise UserError(
            f"--n takes whole numbers, such as 40,80,120, and '{invalid_sizes[0]}' is not one."
        )
    result = analysis.power(
        study,
        [int(size) for size in sizes],
        cohorts,
        effect,
        parse_assignments(changes),
        seed,
        jobs,
        out,
    )
    typer.echo(f"Power of the main tests, from {cohorts:,} simulated cohorts:")
    typer.echo(result.main_tests.to_string(index=False, float_format="{:.2f}".format))
    typer.echo(f"Report: {result.report}")
