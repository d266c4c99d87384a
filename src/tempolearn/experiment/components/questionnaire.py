"""The task that asks a questionnaire from the study's settings."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from tempolearn.design.instructions import split_pages
from tempolearn.design.questionnaire_settings import ItemSettings
from tempolearn.experiment.components.selection import SelectionQuestion, ask_selection_question
from tempolearn.experiment.components.text_entry import TextQuestion, ask_text_question
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.screens import Page
from tempolearn.experiment.session import Session

# The table stores nine significant digits.
MAX_DIGIT_COUNT = 9
# A mark between a non-zero integer and three digits may separate thousands, so it is not accepted.
NUMBER = re.compile(r"-?(?!(?!0)\d{1,3}[.,]\d{3}$)(\d+[.,]?\d*|[.,]\d+)")


@dataclass(frozen=True)
class ItemAnswer:
    response_time: float
    answer: str | None = None
    value: float | None = None


def run_questionnaire(session: Session[Any]) -> None:
    """Ask the remaining items of the questionnaire that the current task is named after."""
    name = session.writer.task
    questionnaire = next(each for each in session.settings.questionnaires if each.name == name)
    for page in split_pages(questionnaire.instructions or session.format_text("questionnaire")):
        session.wait_for_continue((SceneItem(Page(page, session.texts["continue"])),))
    for index, item in list(enumerate(questionnaire.items))[session.writer.rows[name] :]:
        ask_item = _ask_selection if item.type in ("choice", "scale") else _ask_typed_answer
        result = ask_item(session, item)
        cells = {"trial": index + 1, "item": item.name, "has_text": result.answer is not None}
        session.writer.write(name, cells | vars(result))


def parse_number(text: str, item: ItemSettings) -> float | None:
    """Return the number in `text`, in any script's digits, or None unless `item` accepts it."""
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("\u2212\u066b", "-."))
    if not NUMBER.fullmatch(text) or sum(map(str.isdecimal, text)) > MAX_DIGIT_COUNT:
        return None
    value = float(text.replace(",", "."))
    is_too_low = item.min is not None and value < item.min
    return None if is_too_low or (item.max is not None and value > item.max) else value


def _ask_selection(session: Session[Any], item: ItemSettings) -> ItemAnswer:
    is_scale, points = item.type == "scale", item.scale_points
    question = SelectionQuestion(
        item.text,
        [item.scale_labels.get(point, "") for point in points] if is_scale else item.options,
        session.format_text("item_selection_hint"),
        _format_empty_hint(session, item),
        first_number=points[0] if is_scale else 1,
        is_scale=is_scale,
        is_required=item.required,
    )
    response = ask_selection_question(session, question)
    option = None if is_scale or response.value is None else item.options[response.value - 1]
    return ItemAnswer(response.response_time, option, response.value)


def _ask_typed_answer(session: Session[Any], item: ItemSettings) -> ItemAnswer:
    is_number = item.type == "number"

    def find_problem(text: str) -> str | None:
        if not text and item.required:
            return session.format_text("item_required")
        if text and is_number and parse_number(text, item) is None:
            return session.format_text("item_invalid_number") + _format_limits(item)
        return None

    hint = session.format_text("item_number_hint" if is_number else "item_text_hint")
    question = TextQuestion(
        item.text,
        hint + _format_limits(item),
        _format_empty_hint(session, item),
        is_single_line=is_number,
        find_problem=find_problem,
    )
    response = ask_text_question(session, question)
    if is_number:
        return ItemAnswer(response.response_time, value=parse_number(response.value, item))
    return ItemAnswer(response.response_time, response.value or None)


def _format_empty_hint(session: Session[Any], item: ItemSettings) -> str:
    return session.format_text("item_required" if item.required else "item_empty")


def _format_limits(item: ItemSettings) -> str:
    """Return the range of a number in symbols, which need no translation."""
    if item.min is not None and item.max is not None:
        return f" ({item.min:.9g} … {item.max:.9g})"
    if item.min is not None:
        return f" (≥ {item.min:.9g})"
    return "" if item.max is None else f" (≤ {item.max:.9g})"
