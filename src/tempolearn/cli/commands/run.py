"""The `run` command."""

from typing import Annotated

import typer

from tempolearn.cli.options import EyeLinkAddress, StationFile, StudyDirectory, Windowed


def run_command(
    study: StudyDirectory,
    participant: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="The participant's ID, such as 007. Default: a dialog asks."
        ),
    ] = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Run a short session, and save it in STUDY/pilot.")
    ] = False,
    windowed: Windowed = False,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Run only this task.")] = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Continue an interrupted session, or start the next one."),
    ] = False,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A new participant's group, if the study has groups."),
    ] = None,
    eyelink: EyeLinkAddress = None,
    station: StationFile = None,
    initials: Annotated[str | None, typer.Option(help="The assistant's initials.")] = None,
) -> None:
    """Run a participant. To stop early, press Escape three times."""
    from tempolearn.experiment.run import run_session

    verdict = run_session(
        study,
        participant,
        pilot=pilot,
        windowed=windowed,
        task=task,
        resume=resume,
        group=group,
        eyelink=eyelink,
        station=station,
        details={"experimenter": initials} if initials else None,
    )
    typer.echo(verdict or "Cancelled. Nothing was changed.")
