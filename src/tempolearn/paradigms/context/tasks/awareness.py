"""The awareness probe: one yes-or-no question, and two typed answers."""

from dataclasses import asdict, dataclass

from tempolearn.experiment.components.buttons import Button, ButtonQuestion, ask_button_question
from tempolearn.experiment.components.choice import Response
from tempolearn.experiment.components.feedback import show_scene
from tempolearn.experiment.components.text_entry import TextQuestion, ask_text_question
from tempolearn.paradigms.context.tables import QUESTIONS
from tempolearn.paradigms.context.tasks.displays import ContextSession

CONFIRMATION_S = 0.3
BUTTON_SPACING = 340


@dataclass(frozen=True)
class AwarenessRow:
    question: str
    answer: str | None
    answered: bool
    response_time: float


def run_awareness(session: ContextSession) -> None:
    """Ask the remaining awareness questions."""
    session.show_instructions("awareness")
    hints = session.format_text("typing_hint"), session.format_text("typing_empty")
    previous_submit_time = None
    for name in list(QUESTIONS)[session.writer.rows["awareness"] :]:
        text = session.format_text(f"awareness_{name}")
        if name == "noticed":
            _ask_yes_or_no(session, name, text)
        else:
            response = ask_text_question(session, TextQuestion(text, *hints), previous_submit_time)
            _save_response(session, name, response)
            previous_submit_time = response.time


def _ask_yes_or_no(session: ContextSession, name: str, text: str) -> None:
    buttons = (
        Button("yes", session.format_text("yes"), session.keys.left, ("y",)),
        Button("no", session.format_text("no"), session.keys.right, ("n",)),
    )
    question = ButtonQuestion(text, buttons, accepts_clicks=True, spacing=BUTTON_SPACING)
    response = ask_button_question(session, question)
    _save_response(session, name, response)
    show_scene(session, question.create_scene(response.value), CONFIRMATION_S)


def _save_response(session: ContextSession, name: str, response: Response[str]) -> None:
    row = AwarenessRow(name, response.value or None, bool(response.value), response.response_time)
    session.write_trial("awareness", asdict(row))
