"""The `status` command."""

from typing import TYPE_CHECKING

import typer

from tempolearn.cli.options import Pilot, StudyDirectory

if TYPE_CHECKING:
    import pandas as pd


def run_command(study: StudyDirectory, pilot: Pilot = False) -> None:
    """Count the usable participants, and say who needs replacing. It shows no outcome."""
    from tempolearn.data.status import study_status

    status = study_status(study, pilot=pilot)
    target_count, usable_count, needed_count = (
        status.cells[name].sum() for name in ("wanted", "usable", "needed")
    )
    typer.echo(
        f"{study}: {usable_count} usable of {target_count} wanted, {needed_count} still needed."
    )
    for note in (*status.design, *status.notes):
        typer.echo(note)
    _print_table(status.cells)
    _print_table(status.stations.dropna(axis="columns", how="all"))
    if len(status.stations) > 1:
        typer.echo("Another room's sessions count here once they are merged.")
    sessions = status.sessions[status.sessions["state"] != "usable"]
    is_replaced = sessions["replaced_by"].notna()
    for title, is_listed in {
        "Running now": sessions["state"] == "running",
        "Unfinished: resume, or the next participant takes the slot": (
            (sessions["state"] == "unfinished") & ~is_replaced
        ),
        "Need replacing: the next participants at their stations take their slots": (
            (sessions["state"] == "excluded") & ~is_replaced
        ),
        "Between tasks: they keep their slots, and --resume continues": (
            sessions["state"] == "paused"
        ),
        "Between sessions: they keep their slots": sessions["state"].isin(
            ["waiting", "due", "overdue"]
        ),
        "Damaged: restore the files, or exclude": (sessions["state"] == "damaged") & ~is_replaced,
        "Already replaced": is_replaced & (sessions["state"] != "running"),
    }.items():
        if is_listed.any():
            typer.echo(f"\n{title}")
        for row in sessions[is_listed].fillna("").itertuples():
            labels = ", ".join(
                filter(None, (getattr(row, "participant_group", ""), row.condition, row.station))
            )
            replacement = f"; replaced by {row.replaced_by}" * bool(row.replaced_by)
            typer.echo(
                f"  {row.participant_id} ({labels}): {row.reason or 'nearly done'}{replacement}"
            )


def _print_table(table: "pd.DataFrame") -> None:
    if len(table):
        typer.echo("\n" + table.to_string(index=False))
