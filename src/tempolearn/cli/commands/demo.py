"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer


def run_command(
    out: Annotated[Path | None, typer.Option(help="A new directory. Default: data/demo.")] = None,
) -> None:
    """Simulate the built-in paradigms, train their networks and write the reports."""
    from tempolearn.demo import run_demo

    typer.echo("Simulating participants, training a network for each, and analysing...")
    for analysis in run_demo(out):
        typer.echo(f"Report on simulated data: {analysis.report}")
