"""The task components on a simulated screen, through the API that a plugin uses."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from tempolearn.errors import UserError
from tempolearn.experiment import (
    Area,
    Button,
    ButtonQuestion,
    CompositeImage,
    FrameLoop,
    Option,
    ScheduledTrial,
    TextQuestion,
    ask_button_question,
    ask_text_question,
    create_rating_scale,
    show_message,
    wait_for_choice,
)
from tempolearn.testing import (
    Click,
    PressKey,
    SimulatedScreen,
    TypeText,
    find_drawables,
    get_scene_text,
)

OPTIONS = [Option("key", ("f", "left")), Option("area", area=Area("area", 100, 0, 50, 50))]
QUESTION = TextQuestion("Why?", "Press Enter", "Press Enter again", max_length=5)


@dataclass(frozen=True)
class LocationTrial(ScheduledTrial):
    location: int
    block: int = 1


def create_session(*actions):
    """Return a session whose `actions` are timed from its first flip."""
    screen = SimulatedScreen(None, crash_at=10)
    for action in actions:
        screen.send(action, screen.time + screen.period)
    return SimpleNamespace(frame_loop=FrameLoop(screen, screen), screen=screen)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([PressKey(0.2, "x"), PressKey(0.3, "left"), PressKey(0.301, "f")], ("key", 0.3)),
        ([Click(0.2, 0, 0), Click(0.4, 124, 0)], ("area", 0.4)),
        ([PressKey(-0.001, "f"), PressKey(0.9999, "f")], ("key", 0.9999)),
        ([PressKey(1.0001, "f")], None),
        ([], None),
    ],
)
def test_first_selection_inside_response_window_counts(actions, expected):
    session = create_session(*actions)
    response = wait_for_choice(session, OPTIONS, session.frame_loop.show(()), timeout_s=1)
    assert (response and (response.value, round(response.response_time, 6))) == expected


@pytest.mark.parametrize(("key", "expected"), [("n", True), ("m", False), ("y", True)])
def test_button_key_precedes_alternative_key(key, expected):
    buttons = (Button(False, "No", "m", ("n",)), Button(True, "Yes", "n", ("y",)))
    session = create_session(PressKey(0.1, key))
    assert ask_button_question(session, ButtonQuestion("Sure?", buttons)).value is expected


@pytest.mark.parametrize(("accepts_clicks", "expected"), [(True, 2), (False, 3)])
def test_rating_accepts_keypad_and_optionally_clicks(accepts_clicks, expected):
    scale = create_rating_scale("Sure?", ["No", "", "Yes"], accepts_clicks=accepts_clicks)
    session = create_session(Click(0.1, 0, 0), PressKey(0.2, "4"), PressKey(0.3, "num_3"))
    assert ask_button_question(session, scale).value == expected


@pytest.mark.parametrize("level_count", range(2, 10))
def test_rating_buttons_fit_the_layout_without_overlap(level_count):
    scene = create_rating_scale("Sure?", ["label"] * level_count).create_scene(2)
    buttons = [(button.background, x) for button, x, _ in scene[1:]]
    edges = [x + side * box.width / 2 for box, x in buttons for side in (-1, 1)]
    assert [-720, *edges, 720] == sorted({-720, *edges, 720})
    assert [index for index, (box, _) in enumerate(buttons, start=1) if box.outline] == [2]


def test_typing_past_max_length_is_ignored():
    session = create_session(TypeText(0.1, "abcdefg\bz\r"))
    assert ask_text_question(session, QUESTION).value == "abcdz"


def test_empty_answer_shows_second_hint():
    session = create_session(TypeText(0.1, " \r"), TypeText(1, "\r"))
    response = ask_text_question(session, QUESTION)
    assert (response.value, response.response_time) == ("", pytest.approx(1))
    assert get_scene_text(session.screen.shown_scenes[-1][1]).endswith("Press Enter again")


def test_message_lasts_for_its_duration():
    session = create_session()
    onset = show_message(session, "Wrong", 0.7)
    assert session.frame_loop.show(()) - onset == pytest.approx(0.7)
    assert get_scene_text(session.screen.shown_scenes[0][1]) == "Wrong"


def test_row_keeps_scheduled_columns_without_a_field():
    (trial,) = LocationTrial.from_rows([{"trial": 7, "location": 2}])
    row = trial.create_row(SimpleNamespace(correct=True))
    assert (trial.location, trial.block) == (2, 1)
    assert row == {"trial": 7, "location": 2, "correct": True}


def test_find_drawables_adds_the_offsets_of_composite_images():
    scene = create_rating_scale("Sure?", ["No", "Yes"]).create_scene()
    positions = [(x, y) for _, x, y in find_drawables(scene[1:], CompositeImage)]
    assert positions == [(-150, 0), (-150, 32), (150, 0), (150, 32)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Option(1, "space"), r"keys must be a tuple, such as \('space',\)"),
        (lambda: Option(1), "needs keys or an area"),
        (lambda: wait_for_choice(create_session(), ["f"], 0), "options must be"),
        (lambda: wait_for_choice(create_session(), OPTIONS, 0, -1), "timeout_s .* got -1"),
        (lambda: create_rating_scale("Sure?", ["a"] * 10), "labels must be a list of 2 to 9"),
        (lambda: ButtonQuestion("Sure?", (Button(1, "a", "f"),) * 2), "different keys"),
        (lambda: TextQuestion("Why?", "", "", 0), "max_length .* got 0"),
        (lambda: show_message(create_session(), "Wrong", float("inf")), "duration_s .* got inf"),
        (lambda: LocationTrial.from_rows([{"trial": 1}]), "LocationTrial needs .*'location'"),
        (lambda: SimulatedScreen(lambda scene: []), "participant must have a method react"),
        (lambda: SimulatedScreen(None, 0), "refresh_hz .* got 0"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()
