"""Writing trained networks as a study directory."""

import io
import shutil
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

import numpy as np
import pandas as pd
from torch import nn

from tempolearn.data.derivatives import MODEL_DIRECTORY
from tempolearn.data.export.privacy import redact_settings
from tempolearn.data.simulated import SimulatedSubject, write_simulated_study
from tempolearn.data.study import SETTINGS_FILE
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.schedule import Columns
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.modeling.adapter import HIDDEN_STATE, Tables
from tempolearn.modeling.hidden_states import write_hidden_states
from tempolearn.modeling.model_inputs import ModelInputs
from tempolearn.modeling.networks import save_network
from tempolearn.modeling.sweep import Arrays
from tempolearn.modeling.training_sessions import create_schedule_reader
from tempolearn.text_files import rename_atomically


def serialize_result(network: nn.Module, tables: Tables) -> Arrays:
    """Return the saved module under `weights`, and each column under `TABLE.COLUMN`."""
    weights = io.BytesIO()
    save_network(network, weights)
    return {"weights": np.frombuffer(weights.getvalue(), np.uint8)} | {
        f"{name}.{column}": values
        for name, table in tables.items()
        for column, values in table.items()
    }


def _deserialize_result(result: Arrays) -> tuple[bytes, Tables]:
    weights = result.pop("weights").tobytes()
    tables: Tables = {}
    for key, values in result.items():
        name, column = key.split(".", 1)
        tables.setdefault(name, {})[column] = values
    return weights, tables


def write_network_study(
    inputs: ModelInputs,
    network_settings: NetworkSettings,
    results: Iterator[Arrays],
    staging_directory: Path,
) -> None:
    """Write `results`, which are in the order of `inputs.sessions`, to `staging_directory`."""
    study, provenance = inputs.study, inputs.create_provenance(network_settings)
    model_directory = staging_directory.with_name(MODEL_DIRECTORY)
    for directory in (staging_directory, model_directory):
        shutil.rmtree(directory, ignore_errors=True)
    read_schedule = create_schedule_reader(study)
    details = study.participants().set_index("participant_id").filter([GROUP_COLUMN])
    derived_tables: dict[str, list[pd.DataFrame]] = {}

    def create_path(name: str, file_name: str) -> Path:
        (model_directory / name).mkdir(parents=True, exist_ok=True)
        return model_directory / name / file_name

    def create_subject(participant_id: str, result: Arrays) -> SimulatedSubject:
        weights, tables = _deserialize_result(result)
        create_path("networks", f"{participant_id}.pt").write_bytes(weights)
        trial_tables = {}
        for name, columns in tables.items():
            if name in study.tables:
                states = columns.pop(HIDDEN_STATE, None)
                trials = _describe_trials(columns, inputs.descriptions[participant_id].get(name))
                trial_tables[name] = trials
                if states is not None:
                    dataset_path = create_path("hidden_states", f"{participant_id}.hdf5")
                    rdm_path = create_path("rdms", f"{participant_id}.hdf5")
                    write_hidden_states(
                        dataset_path, rdm_path, participant_id, states, trials, inputs.grouping
                    )
            elif any(values.ndim > 1 for values in columns.values()):
                np.savez(create_path(name, f"{participant_id}.npz"), **columns)  # type: ignore[arg-type]
            else:
                table = {"participant_id": participant_id} | columns | {"source": "model"}
                derived_tables.setdefault(name, []).append(pd.DataFrame(table))
        fingerprint = inputs.sessions[participant_id].fingerprint
        record = provenance.model_copy(update={"trained_on": fingerprint})
        simulation = record.model_dump(exclude_none=True)
        schedule, cells = read_schedule(participant_id), dict(details.loc[participant_id].dropna())
        return SimulatedSubject(participant_id, schedule, trial_tables, simulation, cells)

    settings = study.settings.changed(network=network_settings.model_dump())
    networks = write_simulated_study(
        staging_directory,
        redact_settings(settings, include=()),
        "model",
        starmap(create_subject, zip(inputs.sessions, results, strict=True)),
        study.stimuli_directory,
    )
    for name, frames in derived_tables.items():
        write_sheet(pd.concat(frames), model_directory / f"{name}.csv")
    networks.derivatives.mkdir(exist_ok=True)
    rename_atomically(model_directory, networks.derivatives / MODEL_DIRECTORY)


def _describe_trials(columns: Columns, descriptions: pd.DataFrame | None) -> pd.DataFrame:
    """Replace the column `row`, if there is one, by the participant's columns for those rows."""
    trials = pd.DataFrame(columns)
    if "row" not in trials or descriptions is None:
        return trials
    described = descriptions.iloc[trials.pop("row")].reset_index(drop=True)
    return described.drop(columns=trials.columns, errors="ignore").join(trials)


def publish_network_study(staging_directory: Path, output_directory: Path) -> None:
    """Move the study into `output_directory`. The settings file marks completion, so it is last."""
    for path in sorted(staging_directory.iterdir(), key=lambda path: path.name == SETTINGS_FILE):
        # An interrupted call may have moved this directory already.
        shutil.rmtree(output_directory / path.name, ignore_errors=True)
        rename_atomically(path, output_directory / path.name)
