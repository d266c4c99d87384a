"""The fast formatters give the same text as Python's `format`, `csv` and `json`."""

import csv
import io
import json

import numpy as np
import pandas as pd

from tempolearn.data.record import SessionRecord
from tempolearn.data.tabular.formatter import format_table, format_table_files
from tempolearn.design.schedule import Schedule
from tempolearn.schema import Column, Table, declare_count, declare_seconds

TABLE = Table(
    "trials",
    "A row per trial.",
    (declare_seconds("onset", "The onset."), declare_count("trial", "The trial.")),
)


def test_times_equal_python_format_at_ties_and_extremes():
    rng = np.random.default_rng(0)
    ties = (rng.integers(10**9, size=2000) + 0.5) / 1e5
    scattered = rng.normal(size=2000) * 10.0 ** rng.integers(-8, 16, 2000)
    special = [0, -0.0, -4e-6, 5e-6, 1 / 64, 9.999995, 1e300, np.inf, -np.inf, np.nan]
    values = np.concatenate([ties, np.nextafter(ties, 0), scattered, special]).tolist()
    lines = format_table(pd.DataFrame({"onset": values, "trial": 1}), TABLE).splitlines()
    assert lines[1:] == [f"{value:z.5f},1".replace("nan", "n/a") for value in values]


def test_files_have_header_and_their_own_rows():
    contents = format_table_files(pd.DataFrame({"trial": [1, 2, 3]}), TABLE, [1, 0, 2])
    assert contents == [b"onset,trial\n" + rows for rows in (b"n/a,1\n", b"", b"n/a,2\nn/a,3\n")]
    assert format_table(pd.DataFrame({"trial": []}), TABLE) == "onset,trial\n"


def test_text_is_quoted_as_csv_reads_it():
    texts = ["a,b", 'say "é"', "two\nlines", "a\rb", "😀"]
    table = Table("notes", "", (Column("a,b", "text", ""),), key=())
    text = format_table(pd.DataFrame({"a,b": texts}), table)
    assert list(csv.reader(io.StringIO(text, newline=""))) == [[each] for each in ["a,b", *texts]]


def test_schedule_json_equals_standard_library():
    columns = [[1, -(2**40)], [1e-5, np.nan], [True, False], ['"\\\n\x01', "/"], ["é", "😀"]]
    table = {f"é{k}": np.array(values) for k, values in enumerate([*columns, ["\x7f", ""]])}
    schedule = Schedule(3, {"condition": "é"}, {"trials": table, "empty": {}})
    expected = json.dumps(vars(schedule), default=np.ndarray.tolist, separators=(",", ":")) + "\n"
    assert schedule.to_json() == Schedule.from_json(expected).to_json() == expected


def test_record_json_equals_standard_library():
    record = SessionRecord("human", 1, {}, {"a": [1e-5, {"é": []}], "b": "x\ny"}, {})
    values = json.loads(record.to_json())
    assert values["settings"] == record.settings
    assert record.to_json() == json.dumps(values, indent=1, ensure_ascii=False) + "\n"
