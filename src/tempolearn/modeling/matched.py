"""The `model` command: a network for each participant, trained on that participant's trials."""

import os
import shutil
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tempolearn.data.derivatives import find_withdrawn_networks, remove_networks
from tempolearn.data.network_sets import is_finished, is_sweep, read_set_names, write_set_names
from tempolearn.data.study import Study
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.schedule import create_rng
from tempolearn.errors import UserError
from tempolearn.modeling.adapter import HIDDEN_STATE, NetworkAdapter
from tempolearn.modeling.arguments import parse_path, require_factory, require_type
from tempolearn.modeling.checkpoints import (
    CHECKPOINT_DIRECTORY,
    RunInputs,
    open_checkpoint_directory,
    require_empty_directory,
)
from tempolearn.modeling.model_inputs import ModelInputs, read_model_inputs
from tempolearn.modeling.network_grid import change_network_settings, expand_grid
from tempolearn.modeling.network_study import (
    publish_network_study,
    serialize_result,
    write_network_study,
)
from tempolearn.modeling.networks import NetworkFactory
from tempolearn.modeling.sweep import Arrays, Task, Workers, run_sweep
from tempolearn.modeling.training_sessions import TrainingSession

RESULT_DIRECTORY = Path(CHECKPOINT_DIRECTORY, "networks")

# A user's module draws from torch's global generator, which a Dask worker's threads share.
_TORCH_GENERATOR_LOCK = threading.Lock()


