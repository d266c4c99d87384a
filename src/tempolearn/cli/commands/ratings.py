"""The `ratings export` and `ratings import` commands."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, StudyDirectory

app = typer.Typer(help="Blind sheets for coding the typed answers.", no_args_is_help=True)


@app.command("export")
def export_ratings(
    study: StudyDirectory,
    pilot: Pilot = False,
    csv: Annotated[
        bool, typer.Option("--csv", help="Write CSV files instead of workbooks.")
    ] = False,
) -> None:
    """Write a blind sheet for each of two raters, with the answers not yet rated."""
    from tempolearn import analysis

    paths = analysis.export_ratings(study, pilot, csv)
    typer.echo("\n".join(f"Wrote {path}" for path in paths) or "Both raters have rated everyone.")
    if paths:
        typer.echo("Each rater writes yes under 'aware' if the answers describe pairs, or else no.")
        typer.echo(f'Then: tempolearn ratings import "{study}"{" --pilot" * pilot}')


@app.command("import")
def import_ratings(
    study: StudyDirectory,
    sheets: Annotated[
        list[Path] | None, typer.Argument(help="The rated sheets. Default: those in STUDY/ratings.")
    ] = None,
    pilot: Pilot = False,
    replace: Annotated[bool, typer.Option("--replace", help="Accept changed ratings.")] = False,
) -> None:
    """Read the raters' sheets. Earlier ratings are kept."""
    from tempolearn import analysis

    ratings = analysis.import_ratings(study, sheets or (), pilot, replace)
    for line in (*ratings.attrs["notes"], *ratings.attrs["summary"]):
        typer.echo(line)
