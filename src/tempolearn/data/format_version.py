"""Marking a format 1 study as format 2, so that tempolearn 0.1.0 refuses to open it.

That release would ignore `withdrawals.json` and report format 2 session records as damaged.
"""

import codecs
import re
from pathlib import Path

from tempolearn.design.study_settings import FORMAT_VERSION
from tempolearn.design.toml_files import LIMIT_MB, read_toml
from tempolearn.text_files import read_bytes, replace_bytes

SETTINGS_FILE = "study.toml"
PILOT_DIRECTORY = "pilot"
VERSION_ASSIGNMENT = re.compile(
    r"(?i)((?<![^\r\n])[^#=\r\n]*format_version[^#=\r\n]*=[^#0-9\r\n]*)[0-9]+"
)
# Latin-1 maps each byte to one character, so it preserves UTF-8 and every legacy code page.
ENCODING_BY_BOM = {
    codecs.BOM_UTF8: "latin-1",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "latin-1",
}


def mark_current_format(root: Path) -> None:
    """Set `format_version` in `study.toml` to `FORMAT_VERSION`, and keep every other byte.

    Call it before writing to `root`, which is a study directory or its pilot directory.
    """
    path = root / SETTINGS_FILE
    if root.name == PILOT_DIRECTORY and not path.exists():
        path = root.parent / SETTINGS_FILE
    if str(read_toml(path).get("format_version")) == str(FORMAT_VERSION):
        return
    content = read_bytes(path, LIMIT_MB)
    bom = next(filter(content.startswith, ENCODING_BY_BOM))
    text = content.removeprefix(bom).decode(ENCODING_BY_BOM[bom])
    text, match_count = VERSION_ASSIGNMENT.subn(rf"\g<1>{FORMAT_VERSION}", text, count=1)
    if not match_count:
        line_ending = "\r\n" if "\r\n" in text else "\n"
        text = f"format_version = {FORMAT_VERSION}{line_ending}{text}"
    replace_bytes(path, bom + text.encode(ENCODING_BY_BOM[bom]))
