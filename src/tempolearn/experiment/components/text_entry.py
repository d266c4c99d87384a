"""A question with a typed answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from tempolearn.errors import UserError
from tempolearn.experiment.components.choice import Response
from tempolearn.experiment.components.text_editing import apply_edit, insert_text
from tempolearn.experiment.devices import ENTER, EditEvent, Event, MouseEvent, TextEvent
from tempolearn.experiment.drawables import CARD, Area, Box, Scene, SceneItem
from tempolearn.experiment.frame_loop import MAX_RENDER_S, FrameLoop
from tempolearn.experiment.screens import QUESTION_Y, create_banner, create_question_heading
from tempolearn.experiment.session import Session
from tempolearn.experiment.text import Text

FIELD_AREA = Area("answer", 0, 0, 1400, 560)
FIELD_BACKGROUND = Box(FIELD_AREA.width, FIELD_AREA.height, "#f6f6f2", 22)
LINE_BACKGROUND = replace(FIELD_BACKGROUND, width=560, height=130)
EMPTY_LINE = Text("", 56, CARD, 520, caret=0)
MAX_LINE_LENGTH = 30
EMPTY_FIELD = Text("", 34, CARD, 1330, 510, from_top_left=True, caret=0)


@dataclass(frozen=True)
class TextQuestion:
    """A self-paced question above a text field. Enter submits the answer.

    Attributes
    ----------
    text
        The question.
    hint
        The line below the field, which says how to submit.
    empty_hint
        Replaces `hint` after Enter on an empty field. Enter again submits the empty answer.
    max_length
        The number of characters after which typing is ignored.
    is_single_line
        The field is one line of at most 30 characters, as for a number.
    find_problem
        Given a submitted answer, returns None to accept it, or a text that replaces `hint` while
        the participant corrects it.

    Raises
    ------
    UserError
        If `max_length` is not a positive integer.
    """

    text: str
    hint: str
    empty_hint: str
    max_length: int = 5000
    is_single_line: bool = False
    find_problem: Callable[[str], str | None] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.max_length, int) and self.max_length > 0):
            raise UserError(f"max_length must be a positive integer; got {self.max_length!r}.")


@dataclass(frozen=True)
class _EntryState:
    field: Text = EMPTY_FIELD
    is_confirming_empty: bool = False
    problem: str | None = None


def ask_text_question(
    session: Session[Any], question: TextQuestion, since: float | None = None
) -> Response[str]:
    """Show a text field until its answer is submitted.

    Parameters
    ----------
    session
        The running session.
    question
        The question.
    since
        The task time from which typing counts; by default the question's onset. After another
        typed answer, pass its `time`, so that a fast typist's first letters are kept.

    Returns
    -------
    Response
        With the answer as its `value`, without surrounding whitespace. It can be empty.
    """
    frame_loop = session.frame_loop
    state = shown_state = _EntryState(EMPTY_LINE if question.is_single_line else EMPTY_FIELD)
    max_length = min(question.max_length, MAX_LINE_LENGTH if question.is_single_line else inf)
    onset = frame_loop.show(_create_scene(question, state))
    while True:
        previous_state = state
        for event in frame_loop.pop_pending_events(onset if since is None else since):
            if not (isinstance(event, TextEvent) and event.text == ENTER):
                state = _apply_event(frame_loop, state, event, int(max_length))
            elif question.find_problem and (
                text := question.find_problem(state.field.text.strip())
            ):
                state = replace(state, problem=text)
            elif (answer := state.field.text.strip()) or state.is_confirming_empty:
                return Response(answer, onset, event.time)
            else:
                state = replace(state, is_confirming_empty=True)
        # Rendering waits for a frame without typing, so that a burst of letters is rendered once.
        if state == previous_state != shown_state:
            shown_state = state
            frame_loop.show(_create_scene(question, state))
        else:
            frame_loop.refresh()


def _apply_event(
    frame_loop: FrameLoop, state: _EntryState, event: Event, max_length: int
) -> _EntryState:
    field, canvas = state.field, frame_loop.display.canvas
    match event:
        case TextEvent(text=text):
            return _EntryState(insert_text(field, text, max_length))
        case EditEvent(action=action):
            with frame_loop.expect_delay(MAX_RENDER_S):
                return _EntryState(apply_edit(field, action, canvas))
        case MouseEvent(action="press", x=x, y=y) if FIELD_AREA.contains(x, y):
            return replace(state, field=replace(field, caret=field.get_caret_index(canvas, x, y)))
    return state


def _create_scene(question: TextQuestion, state: _EntryState) -> Scene:
    hint = question.empty_hint if state.is_confirming_empty else question.hint
    return (
        create_question_heading(question.text),
        SceneItem(LINE_BACKGROUND if question.is_single_line else FIELD_BACKGROUND),
        SceneItem(state.field),
        SceneItem(create_banner(state.problem or hint, 30), 0, -QUESTION_Y),
    )
