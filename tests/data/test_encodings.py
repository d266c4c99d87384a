"""Legacy encodings are never guessed, and a rewrite keeps the bytes of unmodified cells."""

import codecs
import csv
import io
import random

import pandas as pd
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, get_cell, run_sitting

from tempolearn.data import Study
from tempolearn.data.participants_file import read_participants, write_participants
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.design.instructions import load_instructions
from tempolearn.design.station import load_station
from tempolearn.errors import UserError

ENCODING_MESSAGE = "encoding is not UTF-8.*Save As"
NOTES = {
    "cp1252": "größer, übermüdet",
    "cp1250": "spóźnił się",
    "cp1251": "устал, ушёл",
    "mac_roman": "très fatigué",
    # These have trail bytes that are ASCII: a backslash, a bar or a letter.
    "cp932": "ソフトのポーズ表",
    "gbk": "億個說",
    "big5": "許功蓋會",
    "cp949": "똠방각하",
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    study = create_small_study(tmp_path_factory.mktemp("template") / "study")
    run_sitting(study, "001", age=21.5, notes="NOTE")
    return study


@pytest.fixture
def study(template, tmp_path):
    return copy_study(template, tmp_path / "study")


def save_as(path, encoding, replacements=None, separator=","):
    """Save a CSV file as a spreadsheet does, with whole cells replaced. Return its bytes."""
    rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [(replacements or {}).get(value, value) for value in row] for row in rows
    )
    path.write_bytes(text.getvalue().encode(encoding))
    return path.read_bytes()


def test_sheets_for_excel_start_with_bom(study, tmp_path):
    write_sheet(pd.DataFrame({"gender": ["männlich"]}), tmp_path / "derived.csv")
    answers_path = study.get_files("001").get_table_path(study.tables["awareness"])
    for path in (study.path / "participants.csv", answers_path, tmp_path / "derived.csv"):
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
    save_as(answers_path, "utf-8")
    assert study.find_altered_files()["problem"].tolist() == ["saved again"]


def test_file_without_bom_is_read_and_gains_one(study):
    original = save_as(path := study.path / "participants.csv", "utf-8", {"NOTE": "männlich"})
    run_sitting(study, "002")
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + original)
    assert get_cell(study, "001", "notes") == "männlich"


@pytest.mark.parametrize("encoding", NOTES)
def test_session_preserves_legacy_encoding(study, encoding):
    path = study.path / "participants.csv"
    original = save_as(path, encoding, {"NOTE": NOTES[encoding]})
    with pytest.raises(UserError, match=f"row 2, column notes: .*{ENCODING_MESSAGE}.*CSV UTF-8"):
        study.participants()
    assert run_sitting(study, "002", gender="männlich", notes="=遅い 100%").usable
    assert path.read_bytes().startswith(original)
    save_as_utf8 = path.read_bytes().decode(encoding).encode("utf-8-sig")
    path.write_bytes(save_as_utf8)
    assert study.participants()["notes"].tolist() == [NOTES[encoding], "=遅い 100%"]
    assert get_cell(study, "002", "gender") == "männlich"


@pytest.mark.parametrize("encoding", ["cp1250", "cp932"])
def test_conclusion_preserves_legacy_cell_in_own_row(study, encoding):
    run_sitting(study, "002", stop_after=5, notes="OWN")
    path = study.path / "participants.csv"
    original = save_as(path, encoding, {"OWN": NOTES[encoding]}, ";")
    assert run_sitting(study, "002", resume=True).usable
    assert path.read_bytes() == original.replace(b"incomplete;n/a", b"complete;1")


def test_trail_byte_equal_to_separator_is_preserved_or_named(study):
    path = study.path / "participants.csv"
    original = save_as(path, "cp932", {"NOTE": "スポ"}, "|")
    assert original.endswith(b"|\r\n")
    participants = read_participants(study.path, "context", allow_undecodable=True)
    write_participants(study.path, "context", participants.assign(age=30))
    assert path.read_bytes() == original.replace(b"21.5", b"30")
    path.write_bytes(original.replace("スポ".encode("cp932"), "ポーズ".encode("cp932")))
    with pytest.raises(UserError, match=ENCODING_MESSAGE):
        read_participants(study.path, "context", allow_undecodable=True)