def model_study(
    study: Study | Path | str,
    out: Path | str,
    pilot: bool = False,
    *,
    network: NetworkFactory | None = None,
    settings: Mapping[str, Any] | None = None,
    hidden_states: bool = False,
    conditions: Sequence[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Train a network for each participant, and write them as a study with the same IDs.

    A network learns its participant's sessions in order, and takes each session's tests. It gets
    only the trials that the participant reached. Participants with `exclude` 1, or with fewer than
    two trials of the main task, get no network. A rerun resumes, and deletes the networks of
    participants who have withdrawn since.

    Parameters
    ----------
    study
        The participants' study. Its `[network]` section configures the networks.
    out
        A new directory, or that of the same run.
    pilot
        Use the pilot sessions.
    network
        A class or function that takes the input and output sizes and returns a torch module
        (see `Network.forward`). By default, `Network`.
    settings
        Overrides of the `[network]` settings, such as `{"hidden_units": 50}`.
    hidden_states
        Also save each trial's hidden state, and dissimilarity matrices, for rsatoolbox.
    conditions
        The columns of the main table that define the matrices' conditions. It implies
        `hidden_states`. By default, the paradigm chooses them.
    seed
        Replaces the study's seed for the initial weights and the sampled responses.
    jobs
        The number of cores. By default, all.
    scheduler
        The address of a Dask scheduler to run on.

    Returns
    -------
    Study
        The networks. `derivatives/model` holds their weights and the paradigm's further tables.
        Each session record holds the session ID and checksums of the participant's data, the
        settings, the module and the seed.

    Raises
    ------
    UserError
        If an argument is invalid, the study has no trials, or `out` holds other data or a run that
        was made from other data or arguments.
    """
    _check_arguments(study, pilot, network, hidden_states, conditions)
    require_type("settings", settings, Mapping | None, "a dictionary of [network] settings")
    study, output_directory = Study.open(study, pilot), parse_path("out", out)
    network_settings = change_network_settings(study.settings, settings or {}, network is not None)
    workers = Workers(jobs, scheduler, threads=network is None)
    _apply_withdrawals(study, [output_directory])
    inputs = read_model_inputs(study, seed, network, hidden_states, conditions)
    with ExitStack() as locks:
        _lock_set(locks, inputs, output_directory, network_settings)
        _train_sets(inputs, output_directory, {".": network_settings}, workers)
    return Study.open(output_directory)


def sweep_study(
    study: Study | Path | str,
    out: Path | str,
    grid: Mapping[str, Any],
    pilot: bool = False,
    *,
    network: NetworkFactory | None = None,
    hidden_states: bool = False,
    conditions: Sequence[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Study]:
    """Run `model_study` for every combination of some `[network]` settings.

    Each set of networks is a subdirectory of `out`. A rerun resumes, and may add values.

    Parameters
    ----------
    study
        The participants' study. Settings that `grid` omits come from its `[network]` section.
    out
        A new directory, or that of a sweep.
    grid
        Each setting's values, such as `{"cell": ["gru", "rnn"], "hidden_units": [50, 150]}`.
    pilot, network, hidden_states, conditions, seed, jobs, scheduler
        As in `model_study`.

    Returns
    -------
    dict
        The networks of each combination, by the name of their subdirectory.

    Raises
    ------
    UserError
        As in `model_study`, or if `grid` has no combination or more than 200.
    """
    _check_arguments(study, pilot, network, hidden_states, conditions)
    require_type("grid", grid, Mapping, "a dictionary from [network] settings to their values")
    study, output_directory = Study.open(study, pilot), parse_path("out", out)
    sets = expand_grid(study.settings, grid, network is not None)
    workers = Workers(jobs, scheduler, threads=network is None)
    earlier_names = read_set_names(output_directory)
    _apply_withdrawals(study, [output_directory / name for name in earlier_names])
    inputs = read_model_inputs(study, seed, network, hidden_states, conditions)
    if not is_sweep(output_directory):
        require_empty_directory(output_directory)
        write_set_names(output_directory, list(sets))
    with ExitStack() as locks:
        for name, network_settings in sets.items():
            _lock_set(locks, inputs, output_directory / name, network_settings)
        finished_names = [name for name in earlier_names if is_finished(output_directory / name)]
        write_set_names(output_directory, list(dict.fromkeys([*finished_names, *sets])))
        _train_sets(inputs, output_directory, sets, workers)
    return {name: Study.open(output_directory / name) for name in sets}


def _check_arguments(
    study: object, pilot: object, network: object, hidden_states: object, conditions: object
) -> None:
    require_type("study", study, Study | str | os.PathLike, "a Study or a path")
    require_type("pilot", pilot, bool | np.bool_, "True or False")
    require_factory("network", network)
    require_type("hidden_states", hidden_states, bool | np.bool_, "True or False")
    require_type("conditions", conditions, Sequence, "a list of column names")


def _apply_withdrawals(study: Study, set_directories: Iterable[Path]) -> None:
    """Delete the networks of withdrawn participants, before any check can reject the rerun."""
    for networks in map(Study.open, filter(is_finished, set_directories)):
        remove_networks(networks, find_withdrawn_networks(networks, study))


def _lock_set(
    locks: ExitStack, inputs: ModelInputs, directory: Path, settings: NetworkSettings
) -> None:
    """Lock `directory`. Raise `UserError` if it holds anything but the same run."""
    provenance = inputs.create_provenance(settings)
    arguments = {"command": "model"} | provenance.model_dump(include={"seed", "module", "network"})
    arguments["hidden states by"] = ", ".join(inputs.grouping.condition_columns) or "nothing"
    fingerprints = {key: session.fingerprint for key, session in inputs.sessions.items()}
    run_inputs = RunInputs.from_study(inputs.study, fingerprints)
    locks.enter_context(open_checkpoint_directory(directory, arguments, run_inputs))


def _train_sets(
    inputs: ModelInputs, root: Path, sets: Mapping[str, NetworkSettings], workers: Workers
) -> None:
    """Train and write the unfinished `sets`, whose keys are directories relative to `root`."""
    tasks = {
        name: _create_tasks(inputs, settings, name / RESULT_DIRECTORY)
        for name, settings in sets.items()
        if not is_finished(root / name)
    }
    for name in tasks:
        (root / name / RESULT_DIRECTORY).mkdir(exist_ok=True)
    # One queue for all sets keeps a cluster busy even if it has more workers than participants.
    all_tasks = {key: task for set_tasks in tasks.values() for key, task in set_tasks.items()}
    run_sweep(all_tasks, root, workers, "Training networks")
    for name, settings in sets.items():
        if name in tasks:
            staging_directory = root / name / CHECKPOINT_DIRECTORY / "study"
            results = run_sweep(tasks[name], root, workers)
            write_network_study(inputs, settings, results, staging_directory)
            publish_network_study(staging_directory, root / name)
        shutil.rmtree(root / name / RESULT_DIRECTORY, ignore_errors=True)


def _create_tasks(
    inputs: ModelInputs, settings: NetworkSettings, result_directory: Path
) -> dict[str, Task]:
    """Key the tasks by session, so that an interrupted run resumes after a `rename`."""
    keep_states = bool(inputs.grouping.condition_columns)
    return {
        str(result_directory / session.fingerprint.session_id): partial(
            _train_session,
            inputs.adapter,
            settings,
            session,
            inputs.seed,
            inputs.factory,
            keep_states,
        )
        for session in inputs.sessions.values()
    }


def _train_session(
    adapter: NetworkAdapter,
    settings: NetworkSettings,
    session: TrainingSession,
    seed: int,
    factory: NetworkFactory | None,
    keep_states: bool,
) -> Arrays:
    rng_factory = partial(create_rng, seed, session.slot)
    with _TORCH_GENERATOR_LOCK if factory else nullcontext():
        network, tables = adapter.train_network(settings, session.tables, rng_factory, factory)
    main_table = tables[adapter.table_names[0]]
    if not keep_states:
        main_table.pop(HIDDEN_STATE, None)
    elif HIDDEN_STATE not in main_table:
        raise UserError(
            f"--hidden-states: the paradigm's adapter returns no {HIDDEN_STATE} column."
        )
    return serialize_result(network, tables)
