"""The `reproduce` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Jobs, ResumableOutput, Scheduler


def run_command(
    paper: Annotated[str, typer.Argument(help="The name of the paper's paradigm.")],
    out: ResumableOutput,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Run this part alone; may be repeated. An unknown name lists the parts.",
        ),
    ] = None,
    models: Annotated[
        int | None, typer.Option(help="Networks in each condition.", show_default="the paper's")
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[int, typer.Option(help="Fixes every schedule and network.")] = 0,
    people: Annotated[
        Path | None, typer.Option(metavar="STUDY", help="Fit the networks to this study's people.")
    ] = None,
    scheduler: Scheduler = None,
    features: Annotated[
        str | None,
        typer.Option(
            help="For parts that use perceptual features: alexnet, hf:MODEL (an image model on "
            "Hugging Face), or a .csv or .npy file with a row of features per object."
        ),
    ] = None,
) -> None:
    """Run a paper's simulations, and set each published claim beside our result."""
    from tempolearn.modeling.reproduction import reproduce_paper

    result = reproduce_paper(
        paper,
        out,
        only=only,
        models=models,
        seed=seed,
        people=people,
        features=features,
        jobs=jobs,
        scheduler=scheduler,
    )
    typer.echo(f"{result.summary}\nReport: {result.report}")
