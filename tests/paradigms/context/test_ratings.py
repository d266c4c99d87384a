import csv
import os
import re
import shutil
import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from tempolearn.analysis import analyze, export_ratings, import_ratings
from tempolearn.data import rename_participant, withdraw_participant
from tempolearn.data.tabular.sheets import read_sheet, write_sheet
from tempolearn.errors import UserError
from tempolearn.paradigms.context.analysis.rating_workbook import write_rating_workbook
from tempolearn.paradigms.context.analysis.ratings import compute_blind_codes

TYPED_ANSWERS = ["=1+1", "<script>alert(1)</script>", "2*3*4 [b] café", '-, "x";\nnext line', "007"]


@pytest.fixture
def answered_study(copy_cohort):
    cohort = copy_cohort("context", 5)
    for participant_id, answer in zip(cohort.read_records(), TYPED_ANSWERS, strict=True):
        rows = pd.DataFrame({"question": ["noticed", "patterns"], "answer": ["yes", answer]})
        write_sheet(
            rows, cohort.get_files(participant_id).get_table_path(cohort.tables["awareness"])
        )
    return cohort


def read_cells(path):
    with CalamineWorkbook.from_path(path) as book:
        header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return pd.DataFrame(rows, columns=header)


def write_ratings(cohort, path, rater, ratings):
    """Write a sheet that rates the participants in order, and return its path."""
    rows = pd.DataFrame(
        {"code": compute_blind_codes(cohort).to_numpy(), "rater": rater, "aware": ratings}
    )
    rows.to_csv(path, index=False)
    return path


def test_sheets_are_blind_and_keep_text_as_text(answered_study):
    senior, second = export_ratings(answered_study)
    rows = read_cells(senior)
    assert list(rows) == [
        "code",
        "noticed",
        "patterns",
        "rules",
        "aware",
        "comment",
        "rater",
        "source",
    ]
    assert (
        sorted(rows["patterns"]) == sorted(TYPED_ANSWERS) and rows["code"].is_monotonic_increasing
    )
    assert not re.search("sub-|signaled", rows.to_string())
    assert set(read_cells(second)["rater"]) == {"second"}
    assert b"<f>" not in zipfile.ZipFile(senior).read("xl/worksheets/sheet1.xml")


def test_typed_text_stays_text_in_every_csv_and_on_the_page(answered_study, mock_figures):
    analysis = analyze(answered_study, include=["answers"])
    page = analysis.report.read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "2*3*4 [b] café" in page
    for path in (
        export_ratings(answered_study, csv=True)[0],
        analysis.report.parent / "tables/typed_answers.csv",
    ):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not any(cell.startswith(("=", "-")) for row in csv.reader(file) for cell in row)
        assert sorted(read_sheet(path, ["patterns"]).to_frame()["patterns"]) == sorted(
            TYPED_ANSWERS
        )


def test_senior_ratings_persist_through_analyze_and_rename(answered_study, mock_figures):
    by_rater = (["yes", "Yes", "no", "no", "no"], ["1", "0", "0", "0", "0"])
    for path, ratings in zip(export_ratings(answered_study), by_rater, strict=True):
        rows = read_cells(path)
        rows["aware"] = rows["code"].map(
            dict(zip(compute_blind_codes(answered_study), ratings, strict=True))
        )
        path.unlink()
        write_rating_workbook(rows[::-1], path, "aware", ())
    imported = import_ratings(answered_study)
    assert imported["aware"].tolist() == [1, 1, 0, 0, 0]
    assert "5 by the senior rater" in imported.attrs["summary"][0]
    assert "80.0%, Cohen's κ = .55" in imported.attrs["summary"][1]
    analyze(answered_study)
    rename_participant(answered_study.path, "001", "009")
    analysis = analyze(answered_study)
    assert analysis.scores["aware"].tolist() == [1, 0, 0, 0, 1]
    agreement = analysis.statistics.set_index("test").loc["rater_agreement"]
    assert agreement[["estimate", "kappa"]].tolist() == pytest.approx([0.8, 0.24 / 0.44])
    assert export_ratings(answered_study) == []


