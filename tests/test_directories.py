"""Output directories are created and replaced completely or not at all."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tempolearn.directories import create_directory_atomically, replace_directory_atomically
from tempolearn.errors import UserError

OLD_FILES = {"report.html": "old", "tables/stale.csv": "old", "tables/mine.txt": "user"}
NEW_FILES = {"report.html": "new", "tables/mine.txt": "user"}
KILL_SCRIPT = """
import os, sys
from pathlib import Path
from tempolearn.directories import replace_directory_atomically

remaining = int(sys.argv[2])

def exit_at_operation(event, arguments):
    global remaining
    if event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"):
        remaining -= 1
        if remaining < 0:
            os._exit(9)

for remaining in range(remaining):
    if (pid := os.fork()) == 0:
        path = Path(sys.argv[1]) / str(remaining) / "output"
        sys.addaudithook(exit_at_operation)
        with replace_directory_atomically(path, lambda name: "mine" not in name) as directory:
            (directory / "report.html").write_text("new")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""


def is_output(name):
    return "mine" not in name


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def create_old_output(directory):
    for name, text in OLD_FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def fail_with_full_disk(path):
    with (
        pytest.raises(OSError, match="space"),
        replace_directory_atomically(path, is_output) as new,
    ):
        (new / "report.html").write_text("new")
        raise OSError(errno.ENOSPC, "No space left on device")


def test_replace_removes_stale_output_and_keeps_user_files(tmp_path):
    path = create_old_output(tmp_path / "output")
    with replace_directory_atomically(path, is_output) as directory:
        (directory / "report.html").write_text("new")
    assert read_files(path) == NEW_FILES
    assert list(tmp_path.iterdir()) == [path]


def test_replace_keeps_old_output_on_full_disk(tmp_path):
    path = create_old_output(tmp_path / "output")
    fail_with_full_disk(path)
    assert read_files(path) == OLD_FILES
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_replace_survives_kill_at_every_file_operation(tmp_path):
    paths = [create_old_output(tmp_path / str(index) / "output") for index in range(50)]
    command = [sys.executable, "-u", "-c", KILL_SCRIPT, tmp_path, str(len(paths))]
    exit_codes = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert (exit_codes[0], exit_codes[-1]) == ("9", "0")
    assert sum(not path.exists() for path in paths) == 1
    for path in paths:
        assert read_files(path) in (OLD_FILES, NEW_FILES, {})
        fail_with_full_disk(path)
        assert read_files(path) in (OLD_FILES, NEW_FILES)
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("locked_name", ["output", "new"])
def test_replace_keeps_old_output_when_rename_is_denied(tmp_path, monkeypatch, locked_name):
    path, rename = create_old_output(tmp_path / "output"), Path.replace

    def deny_rename(source, target):
        if source.name == locked_name:
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", deny_rename)
    monkeypatch.setattr("time.sleep", lambda delay_s: None)
    with pytest.raises(UserError, match="close it"), replace_directory_atomically(path, is_output):
        pass
    assert read_files(path) == OLD_FILES


def test_replace_rejects_concurrent_writer(tmp_path):
    path = tmp_path / "output"
    with replace_directory_atomically(path, is_output) as directory:
        (directory / "report.html").write_text("first")
        with pytest.raises(UserError, match="Another process"), create_directory_atomically(path):
            pass
    assert read_files(path) == {"report.html": "first"}


def test_replace_rejects_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(create_old_output(tmp_path / "output"))
    with (
        pytest.raises(UserError, match="working directory"),
        replace_directory_atomically(Path(), is_output),
    ):
        pass


def test_no_directory_is_created_with_owner_only_mode(tmp_path, monkeypatch):
    """On Windows, mode 0o700 becomes an owner-only ACL that children inherit and renames keep."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.append(mode) or mkdir(path))
    with (
        create_directory_atomically(tmp_path / "a"),
        replace_directory_atomically(tmp_path / "b", is_output),
    ):
        pass
    assert set(modes) == {0o777}
