"""The `simulate` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import (
    EffectChanges,
    EffectName,
    Seed,
    StudyDirectory,
    parse_assignments,
)


def run_command(
    study: StudyDirectory,
    n: Annotated[int, typer.Option("--n", help="The number of participants.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new study directory.")],
    effect: EffectName = "paper",
    seed: Seed = None,
    changes: EffectChanges = None,
    learner: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Draw response times from this learner; see `fit`."),
    ] = None,
) -> None:
    """Make a synthetic cohort with known effects, as a study directory."""
    from tempolearn import synthetic

    synthetic.simulate(study, n, out, effect, seed, parse_assignments(changes), learner=learner)
    command = "analyze" if learner is None else "fit"
    typer.echo(f'Simulated a cohort of {n:,}. Next: tempolearn {command} "{out}"')
