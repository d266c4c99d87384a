import os

import pytest
from data.scripted import copy_study, create_small_study


@pytest.fixture(autouse=True)
def disable_fsync(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def study(tmp_path):
    return create_small_study(tmp_path / "étude 1")


@pytest.fixture
def source_study(study, tmp_path):
    """A copy of `study`, made before anyone was tested."""
    return copy_study(study, tmp_path / "salle b")
