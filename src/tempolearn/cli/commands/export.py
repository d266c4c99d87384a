"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, StudyDirectory


def run_command(
    study: StudyDirectory,
    out: Annotated[Path, typer.Option(help="A new directory for the dataset.")],
    pilot: Pilot = False,
    answers: Annotated[
        bool, typer.Option("--answers", help="Include typed answers and whole questionnaires.")
    ] = False,
    questionnaires: Annotated[
        bool, typer.Option("--questionnaires", help="Include choice, scale and number items.")
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Include typed notes.")] = False,
    initials: Annotated[bool, typer.Option("--initials", help="Include initials.")] = False,
    stations: Annotated[bool, typer.Option("--stations", help="Include station names.")] = False,
    dates: Annotated[bool, typer.Option("--dates", help="Include dates and times.")] = False,
    added_columns: Annotated[
        bool, typer.Option("--added-columns", help="Include your own columns of participants.csv.")
    ] = False,
    excluded: Annotated[
        bool, typer.Option("--excluded", help="Include those whom you excluded by hand.")
    ] = False,
    eye_data: Annotated[
        bool, typer.Option("--eye-data", help="Include the EDF files. Needs --dates.")
    ] = False,
    learner: Annotated[
        str | None, typer.Option(help="Add this fitted learner's surprisal to scanner runs.")
    ] = None,
    networks: Annotated[
        Path | None, typer.Option(help="Add the surprisal of these networks to scanner runs.")
    ] = None,
) -> None:
    """Write a BIDS dataset, without what could identify someone unless you ask for it."""
    arguments = dict(locals())
    from tempolearn.data.export.bids import export_bids
    from tempolearn.data.export.privacy import list_omitted_data
    from tempolearn.data.integrity import find_damage
    from tempolearn.data.study import Study
    from tempolearn.schema import PRIVACY_CHOICES

    include = [choice for choice in PRIVACY_CHOICES if arguments[choice]]
    participants = export_bids(
        study, out, include=include, pilot=pilot, learner=learner, networks=networks
    )
    typer.echo(f"Wrote {out}, with {len(participants)} participants.")
    opened_study = Study.open(study, pilot)
    for sentence in find_damage(opened_study, tables_only=True).describe_items():
        typer.echo(sentence)
    for caveat in opened_study.list_caveats():
        typer.echo(f"{caveat}.")
    if omitted := list_omitted_data(opened_study.settings, include):
        typer.echo(f"Left out: {'; '.join(omitted)}.")
    typer.echo("Before you deposit it, add Authors and License to its dataset_description.json.")
