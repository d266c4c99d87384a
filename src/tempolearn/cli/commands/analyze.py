"""The `analyze` command."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tempolearn.cli.options import Pilot, StudyDirectory

GC_THRESHOLD = 50_000


@contextmanager
def _reduce_garbage_collection() -> Iterator[None]:
    """Collect cycles less often, and not at exit, since each pass scans every loaded library."""
    thresholds = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_reduce_garbage_collection()
def run_command(
    study: StudyDirectory,
    pilot: Pilot = False,
    networks: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A directory that `model` made; may be repeated."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The output directory. Default: STUDY/derivatives/analysis."
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Leave a participant out of this analysis; may be repeated."
        ),
    ] = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Include typed and questionnaire answers.")
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Include typed notes.")] = False,
    initials: Annotated[bool, typer.Option("--initials", help="Include initials.")] = False,
    stations: Annotated[bool, typer.Option("--stations", help="Include station names.")] = False,
    added_columns: Annotated[
        bool, typer.Option("--added-columns", help="Include covariates from your own columns.")
    ] = False,
) -> None:
    """Exclusions, scores, statistics, figures and a report."""
    from tempolearn import analysis

    choices = {"answers": answers, "notes": notes, "initials": initials, "stations": stations}
    choices["added_columns"] = added_columns
    include = [choice for choice, is_chosen in choices.items() if is_chosen]
    excluded_ids = [name for text in exclude or () for name in text.split(",") if name.strip()]
    result = analysis.analyze(
        study, pilot, networks or None, include=include, out=out, exclude=excluded_ids
    )
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    analysed_count = result.scores["participant_id"].nunique()
    typer.echo(f"Analysed {analysed_count:,}, excluded {len(result.exclusions):,}.")
    if spoiled_count := result.tables["quality"].query("included")["spoiled_trials"].sum():
        typer.echo(f"Trials spoiled by an interruption and left out: {spoiled_count:,}.")
    if skipped_count := int((result.statistics["not_computed"] != "").sum()):
        typer.echo(
            f"{skipped_count} of {len(result.statistics)} results could not be computed; "
            "the report says why."
        )
    typer.echo(f"Report: {result.report}")
