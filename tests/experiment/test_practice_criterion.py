"""A practice that repeats until its criterion is met."""

import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.design import default_settings, make_schedule
from tempolearn.design.practice import compute_attempt_accuracies
from tempolearn.errors import UserError
from tempolearn.testing import SimulatedCrash, SimulatedScreen, get_scene_text

DESIGN = {"pairs": 10, "blocks": 1, "pairs_per_run": 5, "afc_trials": 6, "practice_trials": 4}
CRITERION = {"min_accuracy": 0.75, "max_attempts": 3}


class LearningParticipant(ContextParticipant):
    """Answers wrongly until told to practise again."""

    def __init__(self):
        super().__init__(accuracy=0)

    def react(self, scene):
        self.accuracy = 1 if "Once more" in get_scene_text(scene) else self.accuracy
        return super().react(scene)


@pytest.fixture
def study(tmp_path):
    sessions = [{"tasks": ["practice", "afc"]}]
    return Study.create(
        tmp_path, "context", 5, design=DESIGN, practice=CRITERION, sessions=sessions
    )


def get_accuracies(study, column="correct"):
    return Study.open(study).table("practice").groupby("practice_attempt")[column].mean().to_dict()


def test_practice_ends_with_the_first_attempt_that_meets_the_criterion(study):
    screen = SimulatedScreen(LearningParticipant())
    verdict = screen.run(study)
    assert get_accuracies(study) == {1: 0, 2: 1}
    texts = [get_scene_text(scene) for _, scene in screen.shown_scenes]
    assert sum("You got 0% right, and the aim is 75%" in text for text in texts) == 1
    assert (verdict.complete, verdict.warnings) == (True, ())
    assert Study.open(study).find_altered_files().empty


def test_resumed_practice_stops_at_max_attempts_and_is_reported(study):
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(ContextParticipant(accuracy=0), crash_at=15).run(study)
    assert 4 < len(Study.open(study).table("practice")) < 8
    verdict = SimulatedScreen(ContextParticipant(accuracy=0)).run(study, resume=True)
    assert list(Study.open(study).table("practice")["trial"]) == list(range(1, 13))
    assert get_accuracies(study) == {1: 0, 2: 0, 3: 0}
    assert verdict.complete
    assert "0%, 0%, 0%, and never reached min_accuracy (75%)" in str(verdict)


def test_mole_criterion_counts_hits(tmp_path):
    study = Study.create(
        tmp_path, "mole", 5, design={"rounds": 1, "practice_trials": 4}, practice=CRITERION
    )
    participant = MoleParticipant(delays=lambda number: 2.5 if number <= 2 else 0.3)
    SimulatedScreen(participant).run(study, task="practice")
    assert get_accuracies(study, "hit") == {1: 0.5, 2: 1}


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_criterion_only_appends_new_practice_trials(paradigm):
    settings = default_settings(paradigm, 3)
    plain, repeated = (
        make_schedule(s, 1) for s in (settings, settings.changed(practice=CRITERION))
    )
    for name in plain.tables.keys() - {"practice"}:
        assert plain.list_rows(name) == repeated.list_rows(name)
    first, rows = plain.list_rows("practice"), repeated.list_rows("practice")
    assert rows[: len(first)] == [row | {"practice_attempt": 1} for row in first]
    assert (
        len({tuple(part) for part in repeated.tables["practice"]["location"].reshape(3, -1)}) == 3
    )


def test_accuracy_counts_misses_as_wrong_and_leaves_out_spoiled_trials(study):
    planned = make_schedule(study.settings, 1).tables["practice"]
    outcomes = [(1, 0), (None, 0), (0, 1), (1, 0), (1, 0)]
    rows = [{"correct": correct, "spoiled": spoiled} for correct, spoiled in outcomes]
    assert compute_attempt_accuracies(planned, rows, "correct") == [2 / 3]


def test_criterion_without_a_practice_task_is_refused(tmp_path):
    with pytest.raises(UserError, match="no session has a practice task"):
        Study.create(tmp_path, "context", practice=CRITERION, sessions=[{"tasks": ["learning"]}])