def test_importing_never_loses_a_rating(answered_study, tmp_path):
    sheet = tmp_path / "sheet.csv"
    import_ratings(
        answered_study, [write_ratings(answered_study, sheet, "senior", [1, 1, "", "", ""])]
    )
    ratings = import_ratings(
        answered_study, [write_ratings(answered_study, sheet, "senior", ["", 1, 0, "", ""])]
    )
    assert ratings["aware"].dropna().tolist() == [1, 1, 0]
    with pytest.raises(UserError, match=r"row 2 differs.*--replace"):
        import_ratings(
            answered_study, [write_ratings(answered_study, sheet, "senior", [0, "", "", 1, ""])]
        )
    ratings = import_ratings(answered_study, [sheet], replace=True)
    assert ratings["aware"].dropna().tolist() == [0, 1, 0, 1]
    assert len(pd.read_csv(answered_study.path / "ratings/ratings.csv")) == 5

    first, again = export_ratings(answered_study), export_ratings(answered_study)
    assert [len(read_cells(path)) for path in first] == [1, 5]
    assert not set(first) & set(again)


def test_import_reads_semicolon_separated_cp1252_sheet(answered_study, tmp_path):
    a, b, *_ = compute_blind_codes(answered_study)
    lines = [
        "Für Maße;;",
        ";;",
        "Aware;Code;Rater",
        f"JA;{a.lower()} ;Senior",
        f"FALSCH;{b};senior",
    ]
    (sheet := tmp_path / "sheet.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    assert import_ratings(answered_study, [sheet])["aware"].dropna().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("a.csv", "{0},senior,maybe", "a.csv, row 2: aware is 'maybe'"),
        ("a.csv", "{0},senior,1\nQQQQQ-QQQQQ,senior,1", "row 3: 'QQQQQ-QQQQQ' is not a code"),
        ("a.csv", "{0},senior,1\n{0},senior,0", "both yes and no"),
        ("a.csv", "{0},senior,", "No row is rated"),
        ("a.xlsx", "{0},senior,1", "cannot be read as a workbook"),
    ],
)
def test_import_rejects_invalid_sheet_without_writing(
    answered_study, tmp_path, name, rows, message
):
    (sheet := tmp_path / name).write_text(
        f"code,rater,aware\n{rows}\n".format(*compute_blind_codes(answered_study)), encoding="utf-8"
    )
    with pytest.raises(UserError, match=message):
        import_ratings(answered_study, [sheet])
    assert not (answered_study.path / "ratings").exists()


@pytest.fixture
def corrected(answered_study, tmp_path):
    """A sheet in the ratings directory, and a later one elsewhere that corrected its first row."""
    (answered_study.path / "ratings").mkdir()
    original = write_ratings(
        answered_study, answered_study.path / "ratings/senior-1.csv", "senior", [1, 1, "", "", ""]
    )
    import_ratings(answered_study)
    correction = write_ratings(
        answered_study, tmp_path / "correction.csv", "senior", [0, 1, "", "", ""]
    )
    import_ratings(answered_study, [correction], replace=True)
    return original, correction


@pytest.mark.parametrize("replace", [True, False])
def test_stale_sheet_does_not_revert_correction(answered_study, corrected, replace):
    original, correction = corrected
    write_ratings(
        answered_study, original, "senior", [1, 1, 1, "", ""]
    )  # The rater continues in the old sheet.
    for sheets in ([], [original, correction]):
        ratings = import_ratings(answered_study, sheets, replace=replace)
        assert ratings["aware"].dropna().tolist() == [0, 1, 1]
        assert "senior-1.csv, row 2" in ratings.attrs["notes"][0]


