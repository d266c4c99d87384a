"""File replacement and syncing, with the Windows and macOS conditions injected."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tempolearn import text_files
from tempolearn.data.tabular.writer import LineWriter
from tempolearn.errors import UserError

F_FULLFSYNC = 51


def deny_replace(monkeypatch, failure_count):
    """Make `Path.replace` fail as it does on Windows. Return the list of retry delays."""
    delays, replace = [], Path.replace

    def replace_when_released(source, target):
        if len(delays) < failure_count:
            raise PermissionError(13, "The process cannot access the file")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_when_released)
    monkeypatch.setattr(text_files, "time", SimpleNamespace(sleep=delays.append))
    return delays


def test_replace_retries_until_file_is_released(tmp_path, monkeypatch):
    (path := tmp_path / "participants.csv").write_text("old")
    delays = deny_replace(monkeypatch, failure_count=3)
    text_files.replace_text(path, "new")
    assert (path.read_text(), len(delays)) == ("new", 3)


def test_replace_times_out_and_keeps_original(tmp_path, monkeypatch):
    (path := tmp_path / "participants.csv").write_text("old")
    delays = deny_replace(monkeypatch, failure_count=1000)
    with pytest.raises(UserError, match=r"participants.csv cannot be written.*Excel, close it"):
        text_files.replace_text(path, "new")
    assert 2 < sum(delays) < 5
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def append_line(path, line):
    writer = LineWriter()
    writer.add_line(path, line)
    writer.close()


@pytest.mark.parametrize("write", [text_files.replace_text, append_line])
@pytest.mark.parametrize("is_supported", [True, False])
def test_macos_uses_full_fsync_where_supported(tmp_path, monkeypatch, write, is_supported):
    calls = []

    def fcntl(descriptor, command):
        calls.append((command, os.fstat(descriptor).st_size))
        if not is_supported:
            raise OSError(45, "Operation not supported")

    monkeypatch.setattr(text_files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=F_FULLFSYNC))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    write(tmp_path / "rows.csv", "1,2\n")
    assert calls == [(F_FULLFSYNC, 4)] + ["fsync"] * (not is_supported)
