"""Networks for imported studies and for studies with several sessions."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.data import Study
from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.design import default_settings, make_schedule
from tempolearn.errors import UserError
from tempolearn.modeling import model_study
from tempolearn.paradigms.mole.design.rules import build_game_trials
from tempolearn.paradigms.mole.modeling.learner import group_by_game
from tempolearn.paradigms.mole.modeling.stored_games import UNSEEN, complete_games, infer_rules
from tempolearn.synthetic import simulate

SETTINGS = {
    "context": {
        "design": {"pairs": 80, "pairs_per_run": 10},
        "network": {"hidden_units": 16, "likelihood_networks": 1, "learning_rate": 0.01},
    },
    "mole": {
        "design": {"rounds": 2},
        "network": {"rounds": 20, "hidden_units": 32, "learning_rate": 0.01, "noise": 0.1},
    },
}
IMPORTED_COLUMNS = {
    "context": {
        "learning": ["trial", "object", "response_time"],
        "afc": ["trial", "trial_type", "lead_in", "cue", "target", "lure", "correct"],
    },
    "mole": {
        "game": ["games_played", "trial", "game", "location", "response_time"],
        "prediction": ["games_played", "trial", "choice"],
        "similarity": ["trial", "reference", "left", "right", "choice", "correct"],
    },
}


def create_cohort(directory, paradigm, **changes):
    design = Study.create(directory / "design", paradigm, 13, **SETTINGS[paradigm], **changes)
    return simulate(design, 1, directory / "cohort")


def import_cohort(directory, paradigm):
    cohort = create_cohort(directory, paradigm)
    tables = {name: cohort.table(name)[names] for name, names in IMPORTED_COLUMNS[paradigm].items()}
    participants = [ImportedParticipant("a", tables)]
    return cohort, write_imported_study(directory / "imported", cohort.settings, participants)


def test_imported_context_study_gets_networks(tmp_path):
    cohort, imported = import_cohort(tmp_path, "context")
    networks = model_study(imported, tmp_path / "networks", conditions=["object"])
    learning, afc = networks.table("learning"), networks.table("afc")
    assert learning["object"].tolist() == cohort.table("learning")["object"].tolist()
    assert learning["location"].isna().all()
    assert learning["surprisal"].count() == 159
    assert afc.query("trial_type != 'direct'")["correct"].mean() > 0.8
    assert (networks.derivatives / "model" / "init_bound_likelihood.csv").exists()


def test_imported_mole_study_gets_networks(tmp_path):
    cohort, imported = import_cohort(tmp_path, "mole")
    networks = model_study(imported, tmp_path / "networks", hidden_states=True)
    probes, triads = (networks.table(n).query("draw == 1") for n in ("prediction", "similarity"))
    assert (probes["congruence"] == "congruent").mean() > 0.85
    chose_target = triads["choice"].to_numpy() == cohort.table("similarity")["target"]
    assert (triads["correct"].to_numpy() == chose_target).all()


@pytest.mark.parametrize("slot", range(1, 9))
def test_inferred_rules_generate_scheduled_games(slot):
    tables = make_schedule(default_settings("mole", 2), slot, audit=False).tables
    games = group_by_game(tables["game"])

    def list_possible_games(rules):
        trials = build_game_trials(rules["games"], rules["pairs"], 400, np.random.default_rng(0))
        return np.unique(group_by_game(trials), axis=0)

    possible = list_possible_games(tables)
    np.testing.assert_array_equal(list_possible_games(infer_rules(games, "a")), possible)
    partial = np.where(np.arange(28) < 12, games[:1], UNSEEN)
    assert (complete_games(partial, possible) == possible).all(axis=1).any()
    games[5, 3] = games[5, 3] % 8 + 1
    with pytest.raises(UserError, match="must follow the two rules"):
        infer_rules(games, "a")


def test_context_network_takes_each_test_after_preceding_sessions(tmp_path):
    sessions = [{"tasks": ["afc", "learning"]}, {"tasks": ["afc"]}, {"tasks": ["learning", "afc"]}]
    cohort = create_cohort(tmp_path, "context", sessions=sessions)
    networks = model_study(cohort, tmp_path / "networks")
    for name, column in (("learning", "object"), ("afc", "lead_in")):
        same = ["session", "trial", column]
        pd.testing.assert_frame_equal(networks.table(name)[same], cohort.table(name)[same])
    afc = networks.table("afc").query("trial_type != 'direct'")
    before, after_one, after_two = afc.groupby("session")["choice_probability"].mean()
    assert before < 0.6 < after_one < after_two
    first, second = (
        networks.table("learning")
        .groupby("session")
        .head(40)
        .groupby("session")["surprisal"]
        .mean()
    )
    assert second < first - 0.5


def test_mole_network_plays_sessions_in_order(tmp_path):
    sessions = [{"tasks": ["game", "similarity"]}, {"tasks": ["game"]}]
    cohort = create_cohort(tmp_path / "two", "mole", sessions=sessions)
    networks = model_study(cohort, tmp_path / "networks")
    single = model_study(create_cohort(tmp_path / "one", "mole"), tmp_path / "single")
    for name, column in (("game", "surprisal"), ("similarity", "choice_probability")):
        assert networks.table(name, session=1)[column].equals(single.table(name)[column])
    first, second = networks.table("game").groupby("session")["surprisal"].mean()
    assert second < first
    assert networks.table("prediction")["session"].unique().tolist() == [1, 2]


def test_observer_infers_three_contexts_with_variable_runs(tmp_path):
    design = {"contexts": 3, "pairs": 720, "pairs_per_run": [20, 60], "lead_in": "other_pairs"}
    network = {"hidden_units": 16, "likelihood_networks": 1}
    study = Study.create(tmp_path / "design", "context", 13, design=design, network=network)
    cohort = simulate(study, 1, tmp_path / "cohort")
    networks = model_study(cohort, tmp_path / "networks")
    assert networks.table("afc")["context"].equals(cohort.table("afc")["context"])
    assert networks.table("learning")["surprisal"].count() == 1439
    observers = pd.read_csv(networks.derivatives / "model" / "observers.csv", index_col="observer")
    assert (
        observers.loc["bayesian", "dependent"] > 0.95 > observers.loc["context_blind", "dependent"]
    )


def test_mole_network_needs_no_tests(tmp_path):
    design = {"rounds": 1, "probes_per_game": 0, "last_round_probes": 0}
    study = Study.create(
        tmp_path / "design",
        "mole",
        13,
        design=design,
        sessions=[{"tasks": ["game"]}],
        network={"rounds": 1},
    )
    networks = model_study(simulate(study, 1, tmp_path / "cohort"), tmp_path / "networks")
    assert networks.table("game")["surprisal"].count() == 8 * 26
    assert networks.table("prediction").empty
