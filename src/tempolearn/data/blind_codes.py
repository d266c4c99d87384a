"""The pseudonym of a participant in files that must not show the ID."""

import hashlib

# An erasure deletes the participant's rows from every sheet that has their code in this column.
BLIND_CODE_COLUMN = "code"

CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # No vowels or digits, so that spreadsheets keep the text.


def compute_blind_code(session_id: str) -> str:
    """Return a code such as `BCDFG-HJKLM`. A rename does not change it."""
    digest = hashlib.sha256(session_id.encode()).digest()
    letters = "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in digest[:10])
    return f"{letters[:5]}-{letters[5:]}"
