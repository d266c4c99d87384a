"""One physical press acts on at most one screen."""

from dataclasses import replace

import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.experiment.adapters.key_repeats import RepeatDetector
from tempolearn.experiment.devices import EditEvent, TextEvent
from tempolearn.paradigms.context.tasks.reconstruction import FINISH
from tempolearn.testing import Click, PressKey, SendEvent, SimulatedScreen, get_scene_text


class ScriptedTypist(ContextParticipant):
    """Answers yes by holding f for 1.2 s, then sends `events` to the first typed question."""

    def __init__(self, *events):
        super().__init__()
        self.events = events

    def react(self, scene):
        if "Did you notice" in get_scene_text(scene) and "noticed" not in self.answered_questions:
            self.answered_questions.add("noticed")
            repeats = [SendEvent(0.35 + k / 30, TextEvent(0, "f", True)) for k in range(29)]
            return [PressKey(0.1, "f"), SendEvent(0.1, TextEvent(0, "f")), *repeats]
        return super().react(scene)

    def _type_answer(self, about_rules):
        if about_rules or about_rules in self.answered_questions:
            return super()._type_answer(about_rules)
        self.answered_questions.add(about_rules)
        return [SendEvent(1.5 + k / 20, event) for k, event in enumerate(self.events)]


def create_events(*parts):
    """Return the events of `parts`: text, or the name of an editing key in angle brackets."""
    return [
        event
        for part in parts
        for event in (
            [EditEvent(0, part[1:-1])] if part[0] == "<" else [TextEvent(0, c) for c in part]
        )
    ]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (create_events("hello"), "hello"),
        ([*create_events("so"), *[TextEvent(0, "o", True)] * 3], "soooo"),
        ([*create_events("hello", "<backspace>"), *[EditEvent(0, "backspace", True)] * 2], "he"),
        (create_events("hllo", "<home>", "<right>", "e", "<end>", "!"), "hello!"),
        (create_events("xhi", "<left>", "<left>", "<left>", "<left>", "<delete>"), "hi"),
        (create_events("a", "<delete>", "<home>", "<backspace>"), "a"),
        (create_events("cafe\u0301", "<backspace>"), "caf"),
        (create_events("a👩‍👩‍👧", "<backspace>", "b"), "ab"),
        (
            create_events("a  c", "<previous_word>", "b ", "<text_start>", "<next_word>", "-"),
            "a  -b c",
        ),
    ],
)
def test_typed_answer_has_its_edits_and_no_repeat_of_an_earlier_key(tmp_path, events, expected):
    study = Study.create(tmp_path / "study", "context", 5)
    SimulatedScreen(ScriptedTypist(*events, TextEvent(0, "\r"))).run(study, task="awareness")
    assert list(study.table("awareness").answer) == ["yes", expected, "=1+1"]


def test_double_click_answers_one_similarity_trial(tmp_path):
    class DoubleClicker(MoleParticipant):
        def react(self, scene):
            actions = super().react(scene)
            if actions and isinstance(actions[0], Click):
                return [replace(actions[0], delay_s=delay) for delay in (0.9, 1.39)]
            return actions

    study = Study.create(tmp_path / "study", "mole", 5, design={"similarity_trials": 7})
    SimulatedScreen(DoubleClicker()).run(study, task="similarity")
    assert list(study.table("similarity").response_time) == [0.9] * 7


def test_speeded_trial_accepts_a_click_soon_after_an_anticipation(tmp_path):
    class Anticipator(MoleParticipant):
        def react(self, scene):
            actions = super().react(scene)
            # Trials 13 to 15 are all in the centre, 0.8 s apart at this pace.
            return (
                [*actions, replace(actions[0], delay_s=0.7)]
                if actions and self.target_count == 13
                else actions
            )

    study = Study.create(tmp_path / "study", "mole", 5, design={"rounds": 1, "games_per_round": 1})
    SimulatedScreen(Anticipator()).run(study, task="game")
    assert list(study.table("game").response_time) == [0.3] * 27


def test_double_click_does_not_confirm_finish(tmp_path):
    participant, study = ContextParticipant(), Study.create(tmp_path / "study", "context", 5)
    participant.has_reconstructed = True
    screen = SimulatedScreen(participant)
    for time in (102, 102.45, 110):
        screen.send(Click(time, FINISH.x, FINISH.y))
    screen.run(study, task="reconstruction")
    assert screen.shown_scenes[-1][0] > 110


@pytest.mark.parametrize("text_precedes_press", [False, True], ids=["windows_x11", "macos"])
def test_repeat_detector_separates_double_letters_from_repeats(text_precedes_press):
    detector = RepeatDetector()

    def press(letter):
        if not text_precedes_press:
            detector.press_key(ord(letter))
        is_repeat = detector.is_repeat(letter)
        if text_precedes_press:
            detector.press_key(ord(letter))
        return is_repeat

    assert not press("l")
    detector.release_key(ord("l"))
    assert not press("l")
    assert detector.is_repeat("l")
    assert not press("o")
    detector.release_key(ord("l"))
    assert detector.is_repeat("o")
