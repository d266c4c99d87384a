"""Trial-by-trial surprisal of a fitted learner or of networks, for the export of scanner runs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.analysis.networks import load_networks
from tempolearn.analysis.sample import Sample, load_sample
from tempolearn.data.derivatives import FIT_DIRECTORY, PROVENANCE_FILE
from tempolearn.data.export.scanner_events import Modulator
from tempolearn.data.provenance import SessionFingerprint
from tempolearn.data.study import Study
from tempolearn.errors import UserError
from tempolearn.learners.builtin import compute_surprisal, get_learner
from tempolearn.learners.learner import adapt_to_stream
from tempolearn.learners.trial_tables import (
    build_stream,
    drop_unknown_stimuli,
    get_stream_columns,
    list_trial_keys,
)
from tempolearn.schema import OPTIONAL, Column


def compute_modulators(
    study: Study, learner: str | None, networks: Path | str | None
) -> list[Modulator]:
    """Return surprisal in bits under `learner`, as fitted in derivatives/fit, and `networks`.

    Raises
    ------
    UserError
        If the learner was not fitted, or the fit or the networks are of other data.
    """
    table_name = get_stream_columns(study.definition).table
    sample = load_sample(study)
    trials = sample.all_tables[table_name]
    keys = ["participant_id", *list_trial_keys(trials, study.tables[table_name])]
    bits_by_source = {}
    if learner is not None:
        source = f"the learner {learner}, with the participant's fitted parameters"
        bits_by_source["learner", source] = _compute_learner_surprisal(sample, trials, learner)
    if networks is not None:
        nats = load_networks(networks, sample).read_surprisal(trials)
        bits_by_source["network", "the participant's network"] = nats / np.log(2)
    return [
        Modulator(
            Column(f"{name}_surprisal", "number", f"-log2 p under {source}.", "bit", **OPTIONAL),
            pd.Series(bits, pd.MultiIndex.from_frame(trials[keys])),
        )
        for (name, source), bits in bits_by_source.items()
    ]


def _compute_learner_surprisal(sample: Sample, trials: pd.DataFrame, name: str) -> np.ndarray:
    """Return a value per row of `trials`, which is NaN for a participant without a fit."""
    learner = get_learner(name)
    estimates, cue = _read_fit(sample, learner.name)
    columns = replace(get_stream_columns(sample.study.definition), cue=cue)
    bits = pd.Series(np.nan, trials.index)
    for participant_id, rows in drop_unknown_stimuli(trials, columns).groupby("participant_id"):
        if (own := estimates.get(participant_id)) is not None:
            stream = build_stream(rows, columns)
            grid = adapt_to_stream(learner, stream).grid
            # A learner is defined only on its grid, such as whole numbers for an order.
            parameters = {
                key: float(grid[key][np.abs(grid[key] - value).argmin()])
                for key, value in own.items()
                if key in grid
            }
            bits[rows.index] = compute_surprisal(learner, stream, parameters).ravel()
    return bits.to_numpy()


def _read_fit(sample: Sample, learner: str) -> tuple[dict[str, dict[str, float]], str | None]:
    """Return the parameter estimates of `learner` by participant ID, and the fit's cue column."""
    study = sample.study
    directory = study.derivatives / FIT_DIRECTORY
    remedy = f'Run: tempolearn fit "{study.path}"{" --pilot" * study.pilot} --learner {learner}'
    try:
        provenance = json.loads((directory / PROVENANCE_FILE).read_bytes())
        fitted_ids = pd.read_csv(directory / "fits.csv").query("learner == @learner")
        parameters = pd.read_csv(directory / "parameters.csv").query("learner == @learner")
        sessions = {
            key: SessionFingerprint.model_validate(provenance["sessions"][key])
            for key in fitted_ids["participant_id"]
        }
    except (OSError, ValueError, KeyError, NameError) as error:
        raise UserError(f"{directory} has no readable fit. {remedy}") from error
    if not sessions:
        raise UserError(f"{directory} has no fit of the learner {learner}. {remedy}")
    estimates = {}
    for key, current in sample.fingerprints.items():
        if (session := sessions.get(key)) is None:
            continue
        shared_tables = {n: each for n, each in session.tables.items() if n in current.tables}
        if cause := session.model_copy(update={"tables": shared_tables}).describe_mismatch(current):
            raise UserError(f"When {key} was fitted, {cause}. {remedy}")
        own = parameters[parameters["participant_id"] == key]
        estimates[key] = dict(zip(own["parameter"], own["estimate"], strict=True))
    return estimates, provenance.get("cue")
