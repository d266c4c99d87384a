"""Files as other software and people save them."""

import io

import pytest
import xlsxwriter
from data.importing.sources import import_files, read_columns
from data.scripted import hash_files
from hypothesis import given, settings
from hypothesis import strategies as st

from tempolearn.data.importing import source_reader
from tempolearn.data.tabular.sheets import format_csv_lines
from tempolearn.errors import UserError

BUILDER = (
    "\ufeffanswer,blocks.thisN,trials.thisTrialN,key.keys,key.corr,key.rt,participant,date,\n"
    ",,,,,,p01,2031-05-17_09h30,\n"
    "2,0,0,d,1,0.4567891,p01,2031-05-17_09h30,\n"
    "4,0,1,None,0,,p01,2031-05-17_09h30,\n"
    "4,0,,,,,p01,2031-05-17_09h30,\n"
    "1,1,0,\"['f', 'd']\",1,\"[0.25, 0.9]\",p01,2031-05-17_09h30,\n"
)
BUILDER_COLUMNS = {
    "participant_id": "participant",
    "stimulus": "answer",
    "block": "blocks.thisN",
    "response": "key.keys",
    "correct": "key.corr",
    "response_time": "key.rt",
}


def test_builder_files(tmp_path):
    files = {"p01_2031-05-17.csv": BUILDER, "p02_aborted.csv": "participant,\np02,\n", "x.csv": ""}
    result = import_files(tmp_path, files, BUILDER_COLUMNS, required_columns="trials.thisTrialN")
    assert read_columns(result, "trial", "block", "stimulus", "response", "response_time") == [
        [1, 2, 3],
        [1, 1, 2],
        ["2", "4", "1"],
        ["d", None, "f"],
        [0.4567891, None, 0.25],
    ]
    assert list(map(str, result.files)) == [
        "p01_2031-05-17.csv: 3 rows of stream for sub-p01; "
        "skipped 2 rows without trials.thisTrialN",
        "p02_aborted.csv: skipped for stream, because it has no column 'trials.thisTrialN'",
        "x.csv: skipped for stream, because it is empty",
    ]
    stored = [path for path in result.study.path.rglob("*") if path.is_file()]
    assert not any(b"2031-05" in path.read_bytes() for path in stored)


def test_bids_sessions_and_runs(tmp_path):
    files = {
        f"sub-07/ses-{session}/sub-07_ses-{session}_task-x_run-{run}_events.tsv": (
            f"stim\trt\tblock\n{session}{run}\t400\t1\nend\t0\t2\n"
        )
        for session, run in [("10", 1), ("02", 10), ("02", 2)]
    }
    columns = {"participant_id": None, "block": "block"}
    options = {"response_time_unit": "ms", "missing_values": {"response_time": [0]}}
    result = import_files(tmp_path, files, columns, **options)
    assert read_columns(result, "session", "run", "block", "stimulus", "response_time") == [
        [1, 1, 1, 1, 2, 2],
        [2, 2, 10, 10, 1, 1],
        [1, 2, 3, 4, 1, 2],
        ["022", "end", "0210", "end", "101", "end"],
        [0.4, None] * 3,
    ]


def test_named_sessions_need_an_order(tmp_path):
    text, columns = "id,day,stim,rt\n1,post,b,.5\n1,pre,a,.5\n", {"session": "day"}
    with pytest.raises(UserError, match="order of the sessions post, pre is not known"):
        import_files(tmp_path, text, columns)
    result = import_files(tmp_path, text, columns, {"sessions": ["Pre", "post"]})
    assert read_columns(result, "session", "stimulus") == [[1, 2], ["a", "b"]]


@pytest.mark.parametrize(
    "content",
    [
        "Study 4\r\n\r\nID;Stim; RT\r\n1;é;0,5\r\n;;\r\n1;2,0;0,25\r\n".encode("utf-8-sig"),
        "id\tstim\trt\n1\té\t.5\n1\t2\t.25".encode("utf-16"),
        '"","id","stim","rt"\n"1",1,"e\u0301",0.5\n"2",1,NA,NA\n"3",1,"2",2.5e-1\n',
        b"id,stim,rt,note,note\r1,\xc3\xa9,.5,caf\xe9,\rid,stim,rt,note,note\r,2,.25\r",
    ],
    ids=["semicolons", "utf-16", "r", "legacy-bytes-unmapped"],
)
def test_dialects_give_the_same_trials(tmp_path, content):
    result = import_files(tmp_path, content)
    assert read_columns(result, "stimulus", "response_time") == [["é", "2"], [0.5, 0.25]]


