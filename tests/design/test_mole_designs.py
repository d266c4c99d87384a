"""Whack-a-mole with other probe counts, and with tasks left out."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig.participants import MoleParticipant

from tempolearn.data import Study, study_status
from tempolearn.design import default_settings, make_schedule
from tempolearn.testing import SimulatedScreen, get_scene_text

PAPER = default_settings("mole", 0)


@given(st.integers(1, 4), st.integers(1, 8), st.integers(0, 8), st.integers(0, 8), st.floats(0, 1))
@settings(max_examples=40)
def test_each_game_has_its_number_of_probes(rounds, games, earlier, last, trial_2_share):
    design = {
        "rounds": rounds,
        "games_per_round": games,
        "probes_per_game": earlier,
        "last_round_probes": last,
        "trial_2_share": trial_2_share,
        "similarity_trials": 7,
    }
    probes = pd.DataFrame(make_schedule(PAPER.changed(design=design), 3).tables["prediction"])
    counts = probes.groupby("games_played").trial.nunique()
    expected = [earlier] * games * (rounds - 1) + [last] * games
    assert counts.reindex(range(1, len(expected) + 1), fill_value=0).tolist() == expected
    assert len(probes) == sum(expected)


def test_later_session_has_new_trials_on_the_same_rules():
    study = PAPER.changed(sessions=[{"tasks": ["game", "similarity"]}] * 2)
    first, second = (make_schedule(study, 2, session=number) for number in (1, 2))
    is_same = {name: first.list_rows(name) == second.list_rows(name) for name in first.tables}
    assert [name for name in is_same if not is_same[name]] == ["game", "prediction", "similarity"]


@pytest.mark.parametrize(
    ("tasks", "probe_count"), [(["game"], 1), (["game", "similarity"], 0), (["similarity"], 1)]
)
def test_session_without_a_task_is_usable_and_does_not_announce_it(tmp_path, tasks, probe_count):
    design = {
        "rounds": 1,
        "games_per_round": 1,
        "last_round_probes": probe_count,
        "similarity_trials": 7,
    }
    study = Study.create(tmp_path / "s", "mole", 1, design=design, sessions=[{"tasks": tasks}])
    screen = SimulatedScreen(MoleParticipant())
    assert screen.run(study).usable
    assert study_status(study).cells["usable"].sum() == 1
    text = " ".join(get_scene_text(scene) for _, scene in screen.shown_scenes)
    assert ("Afterwards we will ask" in text) == (tasks == ["game", "similarity"])
    has_probes = bool(probe_count) and "game" in tasks
    assert ("question marks" in text) == ("wins 750 points" in text) == has_probes
    assert len(study.table("prediction")) == has_probes
