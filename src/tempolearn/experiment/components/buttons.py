"""A question with a row of labelled buttons: yes or no, multiple choice, or a rating scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.experiment.components.choice import Option, Response, ValueT, wait_for_choice
from tempolearn.experiment.drawables import LAYOUT_WIDTH, Area, Scene, SceneItem
from tempolearn.experiment.screens import (
    OPTION_HEIGHT,
    OPTION_WIDTH,
    create_option,
    create_question_heading,
)
from tempolearn.experiment.session import Session

MIN_BUTTON_GAP = 30
# The number of digit keys from 1 on.
MAX_BUTTON_COUNT = 9


@dataclass(frozen=True)
class Button(Generic[ValueT]):
    """One answer of a `ButtonQuestion`.

    Attributes
    ----------
    value
        The value of the `Response`.
    label
        The text on the button.
    key
        The name of the key that selects the button, which is shown on it.
    alternative_keys
        Other keys that select the button, unless they are the `key` of another button.
    """

    value: ValueT
    label: str
    key: str
    alternative_keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class ButtonQuestion(Generic[ValueT]):
    """A self-paced question above a row of buttons.

    Attributes
    ----------
    text
        The question.
    buttons
        From 1 to 9 answers, from left to right.
    accepts_clicks
        Whether a click on a button selects it. The task should then require the mouse.
    spacing
        Layout pixels between the centres of two buttons. It is reduced if the row would not fit.

    Raises
    ------
    UserError
        If the number of buttons is out of range, or two buttons have the same `key`.
    """

    text: str
    buttons: tuple[Button[ValueT], ...]
    accepts_clicks: bool = False
    spacing: float = OPTION_WIDTH + MIN_BUTTON_GAP

    def __post_init__(self) -> None:
        keys = [button.key for button in self.buttons]
        if not 1 <= len(keys) <= MAX_BUTTON_COUNT:
            raise UserError(f"buttons must have 1 to {MAX_BUTTON_COUNT} items; got {len(keys)}.")
        if len(set(keys)) < len(keys):
            raise UserError(f"buttons must have different keys; got {keys}.")

    def create_scene(self, selected_value: ValueT | None = None) -> Scene:
        """Return the question's screen.

        Parameters
        ----------
        selected_value
            The `value` of the button to highlight.

        Returns
        -------
        Scene
        """
        items = [create_question_heading(self.text)]
        for button, area in zip(self.buttons, self._list_areas(), strict=True):
            is_selected = button.value == selected_value
            option = create_option(button.key, button.label, is_selected, area.width)
            items.append(SceneItem(option, area.x))
        return tuple(items)

    def list_options(self) -> list[Option[ValueT]]:
        """Return the input that selects each button.

        Returns
        -------
        list of Option
            One per button, followed by one per button that has `alternative_keys`.
        """
        options = [
            Option(button.value, (button.key,), area if self.accepts_clicks else None)
            for button, area in zip(self.buttons, self._list_areas(), strict=True)
        ]
        return options + [
            Option(button.value, button.alternative_keys)
            for button in self.buttons
            if button.alternative_keys
        ]

    def _list_areas(self) -> list[Area]:
        button_count = len(self.buttons)
        spacing = min(self.spacing, LAYOUT_WIDTH / button_count)
        width = min(OPTION_WIDTH, spacing - MIN_BUTTON_GAP)
        return [
            Area(button.key, (index - (button_count - 1) / 2) * spacing, 0, width, OPTION_HEIGHT)
            for index, button in enumerate(self.buttons)
        ]


@check_argument_types
def create_rating_scale(
    text: str, labels: Sequence[str], *, accepts_clicks: bool = False
) -> ButtonQuestion[int]:
    """Create a question whose answers are the ratings 1, 2, ..., on the digit keys and the keypad.

    Parameters
    ----------
    text
        The question.
    labels
        The label of each rating, from the lowest to the highest. A label can be empty.
    accepts_clicks
        Whether a click on a rating selects it.

    Returns
    -------
    ButtonQuestion
        The question, for `ask_button_question`.

    Raises
    ------
    UserError
        If `labels` is not a list of 2 to 9 texts.
    """
    if isinstance(labels, str) or not 2 <= len(labels) <= MAX_BUTTON_COUNT:
        raise UserError(f"labels must be a list of 2 to {MAX_BUTTON_COUNT} texts; got {labels!r}.")
    buttons = tuple(
        Button(rating, label, str(rating), (f"num_{rating}",))
        for rating, label in enumerate(labels, start=1)
    )
    return ButtonQuestion(text, buttons, accepts_clicks)


def ask_button_question(
    session: Session[Any], question: ButtonQuestion[ValueT]
) -> Response[ValueT]:
    """Show a question until a button is selected.

    To confirm the answer, save the trial and then show `question.create_scene(response.value)`
    with `show_scene`.

    Parameters
    ----------
    session
        The running session.
    question
        The question.

    Returns
    -------
    Response
        With the `value` of the selected button.
    """
    onset = session.frame_loop.show(question.create_scene())
    return wait_for_choice(session, question.list_options(), onset)