def test_correcting_sheet_can_change_rating_back(answered_study, corrected):
    write_ratings(answered_study, corrected[1], "senior", [1, 1, 0, "", ""])
    ratings = import_ratings(answered_study, [corrected[1]], replace=True)
    assert ratings["aware"].dropna().tolist() == [1, 1, 0]


@pytest.mark.parametrize("was_imported", [True, False])
def test_backup_of_sheet_does_not_revert_correction(answered_study, tmp_path, was_imported):
    sheet = write_ratings(answered_study, tmp_path / "sheet.csv", "senior", [1, "", "", "", ""])
    (tmp_path / "backup").mkdir()
    backup = shutil.copy2(sheet, tmp_path / "backup")
    if was_imported:
        import_ratings(answered_study, [sheet])
    import_ratings(
        answered_study,
        [write_ratings(answered_study, sheet, "senior", [0, "", "", "", ""])],
        replace=True,
    )
    if was_imported:
        os.utime(backup)  # The checksum identifies it, whatever its modification time.
    assert import_ratings(answered_study, [backup], replace=True)["aware"].iloc[0] == 0


def test_stale_sheet_does_not_revert_edit_of_record(answered_study, tmp_path):
    sheet = write_ratings(answered_study, tmp_path / "sheet.csv", "senior", [1, "", "", "", ""])
    import_ratings(answered_study, [sheet])
    record = answered_study.path / "ratings/ratings.csv"
    record.write_bytes(record.read_bytes().replace(b"senior,1", b"senior,0"))
    write_ratings(answered_study, sheet, "senior", [1, 1, "", "", ""])
    assert import_ratings(answered_study, [sheet], replace=True)["aware"].dropna().tolist() == [
        0,
        1,
    ]


def test_stale_sheet_does_not_revert_format_1_correction(answered_study, tmp_path):
    code = compute_blind_codes(answered_study).iloc[0]
    (answered_study.path / "ratings").mkdir()
    (answered_study.path / "ratings/ratings.csv").write_text(
        f"code,rater,aware,comment,file\n{code},senior,1,n/a,a.csv\n{code},senior,0,n/a,b.csv\n"
    )
    sheet = write_ratings(answered_study, tmp_path / "a.csv", "senior", [1, 1, "", "", ""])
    assert import_ratings(answered_study, [sheet], replace=True)["aware"].dropna().tolist() == [
        0,
        1,
    ]


def test_erase_removes_answers_and_ratings_and_keeps_the_others(answered_study, tmp_path):
    codes, sheets = (
        compute_blind_codes(answered_study),
        export_ratings(answered_study) + export_ratings(answered_study, csv=True),
    )
    rows = read_cells(sheets[0])
    rows = rows.assign(aware="yes", comment="remark on " + rows["code"])
    sheets[0].unlink()
    write_rating_workbook(rows, sheets[0], "aware", ())
    sent_copy = shutil.copy(sheets[0], tmp_path)
    import_ratings(answered_study)

    assert withdraw_participant(answered_study, "003", erase=True).notes == []
    assert import_ratings(answered_study, [sent_copy])["aware"].tolist() == [1] * 4
    for path in (answered_study.path / "ratings").iterdir():
        frame = (
            read_cells(path) if path.suffix == ".xlsx" else read_sheet(path, ["code"]).to_frame()
        )
        assert sorted(frame["code"]) == sorted(codes.drop("sub-003"))
    remaining = rows[rows["code"] != codes["sub-003"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(read_cells(sheets[0]), remaining)
    with zipfile.ZipFile(sheets[0]) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert TYPED_ANSWERS[2].encode() not in content and b"<f>" not in content


def test_export_omits_and_names_unreadable_answers(answered_study):
    answered_study.get_files("002").get_table_path(answered_study.tables["awareness"]).write_bytes(
        b""
    )
    with pytest.warns(UserWarning, match="sub-002_task-awareness_beh.csv"):
        assert len(read_cells(export_ratings(answered_study)[0])) == 4
