"""The `reproduce` command: run selected parts of a paper, and report on all complete parts."""

import inspect
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tempolearn.analysis.provenance import write_provenance
from tempolearn.data.derivatives import REPORT_FILE
from tempolearn.design.study_settings import MAX_PARTICIPANTS
from tempolearn.errors import UserError, format_suggestion
from tempolearn.modeling.checkpoints import RunInputs, open_checkpoint_directory
from tempolearn.modeling.paper import Paper
from tempolearn.modeling.reproduction_report import Reproduction, publish_report, write_report
from tempolearn.modeling.sweep import Arrays, Task, Workers, is_complete, run_sweep
from tempolearn.paradigm import get_paradigm


def reproduce_paper(paradigm: str, out: Path | str, **options: Any) -> Reproduction:
    """Run the reproduction of the paradigm named `paradigm`.

    `options` are passed to `Paradigm.reproduction`, except those that are None. Raise `UserError`
    if the paradigm has no reproduction, or if that does not take one of `options`.
    """
    definition = get_paradigm(paradigm.strip().lower())
    reproduce = definition.load_reproduction()
    options = {name: value for name, value in options.items() if value is not None}
    for name in options:
        try:
            inspect.signature(reproduce).bind_partial(**{name: None})
        except TypeError as error:
            raise UserError(
                f"--{name} does not apply to the {definition.name} paper. Leave it out."
            ) from error
    return reproduce(out, **options)


def run_reproduction(
    paper: Paper,
    out: Path | str,
    only: str | Sequence[str] | None,
    network_count: int,
    workers: Workers,
    arguments: Mapping[str, Any],
    inputs: RunInputs | None,
) -> Reproduction:
    """Run the parts `only` of `paper`, resuming a run that had the same arguments and inputs."""
    output_directory, part_names = Path(out), _select_parts(paper, only)
    if not 1 <= network_count <= MAX_PARTICIPANTS:
        raise UserError(f"--models must be from 1 to {MAX_PARTICIPANTS:,}, not {network_count}.")
    network_count = int(network_count)
    simulations = {
        name: each for part in paper.parts.values() for name, each in part.simulations.items()
    }

    def create_tasks(simulation_names: Iterable[str]) -> dict[str, Task]:
        return {
            f"{name}-{number}": task
            for name in simulation_names
            for number, task in simulations[name].create_tasks(network_count).items()
        }

    arguments = {"command": f"reproduce {paper.name}", "models": network_count, **arguments}
    with open_checkpoint_directory(output_directory, arguments, inputs) as checkpoint_directory:

        def load_results(simulation_name: str) -> Iterator[Arrays]:
            return run_sweep(create_tasks([simulation_name]), checkpoint_directory, workers)

        for part in (paper.parts[name] for name in part_names):
            run_sweep(create_tasks(part.simulations), checkpoint_directory, workers, part.title)
        sections = {
            name: part.build_section(load_results)
            for name, part in paper.parts.items()
            if is_complete(create_tasks(part.simulations), checkpoint_directory)
        }
        staging_directory = checkpoint_directory / "report"
        shutil.rmtree(staging_directory, ignore_errors=True)
        result = write_report(paper, sections, staging_directory, arguments["seed"], network_count)
        write_provenance(staging_directory, inputs.fingerprints if inputs else {}, arguments)
        publish_report(staging_directory, output_directory)
        return replace(result, report=output_directory / REPORT_FILE)


def _select_parts(paper: Paper, only: str | Sequence[str] | None) -> list[str]:
    text = only if isinstance(only, str) else ",".join(() if only is None else only)
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    for name in names:
        if name in paper.unavailable:
            raise UserError(paper.unavailable[name])
        if name not in paper.parts:
            known = [*paper.parts, *paper.unavailable]
            raise UserError(
                f"The {paper.name} paper has no part '{name}'. {format_suggestion(name, known)}"
            )
    return names or list(paper.parts)
