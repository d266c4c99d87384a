"""Sweeps over settings, saved hidden states, and the comparison of several sets."""

import h5py
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

from tempolearn.analysis.networks import load_network_sets
from tempolearn.analysis.sample import load_sample
from tempolearn.cli import app
from tempolearn.data import Study, withdraw_participant
from tempolearn.errors import UserError
from tempolearn.modeling import Network, load_network, matched, model_study, sweep_study
from tempolearn.modeling.hidden_states import StateGrouping, write_hidden_states
from tempolearn.synthetic import simulate

SETTINGS = {
    "design": {"pairs": 80, "pairs_per_run": 10},
    "network": {"hidden_units": 8, "likelihood_networks": 0},
}


def create_cohort(directory):
    design = Study.create(directory / "design", "context", 13, **SETTINGS)
    return simulate(design, 3, directory / "cohort")


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return create_cohort(tmp_path_factory.mktemp("sets"))


def run_model(study, out, *options):
    return CliRunner().invoke(app, ["model", str(study.path), "--out", str(out), *options])


def test_sweep_trains_and_names_each_combination(cohort, tmp_path):
    options = ["--set", "cell=GRU, rnn", "--set", "init_bound=.20,0.2", "--set", "init_bound=1"]
    assert run_model(cohort, tmp_path / "sweep", *options).exit_code == 0
    assert run_model(cohort, tmp_path / "one", "--set", "hidden_units=5").exit_code == 0
    directories = [tmp_path / "sweep", tmp_path / "one", tmp_path / "sweep/cell-rnn_init_bound-1.0"]
    sets = {each.name: each for each in load_network_sets(directories, load_sample(cohort))}
    assert list(sets) == [
        "gru-8_init_bound-0.2",
        "gru-8_init_bound-1.0",
        "rnn-8_init_bound-0.2",
        "rnn-8_init_bound-1.0",
        "gru-5_init_bound-0.6",
    ]
    networks = sets["rnn-8_init_bound-0.2"]
    assert load_network(networks.study.derivatives / "model/networks/sub-001.pt").cell == "rnn"
    single = model_study(cohort, tmp_path / "single", settings={"cell": "rnn", "init_bound": 0.2})
    trials = cohort.table("learning")
    np.testing.assert_array_equal(
        networks.read_surprisal(trials[::-1]), single.table("learning")["surprisal"][::-1]
    )


def test_sweep_resumes_extends_and_matches_cluster(cohort, tmp_path, monkeypatch):
    train_session, calls = matched._train_session, []

    def interrupt_once(*arguments):
        calls.append((arguments[1].hidden_units, arguments[2].slot))
        if len(calls) == 5:
            raise KeyboardInterrupt
        return train_session(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(matched, "_train_session", interrupt_once)
        with pytest.raises(KeyboardInterrupt):
            sweep_study(cohort, tmp_path / "local", {"hidden_units": [4, 6]}, jobs=1)
        with pytest.raises(UserError, match="lacks 2 of its 2 sets"):
            load_network_sets(tmp_path / "local", load_sample(cohort))
        local = sweep_study(cohort, tmp_path / "local", {"hidden_units": np.array([4, 6])}, jobs=1)
        sweep_study(cohort, tmp_path / "local", {"hidden_units": [6, 7]}, jobs=1)
    assert calls[5:] == [(6, 2), (6, 3), (7, 1), (7, 2), (7, 3)]
    assert len(load_network_sets(tmp_path / "local", load_sample(cohort))) == 3

    options = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster:
        grid, address = {"hidden_units": [4, 6]}, cluster.scheduler_address
        remote = sweep_study(cohort, tmp_path / "remote", grid, scheduler=address)
    for name, networks in local.items():
        pd.testing.assert_frame_equal(remote[name].table("learning"), networks.table("learning"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"hiden_units": [4]}}, "hidden_units"),
        ({"grid": {"hidden_units": [4, 0]}}, "hidden_units"),
        ({"grid": {"hidden_units": []}}, "got 0"),
        ({"grid": {"hidden_units": range(2, 1000), "epochs": range(1, 1000)}}, "got 997,002"),
        ({"grid": {"cell": "rnn"}, "network": Network}, "only to the built-in network"),
        ({"grid": {"epochs": 1}, "conditions": ["contxt"]}, "Did you mean 'context'"),
    ],
)
def test_invalid_sweep_is_rejected_before_writing(cohort, options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        sweep_study(cohort, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_sweep_never_writes_into_other_data(cohort):
    with pytest.raises(UserError, match="holds other data"):
        sweep_study(cohort, cohort.path, {"epochs": [1, 2]})


def test_hidden_states_give_stored_dissimilarities(cohort, tmp_path):
    assert (
        run_model(cohort, tmp_path, "--hidden-states", "--set", "learning_rate=1e-12").exit_code
        == 0
    )
    directory, trials = tmp_path / "derivatives/model", cohort.table("learning", "002")[:-1]
    with h5py.File(directory / "hidden_states/sub-002.hdf5") as file:
        states = file["measurements"][:]
        assert file["obs_descriptors"].attrs["context"].tolist() == trials["context"].tolist()
    network = load_network(directory / "networks/sub-002.pt")
    inputs = network.readout.weight.new_tensor(np.eye(11)[trials["object"][:40] - 1])
    np.testing.assert_allclose(states[:40], network(inputs[None])[1][0].detach(), atol=1e-5)

    last = trials[trials["block"] == 4]
    means = pd.DataFrame(states).groupby([last["context"], last["object"]]).mean()
    with h5py.File(directory / "rdms/sub-002.hdf5") as file:
        assert file["rdm_descriptors/block"][:].tolist() == [1, 2, 3, 4]
        labels = file["pattern_descriptors"].attrs["condition"].tolist()
        assert labels == [f"{context} {number:.0f}" for context, number in means.index]
        expected = 1 - np.corrcoef(means)[np.triu_indices(20, 1)]
        np.testing.assert_allclose(file["dissimilarities"][3], expected, atol=1e-5)
    assert "hidden states by was context, object" in str(
        run_model(cohort, tmp_path, "--set", "learning_rate=1e-12").exception
    )


def test_absent_condition_has_nan_dissimilarity(tmp_path):
    trials = pd.DataFrame({"word": ["ñá", "bi", None, "bi"], "block": [1, 1, 1, 2]})
    states, paths = np.eye(4), (tmp_path / "states.hdf5", tmp_path / "rdms.hdf5")
    write_hidden_states(*paths, "sub-1", states, trials, StateGrouping(("word",), "block"))
    with h5py.File(paths[1]) as file:
        assert file["pattern_descriptors"].attrs["word"].tolist() == ["bi", "ñá"]
        np.testing.assert_allclose(file["dissimilarities"], [[4 / 3], [np.nan]])


def test_withdrawal_deletes_files_in_every_set(tmp_path):
    cohort, out = create_cohort(tmp_path), tmp_path / "sweep"
    sweep_study(cohort, out, {"likelihood_networks": [0, 1]}, hidden_states=True)
    assert len(list(out.rglob("sub-002.*"))) == 7
    withdraw_participant(cohort, "002")
    sweep_study(cohort, out, {"likelihood_networks": [0]}, hidden_states=True)
    assert not list(out.rglob("sub-002*"))
    assert len(list(out.rglob("sub-001.*"))) == 7
