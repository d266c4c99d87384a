"""A mistake in a declaration is rejected where it is made."""

import pytest

from tempolearn.errors import UserError
from tempolearn.schema import (
    Column,
    Table,
    declare_count,
    declare_level,
    declare_onset_and_duration,
)

TRIAL = declare_count("trial", "")


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Column("rt", "float", ""), "'rt': kind must be one of integer.*got 'float'"),
        (lambda: Column("name", "text", "", private=True), "private must be one of public"),
        (lambda: declare_level("side", "", ["left"]), r"levels must map.*got \['left'\]"),
        (lambda: declare_level("side", "", {"n/a": ""}), "key of levels must be.*got 'n/a'"),
        (lambda: declare_level("side", "", {1: ""}), "key of levels must be a string.*got 1"),
        (lambda: declare_count("hole", "", 0), r"bounds must be.*got \(1, 0\)"),
        (lambda: Table("trials", "", (TRIAL, TRIAL)), "columns has 'trial' twice"),
        (
            lambda: Table("trials", "", (declare_onset_and_duration("", ""), TRIAL)),
            r"columns\[0\] must be a Column; got tuple",
        ),
    ],
)
def test_invalid_declaration_is_rejected(declare, message):
    with pytest.raises(UserError, match=message):
        declare()