def test_legacy_header_title_and_flag_do_not_block_session(study):
    path = study.path / "participants.csv"
    header, row = path.read_text("utf-8-sig").splitlines()
    original = f"Весна\r\n{header},Оплата\r\n{row.replace(',1,0,', ',1,да,', 1)},5\r\n"
    path.write_bytes(original.encode("cp1251"))
    assert run_sitting(study, "002").usable
    assert path.read_bytes().startswith(original.encode("cp1251"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_session_keeps_separator_encoding_and_decimal_comma(study, encoding):
    original = save_as(path := study.path / "participants.csv", encoding, {"21.5": "21,5"}, ";")
    run_sitting(study, "002", age=30.5, notes="a;b")
    assert path.read_bytes().startswith(original)
    assert study.participants()["age"].tolist() == [21.5, 30.5]
    assert get_cell(study, "002", "notes") == "a;b"


def test_text_resembling_an_escape_is_kept(study):
    edit_participant(study, "001", notes="UTF-8''%C3%A4")
    assert get_cell(study, "001", "notes") == "UTF-8''%C3%A4"


@pytest.mark.parametrize("seed", range(5))
def test_rewrite_changes_only_the_edited_cell(tmp_path, seed):
    rng = random.Random(seed)
    separator, line_end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    values = ["NA", "", "n/a", "N/A", " 007 ", "=A1+1", "'x", "1e5", '5"', '"a,;|\n""b"""', "ü"]
    rows = [["Lab", "status", "source", "condition", "participant_id", "exclude", "Paid?"]] + [
        [rng.choice(values), "complete", "human", "A", f"{k}", "no", rng.choice(values)]
        for k in range(30)
    ]

    def serialize_rows():
        lines = ["Title", "", *(separator.join(row) for row in rows), ""]
        return line_end.join(lines).encode("utf-8-sig")

    (tmp_path / "participants.csv").write_bytes(serialize_rows())
    participants = read_participants(tmp_path, "context")
    for index in rng.sample(range(30), 15):
        participants.loc[index, "exclude"], rows[index + 1][5] = 1, "1"
    write_participants(tmp_path, "context", participants.drop(index=3))
    del rows[4]
    assert (tmp_path / "participants.csv").read_bytes() == serialize_rows()


def test_added_column_keeps_na_when_row_is_copied(study, tmp_path):
    path = study.path / "participants.csv"
    header, row = path.read_text("utf-8-sig").splitlines()
    path.write_text(f"{header},region\n{row},NA\n", "utf-8")
    write_participants(tmp_path, "context", study.participants())
    assert (tmp_path / "participants.csv").read_text("utf-8").endswith(",NOTE,NA\n")


def test_legacy_answers_table_is_refused(study):
    save_as(study.get_files("001").get_table_path(study.tables["awareness"]), "cp1252")
    with pytest.raises(UserError, match=f"row 3, column answer: .*{ENCODING_MESSAGE}"):
        study.table("awareness")


@pytest.mark.parametrize("encoding", NOTES)
def test_legacy_toml_value_is_refused(study, encoding):
    (path := study.path / "station.toml").write_text(f'name = "{NOTES[encoding]}"', encoding)
    with pytest.raises(UserError, match=f"station.toml.*{ENCODING_MESSAGE}"):
        load_station(path)
    (study.path / "instructions.toml").write_text(f'goodbye = "{NOTES[encoding]}"', encoding)
    with pytest.raises(UserError, match=f"instructions.toml.*{ENCODING_MESSAGE}"):
        load_instructions(study.path, "context")


def test_legacy_toml_comment_is_ignored(study):
    path = study.path / "study.toml"
    path.write_text(f"# {NOTES['cp1252']}\n{path.read_text('utf-8')}", "cp1252")
    assert Study.open(study.path).current_settings == study.current_settings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-32"])
def test_other_wide_encodings_are_named(study, encoding):
    save_as(study.path / "participants.csv", encoding)
    with pytest.raises(UserError, match=ENCODING_MESSAGE):
        study.participants()
    path = study.path / "study.toml"
    path.write_text(path.read_text("utf-8"), encoding)
    with pytest.raises(UserError, match=ENCODING_MESSAGE):
        Study.open(study.path)
