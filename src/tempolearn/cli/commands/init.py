"""The `init` command."""

from pathlib import Path
from typing import Annotated

import typer


def run_command(
    study: Annotated[Path, typer.Argument(help="The directory to make.")],
    paradigm: Annotated[str, typer.Option(help="The name of a built-in or installed paradigm.")],
    seed: Annotated[
        int | None, typer.Option(help="The seed of every schedule. Default: random.")
    ] = None,
) -> None:
    """Create a study directory, with its settings and instruction texts."""
    from tempolearn.data.study import Study

    Study.create(study, paradigm, seed)
    typer.echo(f"Made {study}. Its settings are in study.toml and its texts in instructions.toml.")
    typer.echo(f'Try it with: tempolearn run "{study}" --pilot --windowed')
