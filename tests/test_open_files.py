"""Commands while another process holds a file open. Only Windows enforces the sharing mode."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
from data.scripted import copy_study, create_small_study, get_cell, hash_files, run_sitting

from tempolearn.data import Study, merge_studies, rename_participant, withdraw_participant
from tempolearn.errors import UserError

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows file sharing modes")

# As a spreadsheet does, this lets other processes read the file, but not write, rename or delete.
HOLDER = """
import _winapi, sys
FILE_SHARE_READ = 1
_winapi.CreateFile(
    sys.argv[1], _winapi.GENERIC_READ, FILE_SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0
)
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def hold_file_open(path):
    command = [sys.executable, "-c", HOLDER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield


@pytest.fixture
def study(tmp_path):
    return create_small_study(tmp_path / "study")


def get_learning_path(study):
    return study.get_files("1").get_table_path(study.tables["learning"])


def test_merge_with_open_participants_file_changes_nothing(study, tmp_path):
    source_study = copy_study(study, tmp_path / "source")
    run_sitting(source_study, "2")
    run_sitting(study, "1")
    checksums = hash_files(study.path)
    with (
        hold_file_open(study.root / "participants.csv"),
        pytest.raises(UserError, match=r"participants\.csv.*open in another program"),
    ):
        merge_studies(study, source_study)
    assert hash_files(study.path) == checksums
    merge_studies(study, source_study)
    assert len(study.participants()) == 2


def test_resume_with_open_table_names_the_cause(study):
    run_sitting(study, "1", stop_after=5)
    with (
        hold_file_open(get_learning_path(study)),
        pytest.raises(UserError, match=r"learning.*open in another program"),
    ):
        run_sitting(study, "1", resume=True)
    run_sitting(study, "1", resume=True)
    assert get_cell(study, "1", "status") == "complete"


@pytest.mark.parametrize(
    "change_study",
    [
        lambda study: rename_participant(study, "1", "2"),
        lambda study: withdraw_participant(study, "1", erase=True),
    ],
    ids=["rename", "erase"],
)
def test_removal_of_an_open_table_completes_after_it_is_closed(study, change_study):
    run_sitting(study, "1")
    path = get_learning_path(study)
    with hold_file_open(path), pytest.raises(UserError, match=r"sub-1.*open in another program"):
        change_study(study)
    Study.open(study.path).participants()
    assert not list(study.path.rglob(path.name))
