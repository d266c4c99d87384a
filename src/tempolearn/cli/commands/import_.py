"""The `import` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.errors import UserError


def run_command(
    source: Annotated[Path, typer.Argument(help="The directory of the files. It is only read.")],
    out: Annotated[Path | None, typer.Option(help="A new directory for the study.")] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The mapping file. Without it, a draft is printed."),
    ] = None,
    paradigm: Annotated[
        str | None, typer.Option(help="The paradigm of the draft. Default: sequence.")
    ] = None,
) -> None:
    """Make a study from PsychoPy Builder, BIDS, CSV, TSV or Excel files."""
    from tempolearn.data.importing.draft import draft_mapping
    from tempolearn.data.importing.importer import import_study
    from tempolearn.data.importing.own_export import is_own_export

    if mapping is None and not is_own_export(source):
        typer.echo(draft_mapping(source, paradigm), nl=False)
        typer.echo(
            "Nothing was imported. Save this draft as mapping.toml, check it, and run:\n"
            f'tempolearn import "{source}" --out "{out or "STUDY"}" --mapping mapping.toml',
            err=True,
        )
    elif paradigm:
        raise UserError("--paradigm is only for a draft. A mapping or an export names its own.")
    elif out is None:
        raise UserError("--out is missing. Give a new directory for the study.")
    else:
        typer.echo(import_study(source, out, mapping))
