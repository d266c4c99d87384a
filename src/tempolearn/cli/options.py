"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.errors import UserError

StudyDirectory = Annotated[Path, typer.Argument(help="The study directory.")]
Pilot = Annotated[bool, typer.Option("--pilot", help="Use the pilot sessions.")]
Seed = Annotated[int | None, typer.Option(help="The random seed. Default: the study's.")]
Jobs = Annotated[int | None, typer.Option(help="Cores to use. Default: all.")]
Windowed = Annotated[
    bool, typer.Option("--windowed", help="Use a window instead of the full screen.")
]
StationFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The station file. Default: ~/.tempolearn/station.toml."),
]
EyeLinkAddress = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS|dummy", help="The EyeLink host's address. Default: the station file's."
    ),
]
EffectName = Annotated[str, typer.Option(metavar="paper|none", help="The effects to plant.")]
EffectChanges = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change one effect; may be repeated."),
]
ResumableOutput = Annotated[
    Path, typer.Option(help="A new directory, or that of the same run, to resume it.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
]


def parse_assignments(assignments: list[str] | None) -> dict[str, str]:
    """Return the values of `--set NAME=VALUE` options by lower-case name."""
    values = {}
    for assignment in assignments or ():
        name, separator, value = assignment.partition("=")
        if not separator:
            raise UserError(f"--set takes NAME=VALUE; got '{assignment}'.")
        values[name.strip().lower()] = value.strip()
    return values
