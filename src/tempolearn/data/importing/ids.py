"""Normalising typed participant IDs, without merging two participants."""

import re
import unicodedata
from collections.abc import Mapping

from tempolearn.data.files import MAX_ID_LENGTH
from tempolearn.design.study_settings import MAX_PARTICIPANTS
from tempolearn.errors import UserError

REMEDY = "Add a section [participant_ids] to the mapping, with a line such as"


def get_id_key(typed: str) -> str:
    """Return a key that the spellings of one ID share, such as `sub-007`, `07` and `7`."""
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", _strip_id(typed).lower())


def _strip_id(typed: str) -> str:
    label = unicodedata.normalize("NFKD", re.sub(r"(?i)^sub-", "", typed))
    return "".join(character for character in label if character.isalnum())


class IdRegistry:
    """The participants found so far.

    Attributes
    ----------
    changed_ids
        The study's ID for each typed one that needed more than the prefix `sub-`.
    """

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self.changed_ids: dict[str, str] = {}
        self._replacements = {old.lower(): new for old, new in replacements.items()}
        self._ids: dict[str, str] = {}
        self._spellings: dict[tuple[str, str], tuple[str, str]] = {}

    def find_id(self, typed: str) -> str | None:
        """Return the ID of a registered participant who is spelled like `typed`."""
        return self._ids.get(get_id_key(self._replace_id(typed)))

    def register_id(self, typed: str, table_name: str, file_name: str) -> str:
        """Return the study's ID for `typed`.

        Raises
        ------
        UserError
            If `typed` gives no valid ID, or the files of one table spell it in two ways that may
            be two people, such as `1-12` and `11-2`.
        """
        replaced = self._replace_id(typed)
        label, key = _strip_id(replaced), get_id_key(replaced)
        if not re.fullmatch(rf"[A-Za-z0-9]{{1,{MAX_ID_LENGTH}}}", label):
            raise UserError(
                f"{file_name}: '{typed[:60]}' cannot be a participant ID, which has 1 to "
                f'{MAX_ID_LENGTH} Latin letters and digits. {REMEDY} "{typed[:60]}" = "101".'
            )
        spelling = re.sub(r"(?i)^sub-", "", replaced)
        first, first_file = self._spellings.setdefault((table_name, key), (spelling, file_name))
        if first.lower() != spelling.lower():
            raise UserError(
                f"The IDs '{first}' in {first_file} and '{spelling}' in {file_name} may be one "
                f'participant or two. {REMEDY} "{typed}" = "{first}" for one participant, or '
                f'"{typed}" = "{label}b" for two.'
            )
        participant_id = self._ids.setdefault(key, f"sub-{label}")
        if len(self._ids) > MAX_PARTICIPANTS:
            raise UserError(
                f"{file_name}: the source is over the limit of {MAX_PARTICIPANTS:,} participants. "
                "Is participant_id mapped to the right column?"
            )
        if participant_id not in (typed, f"sub-{typed}"):
            self.changed_ids[typed] = participant_id
        return participant_id

    def _replace_id(self, typed: str) -> str:
        unprefixed = self._replacements.get(typed.lower().removeprefix("sub-"), typed)
        return self._replacements.get(typed.lower(), unprefixed).strip()
