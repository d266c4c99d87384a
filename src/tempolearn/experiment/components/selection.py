"""A question whose answer is selected from a list or a scale, and then confirmed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tempolearn.experiment.components.choice import Response
from tempolearn.experiment.devices import ENTER, EditEvent, Event, MouseEvent, TextEvent
from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    KEYCAP,
    WHITE,
    Area,
    Box,
    CompositeImage,
    Drawable,
    Scene,
    SceneItem,
)
from tempolearn.experiment.screens import create_banner, create_question_heading
from tempolearn.experiment.session import CLICK_GUARD_S, Session
from tempolearn.experiment.text import Text

CONTENT_WIDTH, LIST_HEIGHT, LIST_Y, MAX_ROW_SPACING, GAP = 1400, 610, -5, 112, 10
SCALE_Y, SCALE_HEIGHT, MAX_POINT_SPACING, LABEL_HEIGHT, END_LABEL_WIDTH = 70, 120, 240, 150, 200
HINT_Y = -385
HINT_AREA = Area("confirm", 0, HINT_Y, 1400, 116)
STEP_BY_ACTION = {"up": -1, "left": -1, "down": 1, "right": 1}


@dataclass(frozen=True)
class SelectionQuestion:
    """A self-paced question. A click, a number or an arrow key selects, and Enter confirms.

    Attributes
    ----------
    text
        The question.
    labels
        The text of each answer. On a scale, a label can be empty.
    hint
        The line at the bottom, which says how to confirm. A click on it confirms too.
    empty_hint
        Replaces `hint` after a confirmation without a selection.
    first_number
        The number of the first answer.
    is_scale
        The answers are a row of points instead of a list.
    is_required
        Otherwise a second confirmation without a selection submits no answer.
    """

    text: str
    labels: Sequence[str]
    hint: str
    empty_hint: str
    first_number: int = 1
    is_scale: bool = False
    is_required: bool = False

    @property
    def numbers(self) -> range:
        return range(self.first_number, self.first_number + len(self.labels))

    def list_areas(self) -> list[Area]:
        """Return the clickable area of each answer."""
        count = len(self.labels)
        offsets = {str(number): k - (count - 1) / 2 for k, number in enumerate(self.numbers)}
        if self.is_scale:
            spacing = min(MAX_POINT_SPACING, CONTENT_WIDTH / count)
            size: tuple[float, float] = (spacing - GAP, SCALE_HEIGHT)
            return [Area(name, k * spacing, SCALE_Y, *size) for name, k in offsets.items()]
        spacing = min(MAX_ROW_SPACING, LIST_HEIGHT / count)
        size = (CONTENT_WIDTH - 200, spacing - GAP)
        return [Area(name, 0, LIST_Y - k * spacing, *size) for name, k in offsets.items()]

    def create_scene(self, selected: int | None = None, is_confirming_empty: bool = False) -> Scene:
        """Return the question's screen, with the answer numbered `selected` highlighted."""
        areas, items = self.list_areas(), [create_question_heading(self.text)]
        for number, label, area in zip(self.numbers, self.labels, areas, strict=True):
            answer = self._create_answer(number, label, area, number == selected)
            items.append(SceneItem(answer, area.x, area.y))
        if self.is_scale and any(self.labels):
            items.append(self._create_scale_labels(areas))
        hint = self.empty_hint if is_confirming_empty else self.hint
        return (*items, SceneItem(create_banner(hint, 30), 0, HINT_Y))

    def _create_answer(self, number: int, label: str, area: Area, is_selected: bool) -> Drawable:
        fill, colour = (ACCENT, CARD) if is_selected else (CARD, WHITE)
        items = [SceneItem(Text(str(number), 48, colour, area.width, bold=True))]
        if not self.is_scale:
            left, side = -area.width / 2, min(area.height - 14, 64)
            key = CompositeImage(Box(side, side, KEYCAP, 10), (SceneItem(Text(str(number), 28)),))
            text = Text(label, 34, colour, area.width - 220, area.height - 6)
            items = [SceneItem(key, left + 52), SceneItem(text)]
        return CompositeImage(Box(area.width, area.height, fill, 16), tuple(items))

    def _create_scale_labels(self, areas: Sequence[Area]) -> SceneItem:
        """Return a strip with each label below its point. Labels of only the ends are wider."""
        strip_width, width = areas[-1].x - areas[0].x + areas[0].width, areas[0].width
        if not any(self.labels[1:-1]):
            width = max(width, min(END_LABEL_WIDTH, strip_width / 2 - GAP))
        max_x = (strip_width - width) / 2
        size = 30 if width >= END_LABEL_WIDTH else 25
        texts = tuple(
            SceneItem(Text(label, size, WHITE, width - 2 * GAP, LABEL_HEIGHT - GAP), x)
            for label, area in zip(self.labels, areas, strict=True)
            for x in [max(-max_x, min(area.x, max_x))]
            if label
        )
        strip = CompositeImage(Box(strip_width, LABEL_HEIGHT, KEYCAP, 16), texts)
        return SceneItem(strip, 0, SCALE_Y - (SCALE_HEIGHT + LABEL_HEIGHT) / 2 - GAP)


def ask_selection_question(
    session: Session[Any], question: SelectionQuestion
) -> Response[int | None]:
    """Show a question until its answer is confirmed.

    Parameters
    ----------
    session
        The running session.
    question
        The question.

    Returns
    -------
    Response
        With the answer's number as its `value`, or None if the question was left empty.
    """
    frame_loop, selected, is_confirming_empty = session.frame_loop, None, False
    onset = frame_loop.show(question.create_scene())
    while True:
        shown_state = selected, is_confirming_empty
        for event in frame_loop.pop_pending_events(onset):
            if not _is_confirmation(event, onset):
                selected = _apply_event(question, selected, event)
                is_confirming_empty &= selected is None
            elif selected is not None or (is_confirming_empty and not question.is_required):
                return Response(selected, onset, event.time)
            else:
                is_confirming_empty = True
        if (selected, is_confirming_empty) == shown_state:
            frame_loop.refresh()
        else:
            frame_loop.show(question.create_scene(selected, is_confirming_empty))


def _is_confirmation(event: Event, onset: float) -> bool:
    if isinstance(event, MouseEvent) and event.action == "press":
        return HINT_AREA.contains(event.x, event.y) and event.time > onset + CLICK_GUARD_S
    return isinstance(event, TextEvent) and event.text == ENTER and not event.is_repeat


def _apply_event(question: SelectionQuestion, selected: int | None, event: Event) -> int | None:
    numbers = question.numbers
    match event:
        case TextEvent(text=text, is_repeat=False) if text.isdecimal():
            # The digits 1 and 0 select 10 where there is such an answer.
            candidates = (10 * (selected or 0) + int(text), int(text))
            return next((number for number in candidates if number in numbers), selected)
        case EditEvent(action="backspace" | "delete"):
            return None
        case EditEvent(action=action) if step := STEP_BY_ACTION.get(action):
            if selected is None:
                return numbers[0 if step > 0 else -1]
            return selected + step if selected + step in numbers else selected
        case MouseEvent(action="press", x=x, y=y):
            areas = zip(numbers, question.list_areas(), strict=True)
            return next((number for number, area in areas if area.contains(x, y)), selected)
    return selected
