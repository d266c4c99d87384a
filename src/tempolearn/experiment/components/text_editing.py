"""Editing a typed answer: insertion, deletion and caret movement."""

from dataclasses import replace

from tempolearn.experiment.devices import EditAction
from tempolearn.experiment.drawables import Canvas
from tempolearn.experiment.text import Text
from tempolearn.experiment.typesetting.segmentation import get_next_boundary, get_previous_boundary


def insert_text(field: Text, text: str, max_length: int) -> Text:
    """Return `field` with `text` at its caret, or unchanged if it would exceed `max_length`."""
    if len(field.text) + len(text) > max_length:
        return field
    return _replace_range(field, field.caret or 0, field.caret or 0, text)


def apply_edit(field: Text, action: EditAction, canvas: Canvas) -> Text:
    """Return `field` after an editing key. A deletion removes a whole grapheme cluster."""
    text, caret = field.text, field.caret or 0
    match action:
        case "backspace":
            return _replace_range(field, get_previous_boundary(text, caret), caret)
        case "delete":
            return _replace_range(field, caret, get_next_boundary(text, caret))
        case "previous_word":
            return replace(field, caret=text[:caret].rstrip().rfind(" ") + 1)
        case "next_word":
            rest = text[caret:].partition(" ")[2].lstrip()
            return replace(field, caret=len(text) - len(rest))
        case "text_start":
            return replace(field, caret=0)
        case "text_end":
            return replace(field, caret=len(text))
        case _:
            return replace(field, caret=field.move_caret(canvas, action))


def _replace_range(field: Text, start: int, stop: int, text: str = "") -> Text:
    edited = field.text[:start] + text + field.text[stop:]
    return replace(field, text=edited, caret=start + len(text))
