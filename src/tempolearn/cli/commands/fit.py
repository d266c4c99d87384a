"""The `fit` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, Scheduler, Seed, StudyDirectory

Names = list[str] | None


def run_command(
    study: StudyDirectory,
    learner: Annotated[
        Names,
        typer.Option(metavar="NAME", help="A learner to fit; may be repeated. Default: all six."),
    ] = None,
    networks: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Add the networks that `model` made; may be repeated."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The output directory. Default: STUDY/derivatives/fit."),
    ] = None,
    outcome: Annotated[
        str, typer.Option(metavar="NAME", help="What to fit: response_time or a gaze measure.")
    ] = "response_time",
    omit: Annotated[
        Names, typer.Option(metavar="TERM", help="Leave a term out of the baseline.")
    ] = None,
    cue: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column that learners may condition on.")
    ] = None,
    population: Annotated[
        Names,
        typer.Option(metavar="NAME", help="A learner to model hierarchically. Default: the best."),
    ] = None,
    simulations: Annotated[
        int, typer.Option(help="Simulated participants per learner for recovery; 0 skips it.")
    ] = 50,
    exclude: Annotated[
        Names, typer.Option(metavar="ID", help="Leave a participant out of this fit.")
    ] = None,
    pilot: Pilot = False,
    seed: Seed = None,
    jobs: Annotated[
        int | None, typer.Option(help="Cores that fit participants. Default: 1.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit learners to each participant's response times, and compare them."""
    from tempolearn import learners

    result = learners.fit(
        study,
        learner or None,
        networks,
        out,
        outcome=outcome,
        omit=omit or (),
        cue=cue,
        population=population or None,
        simulations=simulations,
        exclude=exclude or (),
        pilot=pilot,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    fitted_count = result.fits["participant_id"].nunique()
    typer.echo(f"Fitted {fitted_count:,}, excluded {len(result.tables['exclusions']):,}.")
    for conclusion in result.conclusions:
        typer.echo(conclusion.replace("`", ""))
    typer.echo(f"Report: {result.report}")
