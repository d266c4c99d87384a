"""Plural forms in texts, in ICU's syntax: `{n, plural, one {# block} other {# blocks}}`."""

import re
from collections.abc import Mapping

from tempolearn.errors import UserError, format_suggestion

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_FORM = r"(=?\w+)\s*\{((?:[^{}]|\{\s*\w+\s*\})*)\}"
PLURAL = re.compile(rf"\{{\s*(\w+)\s*,\s*plural\s*,((?:\s*{_FORM})+)\s*\}}", re.IGNORECASE)
PLURAL_START = re.compile(r"\{\s*\w+\s*,")


def check_plurals(text: str, has_language: bool) -> None:
    """Raise `UserError` if a plural in `text` is malformed, or needs a language for a form."""
    if malformed := PLURAL_START.search(PLURAL.sub("", text)):
        raise UserError(
            f"the plural that starts with {malformed[0]} must have the form "
            "{name, plural, one {# block} other {# blocks}}."
        )
    for match in PLURAL.finditer(text):
        forms = _parse_forms(match)
        for name in forms:
            if name not in CATEGORIES and not re.fullmatch(r"=[0-9]+", name):
                raise UserError(
                    f"'{name}' is not a plural category. {format_suggestion(name, CATEGORIES)}"
                )
            if name in ("zero", "two", "few", "many") and not has_language:
                raise UserError(f"the form '{name}' needs a language, such as language = \"pl\".")
        if "other" not in forms:
            raise UserError(f"the plural of {match[1]} needs a form named other.")


def flatten_plurals(text: str) -> str:
    """Replace each plural with its placeholder and the texts of all its forms."""
    return PLURAL.sub(lambda m: " ".join([f"{{{m[1]}}}", *_parse_forms(m).values()]), text)


def select_plurals(text: str, language: str, values: Mapping[str, object]) -> str:
    """Replace each plural with the form for its value in `language`, and `#` with a placeholder."""

    def select_form(match: re.Match[str]) -> str:
        # Tasks pass large counts with thousands separators.
        forms, digits = _parse_forms(match), str(values[match[1].lower()]).replace(",", "")
        names = [f"={digits}", _get_category(int(digits), language)] if digits.isdecimal() else []
        form = next(forms[name] for name in (*names, "other") if name in forms)
        return form.replace("#", f"{{{match[1]}}}")

    return PLURAL.sub(select_form, text)


def _parse_forms(match: re.Match[str]) -> dict[str, str]:
    return {name.lower(): form for name, form in re.findall(_FORM, match[2])}


def _get_category(count: int, language: str) -> str:
    from icu4py.messageformat import MessageFormat  # It is not in the base installation.

    forms = " ".join(f"{name} {{{name}}}" for name in CATEGORIES)
    return str(MessageFormat(f"{{n, plural, {forms}}}", language).format({"n": count}))
