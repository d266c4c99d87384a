"""The columns of `participants.csv`, and the lookup of a paradigm's trial tables."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.paradigm import get_paradigm
from tempolearn.schema import (
    OPTIONAL,
    PUBLIC,
    Column,
    Table,
    declare_count,
    declare_flag,
    declare_level,
)

SOURCES = {
    "human": "a person",
    "synthetic": "simulated, with planted effects",
    "model": "simulated by a network",
}


def find_table_by_file_name(tables: Iterable[Table], file_name: str) -> Table | None:
    """Return the table stored under `file_name`, a name for `ParticipantFiles.get_path`."""
    return {table.file_name: table for table in tables}.get(
        re.sub(r"_run-\d+(?=_[a-z]+\.csv$)", "", file_name)
    )


@cache
def get_participants_table(paradigm: str) -> Table:
    """Return the declared columns of `participants.csv`, with the factors of `paradigm`."""
    columns = (
        Column(
            "participant_id",
            "text",
            "The participant's directory, such as sub-007.",
            private=PUBLIC,
        ),
        declare_level("source", "Who answered.", SOURCES),
        Column(
            "condition",
            "text",
            "The cell of the between-participant design.",
            private=PUBLIC,
        ),
        declare_level(
            "status",
            "The participant's progress.",
            {
                "complete": "every task of every session was finished",
                "incomplete": "running, interrupted, or between sessions",
            },
        ),
        declare_flag(
            "usable",
            "The verdict at the end of the last session. Analysis recomputes it.",
            **OPTIONAL,
        ),
        declare_flag(
            "exclude", "Set it to 1 to exclude someone yourself.", optional=True, default=0
        ),
        Column("exclude_reason", "text", "Why you excluded them.", private="notes", **OPTIONAL),
        declare_count(
            "slot", "With the seed, fixes the schedule. 10007 replaces slot 7.", **OPTIONAL
        ),
        *(  # Imported data may lack any factor.
            column if column.nullable else replace(column, nullable=True, integer_if_complete=True)
            for column in get_paradigm(paradigm).factor_columns
        ),
        Column(
            GROUP_COLUMN,
            "text",
            "One of the groups under [sample]. Only a study with groups has this column.",
            private=PUBLIC,
            **OPTIONAL,
        ),
        Column("age", "number", "Age.", units="year", bounds=(0, 120), **OPTIONAL),
        Column("gender", "text", "Gender, as the participant gave it.", private=PUBLIC, **OPTIONAL),
        Column("handedness", "text", "The preferred hand.", private=PUBLIC, **OPTIONAL),
        Column(
            "station", "text", "The name of the testing station.", private="stations", **OPTIONAL
        ),
        Column("experimenter", "text", "The assistant's initials.", private="initials", **OPTIONAL),
        declare_flag("virtual_display", "A test run, on no real screen.", optional=True, default=0),
        Column("notes", "text", "The assistant's notes.", private="notes", **OPTIONAL),
    )
    return Table("participants", "A row per participant.", columns, key=("participant_id",))
