"""A network for each participant of a study."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from rig.participants import ContextParticipant, MoleParticipant
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study
from tempolearn.errors import UserError
from tempolearn.modeling import Network, load_network, matched, model_study
from tempolearn.paradigms.context.analysis.scores import afc_accuracy
from tempolearn.paradigms.mole.analysis.scores import (
    compute_sensitivity,
    compute_similarity_accuracy,
)
from tempolearn.synthetic import simulate
from tempolearn.testing import SimulatedCrash, SimulatedScreen

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "modeling" / "own_lstm.py"))
QUICK = {
    "context": {"design": {"pairs": 80, "pairs_per_run": 10}, "network": {"hidden_units": 16}},
    "mole": {"design": {"rounds": 2}, "network": {"rounds": 3, "hidden_units": 16}},
}


def create_cohort(directory, paradigm, n=2, **changes):
    return simulate(
        Study.create(directory / "design", paradigm, 13, **changes), n, directory / "étude 1"
    )


def read_files(study):
    paths = [p for p in study.path.rglob("*") if p.is_file() and ".progress" not in p.parts]
    return {path.relative_to(study.path): path.read_bytes() for path in paths}


def read_derived_table(study, name):
    return pd.read_csv(study.derivatives / "model" / f"{name}.csv")


def test_context_networks_use_participant_trials(tmp_path):
    participants = create_cohort(
        tmp_path, "context", network={"init_bound": 0.08, "likelihood_networks": 2}
    )
    result = CliRunner().invoke(
        app, ["model", str(participants.path), "--out", str(tmp_path / "nets")]
    )
    assert result.exit_code == 0, result.output
    networks = Study.open(tmp_path / "nets")
    assert networks.source == "model"
    for name, columns in {"learning": ["object"], "afc": ["lead_in", "cue", "lure"]}.items():
        same = ["participant_id", "trial", "context", *columns]
        pd.testing.assert_frame_equal(networks.table(name)[same], participants.table(name)[same])
        assert networks.table(name)["response_time"].isna().all()

    learning, afc = networks.table("learning"), networks.table("afc")
    assert learning.loc[learning["surprisal"].isna(), "trial"].tolist() == [1, 1]
    late = learning.query("block == 4").groupby(["position", "pair_type"])["surprisal"].mean()
    assert late[2, "independent"] < 0.3 < late[2, "dependent"] < 1.2 < late[1].min()
    assert afc_accuracy(afc).mean()[["B_direct", "A_direct"]].round().tolist() == [1, 0]
    assert (afc["correct"] == (afc["choice"] == afc["target"])).all()

    saved = load_network(networks.derivatives / "model" / "networks" / "sub-002.pt")
    trial = afc.iloc[-1]
    shown = [int(number) - 1 for number in [*trial["lead_in"].split(), trial["cue"]]]
    p = saved(torch.eye(11)[shown][None])[0][0, -1].softmax(0).detach().numpy()
    target, lure = p[trial["target"] - 1], p[trial["lure"] - 1]
    assert trial["choice_probability"] == pytest.approx(target / (target + lure), abs=1e-5)

    # The networks now play the participants, whose bound and lack of context are known.
    again = model_study(networks, tmp_path / "again", seed=5)
    likelihood = read_derived_table(again, "init_bound_likelihood").groupby("init_bound")[
        "log_likelihood"
    ]
    assert likelihood.sum().idxmax() in (0.08, 0.2)
    by_observer = read_derived_table(again, "observers").groupby("observer")["log_likelihood"].sum()
    assert by_observer.idxmin() == "bayesian"


def test_mole_networks_learn_participant_rules(tmp_path):
    participants = create_cohort(tmp_path, "mole", network={"noise": 0.1, "rounds": 80, "draws": 3})
    networks = model_study(participants, tmp_path / "nets")
    game, probes, triads = map(networks.table, ("game", "prediction", "similarity"))
    assert game["location"].equals(participants.table("game")["location"])
    assert (game["surprisal"].isna() == (game["trial"] == 1)).all()
    by_round = game.groupby("round")["surprisal"].mean()
    assert by_round[8] < by_round[1] - 0.3
    assert (
        probes.query("draw == 3")["target"].tolist()
        == participants.table("prediction")["target"].tolist()
    )
    assert (compute_sensitivity(probes) > 0.9).all(axis=None)
    assert probes.query("position == 2")["choice_probability"].mean() > 0.9
    expected = compute_similarity_accuracy(
        triads.assign(correct=triads["choice_probability"])
    ).mean()
    assert expected["attention"] > expected["same_vs_both"] > 0.56
    assert (triads["correct"] == (triads["choice"] == triads["target"])).all()
    assert ((triads["choice"] == triads["left"]) | (triads["choice"] == triads["right"])).all()


@pytest.mark.parametrize(
    ("paradigm", "participant_type", "task", "test"),
    [
        ("context", ContextParticipant, "learning", "afc"),
        ("mole", MoleParticipant, "game", "similarity"),
    ],
)
def test_incomplete_pilot_sessions_use_completed_trials(
    paradigm, participant_type, task, test, tmp_path
):
    study = Study.create(tmp_path / "study", paradigm, 13, network=QUICK[paradigm]["network"])
    pilot = Study.open(study, pilot=True)
    SimulatedScreen(participant_type()).run(pilot, "1")
    halfway = pilot.table(task)["onset"].median()
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(participant_type(), crash_at=halfway).run(pilot, "2")
    with pytest.raises(UserError, match="add --pilot"):
        model_study(study, tmp_path / "nets")
    networks = model_study(study, tmp_path / "nets", pilot=True)
    for name in (task, test):
        same = ["participant_id", "trial"]
        answered = networks.table(name)
        answered = answered[answered["draw"] == 1] if "draw" in answered else answered
        assert answered[same].to_numpy().tolist() == pilot.table(name)[same].to_numpy().tolist()
    complete, partial = networks.table(task)["participant_id"].value_counts()
    assert 1 < partial < complete


@pytest.mark.parametrize(
    ("paradigm", "design", "network"),
    [
        (
            "context",
            {"objects": 10, "pairs": 10, "blocks": 1, "pairs_per_run": 5, "afc_trials": 7},
            {"cell": "rnn", "epochs": 2, "truncation": 3, "likelihood_networks": 1},
        ),
        (
            "mole",
            {"rounds": 3, "games_per_round": 3, "groups": 28, "trial_2_share": 0},
            {"rounds": 1, "games_per_update": 8, "output": "softmax", "noise_at": "every_step"},
        ),
    ],
)
def test_model_supports_non_default_settings(paradigm, design, network, tmp_path):
    participants = create_cohort(
        tmp_path, paradigm, 1, design=design, network=network | {"hidden_units": 8}
    )
    networks = model_study(participants, tmp_path / "nets")
    task, test = ("learning", "afc") if paradigm == "context" else ("game", "prediction")
    assert len(networks.table(task)) == len(participants.table(task))
    assert networks.table(task).query("trial > 1")["surprisal"].gt(0).all()
    assert networks.table(test)["choice_probability"].between(0, 1).all()


def test_rerun_resumes_and_rejects_other_inputs(tmp_path, monkeypatch):
    participants = create_cohort(tmp_path, "context", 3, **QUICK["context"])
    before, complete = (
        read_files(participants),
        read_files(model_study(participants, tmp_path / "whole", jobs=2)),
    )
    train_session, slots = matched._train_session, []

    def interrupt_once(*arguments):
        slots.append(arguments[2].slot)
        if len(slots) == 3:
            raise KeyboardInterrupt
        return train_session(*arguments)

    monkeypatch.setattr(matched, "_train_session", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        model_study(participants, tmp_path / "nets", jobs=1)
    for _ in range(2):
        assert read_files(model_study(participants, tmp_path / "nets", jobs=1)) == complete
    assert slots == [1, 2, 3, 3]

    with pytest.raises(UserError, match="holds other data"):
        model_study(participants, participants.path)
    assert read_files(participants) == before
    with pytest.raises(UserError, match="seed was 13 and is now 1"):
        model_study(participants, tmp_path / "nets", seed=1)
    shutil.copy(*(next(participants.path.glob(f"sub-00{n}/beh/*afc*")) for n in (1, 2)))
    with pytest.raises(UserError, match="made from other data: for sub-002, the afc table"):
        model_study(participants, tmp_path / "nets")


@pytest.mark.parametrize("paradigm", QUICK)
def test_custom_module_replaces_built_in_network(paradigm, tmp_path, capsys):
    participants = create_cohort(tmp_path, paradigm, 1, **QUICK[paradigm])
    EXAMPLE["collected_study"](participants.path, tmp_path / "lstm")
    assert capsys.readouterr().out.endswith(": 1\n")
    networks = Study.open(tmp_path / "lstm")
    assert "lstm.weight_hh_l0" in torch.load(networks.derivatives / "model/networks/sub-001.pt")
    assert read_files(
        model_study(participants, tmp_path / "again", network=EXAMPLE["Lstm"])
    ) == read_files(networks)
    with pytest.raises(UserError, match="module was Lstm"):
        model_study(participants, tmp_path / "lstm", network=Network)


def test_example_lstm_learns_schedule(capsys):
    EXAMPLE["one_schedule"]()
    scores = dict(line.split() for line in capsys.readouterr().out.splitlines())
    assert np.float64(scores["indirect"]) > 0.9
