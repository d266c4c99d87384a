"""A file in any spreadsheet's or editor's format reads like the original, or names the cause."""

import csv
import io
import re

import pandas as pd
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, run_sitting

from tempolearn.data import Study
from tempolearn.design.instructions import load_instructions
from tempolearn.design.station import load_station
from tempolearn.errors import UserError

FLAGS = ("usable", "exclude", "correct", "answered", "resumed")


def encode_csv(rows, separator=",", end="\n", encoding="utf-8", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue().encode(encoding)


def map_cells(rows, change):
    return [
        rows[0],
        *([change(*pair) for pair in zip(rows[0], row, strict=True)] for row in rows[1:]),
    ]


def replace_flags(rows, no, yes):
    return map_cells(rows, lambda name, c: {"0": no, "1": yes}.get(c, c) if name in FLAGS else c)


def use_decimal_commas(rows):
    return map_cells(rows, lambda _, cell: re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell))


CSV_VARIANTS = {
    "German Excel": lambda rows: encode_csv(
        replace_flags(use_decimal_commas(rows), "FALSCH", "WAHR"), ";", "\r\n", "utf-8-sig"
    ),
    "UTF-8 with a BOM": lambda rows: encode_csv(
        replace_flags(rows, "FALSE", "TRUE"), ",", "\r\n", "utf-8-sig"
    ),
    "Unicode text": lambda rows: encode_csv(replace_flags(rows, "no", "Y"), "\t", "\r\n", "utf-16"),
    "old Mac, no last line end": lambda rows: encode_csv(rows, end="\r")[:-1],
    "R": lambda rows: encode_csv(
        [[k or "", *(c.replace("n/a", "NA") for c in row)] for k, row in enumerate(rows)],
        quoting=csv.QUOTE_ALL,
    ),
    "a title and empty rows": lambda rows: encode_csv(
        [["Spring, room 2"], [], rows[0], [""] * len(rows[0]), *rows[1:], [], [""] * 40]
    ),
    "stray spaces and capitals": lambda rows: encode_csv(
        [[f" {name.upper()} " for name in rows[0]], *map_cells(rows, lambda _, c: f" {c}\xa0")[1:]]
    ),
    "reordered, with more columns": lambda rows: encode_csv([["seen", *row[::-1]] for row in rows]),
}  # fmt: skip


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = create_small_study(tmp_path_factory.mktemp("original") / "étude")
    run_sitting(study, "007", age=21.5, notes="très bien; merci", experimenter="NA")
    run_sitting(study, "008", careless=True)
    edit_participant(study, "008", exclude=1, exclude_reason="-")
    return study


@pytest.fixture
def study(original, tmp_path):
    return copy_study(original, tmp_path / "étude 2")


def replace_in_file(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variant_reads_like_original(original, study, variant):
    names = ("learning", "afc", "reconstruction")
    paths = [study.get_files("007").get_table_path(study.tables[name]) for name in names]
    for path in [study.path / "participants.csv", *paths]:
        rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
        path.write_bytes(CSV_VARIANTS[variant](rows))
    expected = original.participants()
    assert expected["experimenter"][0] == "NA"
    pd.testing.assert_frame_equal(study.participants()[expected.columns], expected)
    for name in names:
        pd.testing.assert_frame_equal(study.table(name), original.table(name))
    assert study.find_altered_files()["problem"].tolist() == ["saved again"] * 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",1,'-,", ",maybe,'-,", r"row 3: exclude is 'maybe', which is neither"),
        (",21.5,", ",21,5,", r"row 2: it has 18 cells"),
        ("très", '"très', r"row 2: a quotation mark is never closed"),
        ("sub-008", "SUB-007", r"row 3: sub-007 is there twice"),
        ("sub-008", "8", r"has no row for sub-008.*condition signaled and status complete"),
        (",notes", ",Age", r"two columns named 'age'"),
        (",2,left", ",2.000,left", r"slot is '2.000', which may be thousands or decimals"),
        ("participant_id", "id", r"no header row with these columns: participant_id"),
    ],
)
def test_ambiguous_participants_file_is_rejected_with_cause(study, old, new, message):
    replace_in_file(study.path / "participants.csv", old, new)
    with pytest.raises(UserError, match=f"participants.csv.*{message}"):
        study.participants()


