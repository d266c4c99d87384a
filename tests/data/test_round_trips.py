"""Tables round-trip for any typed text, and for a crash at any byte."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from data.scripted import run_sitting
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tempolearn.data.tabular.formatter import format_table
from tempolearn.data.tabular.reader import parse_table, read_table_sheet
from tempolearn.data.tabular.sheets import read_sheet, write_sheet
from tempolearn.data.tabular.writer import LineWriter
from tempolearn.errors import UserError
from tempolearn.paradigm import BUILT_IN_PARADIGMS, get_paradigm
from tempolearn.schema import Table, declare_level

AWARENESS = get_paradigm("context").tables["awareness"]
ALL_TABLES = [table for name in BUILT_IN_PARADIGMS for table in get_paradigm(name).tables.values()]
SPECIAL_TEXTS = [
    "=1+1",
    "n/a",
    "007",
    "2*3*4 [b] café",
    "-",
    "'",
    "1/2",
    "TRUE",
    "@x",
    "3e5",
    "NA",
    "none",
]
FRAGMENTS = st.sampled_from(
    [*SPECIAL_TEXTS, '"', '" ,', ', "', ";", "\t", "\n", "\r", " ", "😀", "\ufeff"]
)
TYPED_TEXTS = (
    st.lists(
        FRAGMENTS | st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=4), max_size=6
    )
    .map(lambda fragments: "".join(fragments).strip())
    .filter(bool)
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("sheets") / "table.csv"


def read_table(path, table, **options):
    return parse_table([read_table_sheet(path, table, allow_short_rows=False, **options)], table)


def format_answers(*answers):
    rows = {"question": list(AWARENESS["question"].levels)[: len(answers)], "answer": answers}
    return format_table(pd.DataFrame(rows).assign(answered=1), AWARENESS)


@settings(max_examples=150)
@given(TYPED_TEXTS, TYPED_TEXTS)
@example('he said "hi" , and left', 'a, "b')
@example("a\rb", "n/a")
def test_typed_text_round_trips(file, first, second):
    file.write_bytes(format_answers(first, second).encode())
    assert read_table(file, AWARENESS)["answer"].tolist() == [first, second]


@given(TYPED_TEXTS)
def test_typed_text_is_never_a_formula(typed):
    rows = list(csv.reader(io.StringIO(format_answers(typed), newline="")))
    assert len(rows) == 2
    assert rows[1][1][0] not in "=+-@"


@settings(max_examples=40)
@given(TYPED_TEXTS)
def test_write_sheet_round_trips_text(file, typed):
    write_sheet(pd.DataFrame({"id": [1], "text": [typed]}), file, bom=True)
    assert read_sheet(file, ["id", "text"]).to_frame()["text"].tolist() == [typed]


def generate_values(column, rng, row_count):
    low, high = max(column.bounds[0], -500), min(column.bounds[1], 5000)
    values = {
        "integer": lambda: rng.integers(low, high + 1, row_count),
        "number": lambda: rng.uniform(low, high, row_count).round(5),
        "flag": lambda: rng.integers(0, 2, row_count),
        "level": lambda: rng.choice(list(column.levels), row_count),
        "text": lambda: rng.choice(["3 7 1 9 4 6", "007", "café"], row_count),
    }[column.kind]()
    missing = (
        (rng.random(row_count) < 0.3)
        & column.nullable
        & (column.name not in ("answer", "answered"))
    )
    return pd.Series(values).mask(missing)


@pytest.mark.parametrize("table", ALL_TABLES, ids=lambda table: table.name)
def test_appended_rows_equal_formatted_table(tmp_path, table):
    rng, columns = np.random.default_rng(1), [c for c in table.columns if not c.networks_only]
    frame = pd.DataFrame({column.name: generate_values(column, rng, 30) for column in columns})
    if key := [name for name in table.key if name in frame]:
        frame = frame.drop_duplicates(key).reset_index(drop=True)
    writer = LineWriter()
    for row in frame.to_dict("records"):
        writer.add_row(tmp_path / "rows.csv", table, row)
    writer.close()
    assert (tmp_path / "rows.csv").read_text("utf-8-sig") == format_table(frame, table)
    pd.testing.assert_frame_equal(
        read_table(tmp_path / "rows.csv", table), frame, check_dtype=False
    )


@pytest.mark.parametrize("tail", [b"", b"\0" * 40])
def test_truncated_file_yields_its_complete_rows(file, tail):
    answers = ["café 😀", 'é, "é"', "naïve"]
    content = format_answers(*answers).encode()
    for length in range(len(content) + 1):
        file.write_bytes(content[:length] + tail)
        row_count = max(content[:length].count(b"\n") - 1, 0)
        assert (
            read_table(file, AWARENESS, is_growing=True)["answer"].tolist() == answers[:row_count]
        )


def test_truncated_file_of_complete_session_is_rejected(study):
    run_sitting(study, "1")
    path = study.get_files("1").get_table_path(study.tables["learning"])
    path.write_bytes(path.read_bytes()[:-25])
    with pytest.raises(UserError, match=r"learning_events.csv, row 21: it has \d+ cells"):
        study.table("learning")
    assert study.find_altered_files()["problem"].tolist() == ["altered"]


def test_failed_write_raises_on_close(tmp_path):
    (tmp_path / "beh").touch()
    writer = LineWriter()
    writer.add_line(tmp_path / "beh" / "rows.csv", "1\n")
    with pytest.raises(UserError, match=r"rows.csv cannot be written"):
        writer.close()


def test_declared_levels_round_trip(file):
    levels = ["none", "NA", "null", "-", "A", "a", "µ", "x²"]
    column = declare_level("type", "", dict.fromkeys(levels, ""), nullable=True)
    table = Table("trials", "", (column,), key=())
    file.write_bytes(format_table(pd.DataFrame({"type": [*levels, None]}), table).encode())
    assert read_table(file, table)["type"].fillna("missing").tolist() == [*levels, "missing"]
