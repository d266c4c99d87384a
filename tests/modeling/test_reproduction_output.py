"""Finding a paradigm's reproduction, and replacing its output."""

import pytest

from tempolearn.analysis.provenance import write_provenance
from tempolearn.errors import UserError
from tempolearn.modeling import reproduction_report
from tempolearn.modeling.reproduction import reproduce_paper
from tempolearn.text_files import rename_atomically


def publish_files(output_directory, content, *names):
    staging_directory = output_directory / ".progress" / "report"
    staging_directory.mkdir(parents=True, exist_ok=True)
    for name in ("report.html", *names):
        (staging_directory / name).write_bytes(content)
    write_provenance(staging_directory, {}, {})
    reproduction_report.publish_report(staging_directory, output_directory)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def test_rerun_removes_stale_files_and_keeps_user_files(tmp_path):
    publish_files(tmp_path, b"old", "models.csv", "stale.csv")
    (tmp_path / "scores.csv").write_bytes(b"user")
    publish_files(tmp_path, b"new", "models.csv")
    files = read_files(tmp_path)
    del files["provenance.json"]
    assert files == {"report.html": b"new", "models.csv": b"new", "scores.csv": b"user"}
    assert not any((tmp_path / ".progress").iterdir())


@pytest.mark.parametrize("failing_call", range(7))
def test_failed_rename_restores_previous_report(failing_call, tmp_path, monkeypatch):
    publish_files(tmp_path, b"old", "models.csv", "stale.csv")
    expected, calls = read_files(tmp_path), iter(range(100))

    def rename_or_fail(source, target):
        assert not {b"old", b"new"} <= set(read_files(tmp_path).values())
        if next(calls) == failing_call:
            raise UserError("locked")
        rename_atomically(source, target)

    monkeypatch.setattr(reproduction_report, "rename_atomically", rename_or_fail)
    with pytest.raises(UserError, match="locked"):
        publish_files(tmp_path, b"new", "models.csv")
    assert read_files(tmp_path) == expected


def test_reproduce_paper_dispatches_by_paradigm(tmp_path):
    with pytest.raises(UserError, match="--features does not apply to the mole paper"):
        reproduce_paper("mole", tmp_path, features="alexnet")
    result = reproduce_paper("Context", tmp_path, only=["observers"], models=2, people=None)
    assert "observers" in result.tables
