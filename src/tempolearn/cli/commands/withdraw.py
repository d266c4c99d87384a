"""The `withdraw` command."""

from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, StudyDirectory


def run_command(
    study: StudyDirectory,
    participant_id: Annotated[
        str, typer.Argument(metavar="ID", help="The ID of the participant who withdrew.")
    ],
    erase: Annotated[
        bool, typer.Option("--erase", help="Also delete their data and typed text permanently.")
    ] = False,
    pilot: Pilot = False,
) -> None:
    """Record that a participant withdrew consent. No edit or merge can undo it."""
    from tempolearn.data.withdrawal.withdraw import withdraw_participant

    result = withdraw_participant(study, participant_id, erase=erase, pilot=pilot)
    state = "is erased" if result.erased else "is still stored: add --erase to delete it"
    typer.echo(f"{result.participant_id} has withdrawn. Their data {state}.")
    for note in result.notes:
        typer.echo(f"  {note}")
    typer.echo(
        f"Any analysis in {study} was deleted: run `tempolearn analyze` again.\n"
        "This command does not change anything outside that directory:\n"
        "  other rooms and backups: merge this study into each of them\n"
        "  network directories: run `tempolearn model` again with the same --out\n"
        "  exports, sent reports and rating sheets, EDFs on the tracker's host: replace or delete"
    )
