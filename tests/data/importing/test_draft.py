"""A draft works as it is printed."""

import tomllib

import pytest
from data.importing.sources import write_files
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study, draft_mapping

BUILDER_HEADER = (
    "targetPos,blocks.thisN,trials.thisTrialN,trials.thisN,intro.rt,resp.keys,resp.corr,resp.rt,"
    "participant,date,\n"
)


def format_builder_file(participant):
    rows = [",,,,12.5,,,", *(f"{k % 3},{k // 2},{k % 2},{k % 2},,d,1,0.5" for k in range(4))]
    return BUILDER_HEADER + "".join(f"{row},{participant},2031-05-17,\n" for row in rows)


@pytest.mark.parametrize(
    ("files", "expected_ids"),
    [
        (
            {f"{name}_srt_2031.csv": format_builder_file(name) for name in ("ab", "cd")},
            ["sub-ab", "sub-cd"],
        ),
        (
            {
                f"sub-01/beh/sub-01_task-a_run-{run}_events.tsv": "item\tRT\n0\t500\n1\t0\n"
                for run in (1, 2)
            }
            | {"participants.tsv": "participant_id\tsex\nsub-01\tf\n"},
            ["sub-01"],
        ),
        ({"s3_data.csv": "Title\nBlock;Stimulus;rt\n1;0;,5\n1;1;,5\n2;2;,5\n2;0;,5\n"}, ["sub-s3"]),
    ],
    ids=["builder", "bids", "id-in-name"],
)
def test_draft_imports_unedited(tmp_path, files, expected_ids):
    source, out = write_files(tmp_path / "source", files), tmp_path / "study"
    command = ["import", str(source), "--out", str(out)]
    draft = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    assert not out.exists()
    assert "2031-05-17" not in draft
    (tmp_path / "mapping.toml").write_text(draft, encoding="utf-16")  # As PowerShell redirects.
    CliRunner().invoke(
        app, [*command, "--mapping", str(tmp_path / "mapping.toml")], catch_exceptions=False
    )
    trials = Study.open(out).table("stream")
    assert trials["participant_id"].unique().tolist() == expected_ids
    assert trials["block"].tolist() == [1, 1, 2, 2] * len(expected_ids)
    assert set(trials["response_time"].dropna()) == {0.5}


def test_draft_assigns_files_to_a_paradigms_tables(tmp_path):
    files = {
        "1_learning.csv": "subject,object,RT\n1,3,.5\n1,4,.5\n",
        "1_afc.csv": "subject,context,correct\n1,A,1\n",
    }
    tables = tomllib.loads(draft_mapping(write_files(tmp_path, files), "context"))["tables"]
    assert {name: (table["files"], list(table["columns"])) for name, table in tables.items()} == {
        "learning": ("*_learning.csv", ["participant_id", "response_time", "object"]),
        "afc": ("*_afc.csv", ["participant_id", "context", "correct"]),
    }
