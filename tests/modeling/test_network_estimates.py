"""Estimating each participant's init bound from response times and choices."""

from dataclasses import replace

import numpy as np
import pytest

from tempolearn.analysis.network_estimates import (
    build_estimate_output,
    create_candidate_learner,
    estimate_expected_surprisal,
)
from tempolearn.analysis.networks import load_network_sets
from tempolearn.analysis.sample import load_sample
from tempolearn.data import Study
from tempolearn.data.candidate_networks import CandidateNetworks
from tempolearn.errors import UserError
from tempolearn.learners.learner import evaluate_surprisal
from tempolearn.learners.simulation import SimulationSettings, draw_response_times
from tempolearn.learners.stream import create_stream
from tempolearn.modeling import model_study
from tempolearn.synthetic import simulate


def test_response_times_recover_planted_bound(tmp_path):
    network = {"hidden_units": 24, "likelihood_networks": 2}
    design = Study.create(tmp_path / "design", "context", 5, network=network)
    cohort = simulate(design, 2, tmp_path / "cohort")
    (networks,) = load_network_sets(model_study(cohort, tmp_path / "fitted"), load_sample(cohort))
    # sub-001 follows a new network of bound 0.08, and sub-002 the expected surprisal at bound 0.6.
    # New networks of higher bounds are recovered only at the rates that `reproduce` measures.
    settings = {"init_bound": 0.08, "likelihood_networks": 0}
    truth = model_study(cohort, tmp_path / "truth", settings=settings, seed=9)
    streams, rng = {}, np.random.default_rng(0)
    for participant_id, trials in truth.table("learning").groupby("participant_id"):
        stream = create_stream(trials["object"], block=trials["block"])
        bits = trials["surprisal"].fillna(2).to_numpy() / np.log(2)
        if participant_id == "sub-002":
            path = networks.study.derivatives / "model/candidates/sub-002.npz"
            learner = create_candidate_learner(CandidateNetworks.load(path), stream)
            bits = evaluate_surprisal(learner, stream)[:, 3].astype(float)
        times = draw_response_times(bits, stream, rng, SimulationSettings(50, noise_sd_ms=30))
        streams[participant_id] = replace(stream, outcome=times)

    _, tables = build_estimate_output([networks], streams)
    low, high = tables["network_estimates"].query("evidence == 'combined'")["most_likely"]
    assert low <= 0.2
    assert high == 0.6
    posterior = tables["network_posteriors"].pivot(
        index=["participant_id", "value"], columns="evidence", values="probability"
    )
    product = posterior["choices"] * posterior["response_times"]
    expected = product / product.groupby("participant_id").transform("sum")
    np.testing.assert_allclose(posterior["combined"], expected, atol=1e-9)

    assert build_estimate_output(load_network_sets(truth, load_sample(cohort)), streams) == ([], {})
    (networks.study.derivatives / "model/candidates/sub-001.npz").write_bytes(b"PK")
    with pytest.raises(UserError, match=r"sub-001\.npz cannot be read"):
        build_estimate_output([networks], streams)


def test_expected_surprisal_removes_network_noise():
    rng = np.random.default_rng(1)
    shared, trend = rng.normal(size=(2, 2000, 1, 1))
    surprisal = shared + 5 * trend + rng.normal(size=(2000, 2, 3)) * np.array([[0.01], [4]])
    expected = estimate_expected_surprisal(surprisal, trend[:, 0])
    assert np.std(expected - shared[:, 0], axis=0).max() < 0.2