def test_workbook_with_a_worksheet_per_participant(tmp_path):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet("Notes").write_row(0, 0, ["Collected in May"])
        for name, time_ms in [("A-3", 512), ("7", 480.5)]:
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["stim", "rt", "ok"])
            sheet.write_row(1, 0, [3, time_ms, True])
    columns = {"participant_id": None, "correct": "ok"}
    options = {"worksheet": "{participant_id}", "response_time_unit": "msec"}
    result = import_files(tmp_path, {"all.xlsx": content.getvalue()}, columns, **options)
    assert read_columns(result, "participant_id", "stimulus", "correct", "response_time") == [
        ["sub-7", "sub-A3"],
        ["3", "3"],
        [1, 1],
        [0.4805, 0.512],
    ]
    assert result.changed_ids == {"A-3": "sub-A3"}


LABELS = st.sampled_from(["a", "007", "=1+1", 'x"y', "two\nlines", "b,c", "None", "-1", "$x$"])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("123"), LABELS), min_size=10, max_size=30))
def test_interleaved_rows_survive_any_chunk_boundary(tmp_path_factory, rows):
    text = format_csv_lines([("id", "stim", "rt"), *((*row, "0.5") for row in rows)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source_reader, "CHUNK_SIZE", 41)
        result = import_files(tmp_path_factory.mktemp("chunks"), text)
    expected = [label for _, label in sorted(rows, key=lambda row: row[0])]
    assert read_columns(result, "stimulus") == expected


@pytest.mark.parametrize(
    ("rows", "blocks"),
    [
        (["0,0,a", "0,1,b", "1,0,c"], [1, 1, 2]),
        (["10,1,c", "9,2,b", "9,1,a"], [9, 9, 10]),
        (["x,1,a", "y,1,b", "x,1,c"], [1, 2, 3]),
        (["1,1,a", ",2,b", "2,3,c"], [1, 1, 2]),
    ],
    ids=["zero-based", "sorted", "recurring", "merged-cells"],
)
def test_trials_and_blocks_are_numbered(tmp_path, rows, blocks):
    text = "b,t,stim,id,rt\n" + "".join(f"{row},1,.5\n" for row in rows)
    result = import_files(tmp_path, text, {"block": "b", "trial": "t"})
    assert read_columns(result, "trial", "stimulus", "block") == [[1, 2, 3], list("abc"), blocks]


def test_row_filters_recoding_and_derived_accuracy(tmp_path):
    text = (
        "id,stim,rt,phase,key,side,time\n1,a,.5,test,F,left,1936769400\n1,rest,,test,,,1936769401\n"
        "1,b,.5,demo,j,left,1936769402\n1,NA,-1,test,j,left,1936769403\n1,c,.5,test,,right,\n"
    )
    result = import_files(
        tmp_path,
        text,
        {"response": "key", "expected_response": "side", "onset": "time"},
        include_rows={"phase": "Test"},
        exclude_rows={"stim": ["rest"]},
        values={"response": {"f": "left", "j": "right"}, "stimulus": {"NA": "NA"}},
        missing_values={"response_time": "<0"},
    )
    assert read_columns(result, "stimulus", "correct", "response_time", "onset") == [
        ["a", "NA", "c"],
        [1, 0, None],
        [0.5, None, 0.5],
        [0, 3, None],
    ]


def test_participant_columns_from_names_rows_and_a_sheet(tmp_path):
    files = {
        "Fast/007_x.csv": "stim,rt,years\na,.5,9\n",
        "slow/012_x.csv": "stim,rt,years\na,.5,31\n",
        "people.csv": "nr,kind,score\n12,Adult,1.5\n7,child,2\n99,child,3\n",
    }
    columns = {"participant_id": "nr", "participant_group": "kind", "iq": "score"}
    result = import_files(
        tmp_path,
        files,
        {"participant_id": None, "age": "years"},
        {"participants": {"files": "people.csv", "columns": columns}},
        files="{condition}/{participant_id}_*.csv",
    )
    rows = result.study.participants()
    assert rows[
        ["participant_id", "condition", "age", "participant_group", "iq"]
    ].values.tolist() == [
        ["sub-007", "fast", 9, "child", "2"],
        ["sub-012", "slow", 31, "adult", "1.5"],
    ]
    assert result.study.settings.sample.groups == ("adult", "child")
    assert result.notes == ["[participants] has IDs without trials: 99."]


def test_copied_file_is_skipped_and_second_file_is_reported(tmp_path):
    text = "id,stim,rt\n1,a,.5\n"
    result = import_files(tmp_path, {"1.csv": text, "2.csv": text, "3.csv": text + "1,b,0\n"})
    assert read_columns(result, "stimulus", "block") == [["a", "a", "b"], [1, 2, 2]]
    assert result.files[1].skipped_rows == {"duplicating 1.csv": 1}
    assert "exactly 0 for sub-1" in result.notes[0]
    assert "Several stream files were joined" in result.notes[1]


def test_similar_labels_and_empty_columns_are_reported(tmp_path):
    result = import_files(tmp_path, "id,stim,rt\n1,HIGH,\n1,high\0,\n")
    assert result.notes[0] == "'rt' is empty in every row of stream, so response_time is n/a."
    assert result.notes[1].startswith("stimulus has both 'HIGH' and 'high'.")


def test_ids_that_may_be_two_participants_need_a_decision(tmp_path):
    text = "id,stim,rt\n1-12,a,.5\n11-2,b,.5\nZoë,c,.5\n"
    with pytest.raises(UserError, match=r"'1-12' in data.csv and '11-2' in data.csv may be one"):
        import_files(tmp_path, text)
    result = import_files(tmp_path, text, top={"participant_ids": {"11-2": "11x2"}})
    assert result.changed_ids == {"1-12": "sub-112", "11-2": "sub-11x2", "Zoë": "sub-Zoe"}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,a,512", {}, 'median response_time is 512 s.*response_time_unit = "ms"'),
        ("1,a,.5", {"response_time_unit": "ms"}, 'response_time_unit = "s"'),
        ("1,a,.5\n2,a,500", {}, "data.csv, sub-2: the median"),
        ('1,a,512\n1,b,"1,024"', {"response_time_unit": "ms"}, "row 3.*thousands or decimals"),
        ("1,a,.5\n\n1,b,slow", {}, "row 4: response_time is 'slow'.*missing_values"),
        ("1,a,.5\n2,a,.5\n,a,.5", {}, "row 4: participant_id is empty"),
        ("1,NA,.5", {}, "row 2: stimulus is 'NA', which may be a label"),
        ("7,a,.5\n007,a,.5", {}, "may be one participant or two"),
        ("日本,a,.5", {}, "cannot be a participant ID"),
        ('1,"a,.5\n1,b,.5', {}, "quotation mark is never closed"),
        ("1,a,0,5", {}, "row 2: it has 4 cells"),
        ("1,a,.5\n1,b", {}, "row 3: the file ends in the middle"),
        ("1,a,.5", {"columns": {"stimulus": "Stimm"}}, "no column 'Stimm'. Did you mean 'stim'"),
        ("1,a,.5", {"columns": {"corect": "rt"}}, "Did you mean 'correct'"),
        ("1,a,.5", {"columns": {"stimulus": None}}, "needs stimulus ="),
        ("1,a,.5", {"columns": {"participant_id": None}}, "has no sub- in its name"),
        ("1,a,.5\n1,b,.5", {"columns": {"condition": "stim"}}, "both 'a' and 'b' as condition"),
        ("1,a,.5\n1,b,.5", {"columns": {"trial": "id"}}, "sub-1 has trial 1 twice"),
        ("1,a,.5", {"missing_values": {"rt": [0]}}, "Did you mean 'response_time'"),
        ("1,a,.5", {"required_column": "rt"}, "Did you mean 'required_columns'"),
        ("1,a,.5", {"include_rows": {"stim": "b"}}, "gives no rows.*1 row with another stim"),
        ("1,a,.5", {"files": "raw/*.csv"}, r"no file .* Did you mean '\*\*/\*.csv'"),
    ],
)
def test_invalid_input_is_named_and_writes_nothing(tmp_path, rows, options, message):
    with pytest.raises(UserError, match=message):
        import_files(tmp_path, f"id,stim,rt\n{rows}", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_undecodable_mapped_cell_is_refused(tmp_path):
    with pytest.raises(UserError, match="row 2, column stim: the file's encoding"):
        import_files(tmp_path, "id,stim,rt\n1,é,.5\n".encode("cp1252"))


def test_study_is_never_overwritten(tmp_path):
    import_files(tmp_path, "id,stim,rt\n1,a,.5\n")
    before = hash_files(tmp_path)
    with pytest.raises(UserError, match="already exists"):
        import_files(tmp_path, "id,stim,rt\n1,a,.5\n")
    assert hash_files(tmp_path) == before
