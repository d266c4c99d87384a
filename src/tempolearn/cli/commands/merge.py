"""The `merge` command."""

from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Pilot


def run_command(
    study: Annotated[Path, typer.Argument(help="The study that receives the sessions.")],
    others: Annotated[list[Path], typer.Argument(help="The other rooms' copies.")],
    pilot: Pilot = False,
    accept_altered: Annotated[
        bool, typer.Option("--accept-altered", help="Take raw files that fail their checksums.")
    ] = False,
) -> None:
    """Bring other rooms' sessions into a study. It is safe to repeat."""
    from tempolearn.data.merge.join import merge_studies

    report = merge_studies(study, others, pilot=pilot, accept_altered=accept_altered)
    for other in dict.fromkeys(map(str, others)):
        actions = report["action"][(report["other"] == other) & (report["action"] != "note")]
        counts = [f"{n} {action}" for action, n in actions.value_counts().items()]
        typer.echo(f"From {other}: {', '.join(counts) or 'no sessions'}.")
    for row in report[report["detail"] != ""].fillna("").itertuples():
        typer.echo(f"  {row.participant_id} {row.detail}".replace("   ", "  ", 1))
