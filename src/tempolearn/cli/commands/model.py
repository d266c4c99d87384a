"""The `model` command."""

from typing import Annotated, Any

import typer

from tempolearn.cli.options import (
    Jobs,
    Pilot,
    ResumableOutput,
    Scheduler,
    Seed,
    StudyDirectory,
    parse_assignments,
)
from tempolearn.errors import UserError


def run_command(
    study: StudyDirectory,
    out: ResumableOutput,
    pilot: Pilot = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE,VALUE",
            help="Change a network setting; may be repeated. With several values, each "
            "combination becomes a subdirectory of --out.",
        ),
    ] = None,
    hidden_states: Annotated[
        bool,
        typer.Option(
            "--hidden-states", help="Save hidden states and dissimilarity matrices for rsatoolbox."
        ),
    ] = False,
    conditions: Annotated[
        list[str] | None,
        typer.Option(
            "--condition",
            metavar="COLUMN",
            help="Define the matrices' conditions by this column; may be repeated. "
            "Implies --hidden-states.",
        ),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a network for each participant, on that participant's own trials."""
    from tempolearn.data.network_sets import is_sweep
    from tempolearn.modeling.matched import model_study, sweep_study

    grid = _parse_grid(assignments or [])
    options: dict[str, Any] = {"hidden_states": hidden_states, "conditions": conditions or ()}
    options |= {"pilot": pilot, "seed": seed, "jobs": jobs, "scheduler": scheduler}
    if any(len(values) > 1 for values in grid.values()) or (grid and is_sweep(out)):
        sets = sweep_study(study, out, grid, **options)
        for networks in sets.values():
            typer.echo(f"Networks in {networks.path}: {len(networks.participants())}.")
    else:
        settings = {name: value for name, (value,) in grid.items()}
        networks = model_study(study, out, settings=settings, **options)
        typer.echo(f"Networks in {out}: {len(networks.participants())}.")
    flag = " --pilot" * pilot
    typer.echo(
        "To set them beside the participants:\n"
        f'  tempolearn analyze "{study}"{flag} --networks "{out}"'
    )


def _parse_grid(assignments: list[str]) -> dict[str, list[str]]:
    """Return each setting's values. A setting that is given twice gets the values of both."""
    grid: dict[str, list[str]] = {}
    for assignment in assignments:
        ((name, text),) = parse_assignments([assignment]).items()
        if not (values := list(filter(None, map(str.strip, text.split(","))))):
            raise UserError(f"--set takes NAME=VALUE,VALUE; got no value in '{assignment}'.")
        grid.setdefault(name.removeprefix("network."), []).extend(values)
    return grid