def test_unambiguous_number_formats_are_parsed(study):
    replace_in_file(study.path / "participants.csv", ",2,left", ',"10,002",left')
    replace_in_file(study.path / "participants.csv", "21.5", "２１．５")
    assert study.participants()[["slot", "age"]].max().tolist() == [10002, 21.5]


def test_added_columns_are_kept_by_next_session(study):
    path = study.path / "participants.csv"
    header, first, second = path.read_text("utf-8").splitlines()
    path.write_text(f"{header},Paid?,Date\n{first},TRUE,03/04/2031\n{second},-5\n", "utf-8")
    run_sitting(study, "009")
    ends = [line.split(",")[-2:] for line in path.read_text("utf-8").splitlines()]
    assert ends[:3] == [["Paid?", "Date"], ["TRUE", "03/04/2031"], ["n/a", "-5"]]


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("\n" * 2_000_000, "limit of 25,000,000 cells"),
        ("sub-1,human,a,complete\n" * 20_001, "limit is 20,000"),
        (" " * 20_000_001, "limit is 20 MB"),
        ("sub-1,human," + "x" * 200_000, "row 4: field larger"),
    ],
    ids=["cells", "rows", "size", "one cell"],
)
def test_sheet_over_limit_is_rejected(study, added, message):
    with (study.path / "participants.csv").open("a", encoding="utf-8") as file:
        file.write(added)
    with pytest.raises(UserError, match=message):
        study.participants()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_toml_with_bom_and_crlf_reads_like_original(original, study, encoding):
    for path in study.path.glob("*.toml"):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert Study.open(study.path).current_settings == original.current_settings
    assert load_instructions(study.path, "context") == load_instructions(original.path, "context")


def test_unambiguous_toml_errors_are_repaired(tmp_path):
    lines = [
        "Name\xa0= “salle e\u0301”",
        "[Screen]",
        "width_cm = 52,5  # measured",
        "photodiode = Yes",
        "virtual = FALSE",
        "number = 02",
        "[sound]",
        r'device = "USB\Audio"',
        "volume = 0,125",
        "[tracker]",
        "address = dummy",
    ]
    (tmp_path / "station.toml").write_text("\n".join(lines), "utf-8")
    station = load_station(tmp_path / "station.toml")
    screen = station.screen
    assert (station.name, station.tracker.address) == ("salle é", "dummy")
    assert (screen.width_cm, screen.photodiode, screen.virtual, screen.number) == (52.5, 1, 0, 2)
    assert (station.sound.device, station.sound.volume) == (r"USB\Audio", 0.125)


@pytest.mark.parametrize("typed", ["East, 2", "[“east”, “2”]", '["east", 2]'])
def test_list_setting_accepts_several_notations(study, typed):
    replace_in_file(study.path / "study.toml", "stations = []", f"stations = {typed}")
    assert Study.open(study.path).current_settings.sample.stations == ("east", "2")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= 1200", "= 1,200", "stimulus_ms = '1,200'"),
        ("= 1200", "= 1.2 s", "stimulus_ms = '1.2 s'"),
        ("= 1200", "=", "line .*\n    stimulus_ms ="),
        ("= 1200", "= 1200\nstimulus_ms = 900", "line .*\n    stimulus_ms = 900"),
        ("= 1200", "= " + "[" * 2000, "cannot be read"),
        ("stimulus_ms", "stimulis_ms", "Did you mean 'stimulus_ms'"),
        ('= "random"', '= "random', 'line .*\n    locations = "random'),
        ("format_version = 2", "format_version = 3", "Update tempolearn"),
    ],
    ids=range(8),
)
def test_ambiguous_setting_is_rejected_with_cause(study, old, new, message):
    replace_in_file(study.path / "study.toml", old, new)
    with pytest.raises(UserError, match=f"study.toml.*{message}"):
        Study.open(study.path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("{blocks}", "{blocs}", "Did you mean 'blocks'"), ("goodbye =", "godbye =", "is not a text")],
)
def test_misspelled_instruction_is_rejected_with_cause(study, old, new, message):
    replace_in_file(study.path / "instructions.toml", old, new)
    with pytest.raises(UserError, match=message):
        load_instructions(study.path, "context")
