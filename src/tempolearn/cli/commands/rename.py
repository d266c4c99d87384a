"""The `rename` command."""

from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, StudyDirectory


def run_command(
    study: StudyDirectory,
    old: Annotated[str, typer.Argument(help="The ID as it was typed.")],
    new: Annotated[str, typer.Argument(help="The correct ID.")],
    pilot: Pilot = False,
) -> None:
    """Correct a participant's ID. The session's record keeps the old one."""
    from tempolearn.data.rename import rename_participant

    latest = rename_participant(study, old, new, pilot=pilot).iloc[-1]
    typer.echo(f"{latest['old']} is now {latest['new']}.")
