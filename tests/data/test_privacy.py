"""Privacy is declared per column, and free text is private by default."""

import pandas as pd
import pytest

from tempolearn.data.export.privacy import redact_table
from tempolearn.paradigm import get_paradigm
from tempolearn.schema import PUBLIC, Column, Table

TABLE = Table(
    "debrief",
    "",
    (
        Column("trial", "integer", ""),
        Column("comment", "text", ""),
        Column("sequence", "text", "", private=PUBLIC),
        Column("rater", "text", "", private="initials"),
        Column("unix_time", "number", "", is_timestamp=True),
    ),
)
FRAME = pd.DataFrame(
    [["sub-1", 1, "my cousin", "1 2", "AB", 1.9e9, "x"]],
    columns=["participant_id", *(column.name for column in TABLE.columns), "undeclared"],
)


@pytest.mark.parametrize(
    ("include", "released"),
    [
        ([], []),
        (["answers"], ["comment"]),
        (["initials"], ["rater"]),
        (["dates"], ["unix_time"]),
        (["added_columns"], ["undeclared"]),
    ],
)
def test_each_choice_releases_only_its_columns(include, released):
    expected = {"participant_id", "trial", "sequence", *released}
    assert set(redact_table(FRAME, TABLE, include)) == expected


def test_answer_to_new_question_is_private():
    frame = pd.DataFrame({"question": ["noticed", "strategy"], "answer": ["yes", "my cousin"]})
    answers = redact_table(frame, get_paradigm("context").tables["awareness"])["answer"]
    assert answers.fillna("removed").tolist() == ["yes", "removed"]
