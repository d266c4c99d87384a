"""The `check` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import EyeLinkAddress, StationFile, Windowed
from tempolearn.errors import UserError


def run_command(
    study: Annotated[
        Path | None, typer.Argument(help="A study directory, to test for that study alone.")
    ] = None,
    station: StationFile = None,
    out: Annotated[
        Path | None, typer.Option(help="The output directory. Default: beside the station file.")
    ] = None,
    windowed: Windowed = False,
    eyelink: EyeLinkAddress = None,
) -> None:
    """Test this station: refresh, keys, mouse, size, sound, disk and tracker."""
    from tempolearn.experiment.check.station_check import check_station, ensure_station_file

    station_path, is_new = ensure_station_file(station)
    if is_new:
        typer.echo(f"Made {station_path}. Write this station's name and its screen's size in it.")
    result = check_station(station_path, study=study, out=out, windowed=windowed, eyelink=eyelink)
    for finding in result.findings.itertuples():
        typer.echo(f"{finding.check:8} {finding.result:8} {finding.detail}")
    typer.echo(f"Saved as {result.plot}")
    if failed := ", ".join(result.findings.query("result == 'failed'")["check"]):
        raise UserError(f"This station failed on: {failed}. Correct that, and check again.")
    typer.echo("This station is ready.")
