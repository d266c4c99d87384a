"""Where caches go. Permissions are injected, because they do not apply to root."""

import os
from pathlib import Path

import pytest

from tempolearn.cache_directories import redirect_caches_from_read_only_home


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setattr(os, "environ", {"HOME": str(home), "USERPROFILE": str(home)})
    return home


@pytest.fixture
def read_only_home(home, monkeypatch):
    access = os.access

    def deny_writes(path, mode):
        return access(path, mode) and not (mode == os.W_OK and Path(path).is_relative_to(home))

    monkeypatch.setattr(os, "access", deny_writes)
    return home


def test_writable_home_changes_no_variable(home):
    redirect_caches_from_read_only_home()
    assert not {"XDG_CACHE_HOME", "MPLCONFIGDIR", "PYTENSOR_FLAGS"} & set(os.environ)


def test_read_only_home_gets_one_temporary_cache(read_only_home):
    os.environ["XDG_CACHE_HOME"] = str(read_only_home / ".cache")
    redirect_caches_from_read_only_home()
    variables, cache_directory = dict(os.environ), Path(os.environ["XDG_CACHE_HOME"])
    assert cache_directory.is_dir() and not cache_directory.is_relative_to(read_only_home)
    assert Path(variables["MPLCONFIGDIR"]).parent == cache_directory
    assert str(cache_directory) in variables["PYTENSOR_FLAGS"]
    redirect_caches_from_read_only_home()
    assert os.environ == variables


def test_writable_directories_from_the_user_are_kept(read_only_home, tmp_path):
    variables = {
        "XDG_CACHE_HOME": str(tmp_path / "scratch" / "cache"),
        "MPLCONFIGDIR": str(tmp_path / "matplotlib"),
        "PYTENSOR_FLAGS": f"compiledir={tmp_path}",
    }
    os.environ.update(variables)
    redirect_caches_from_read_only_home()
    assert variables.items() <= os.environ.items()
