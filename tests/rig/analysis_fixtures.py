"""Fixtures for the tests of the analysis core and of each paradigm's analysis."""

import html
import re
import shutil
from pathlib import Path
from unittest.mock import MagicMock

import pandas as pd
import pytest

from tempolearn.analysis import plotting
from tempolearn.data import Study
from tempolearn.synthetic import simulate

SHORT_CONTEXT = {"pairs": 120, "pairs_per_run": 20, "blocks": 3}


@pytest.fixture(scope="session")
def get_cohort_path(tmp_path_factory):
    """Return a function that simulates each kind of cohort once: get_cohort_path("mole", n=8)."""
    paths = {}

    def simulate_once(paradigm, n, changes=None, **settings):
        if paradigm == "context":
            settings["design"] = SHORT_CONTEXT | settings.get("design", {})
            settings["inclusion"] = {"accuracy": 0.75}
        key = repr((paradigm, n, changes, settings))
        if key not in paths:
            directory = tmp_path_factory.mktemp("cohort")
            plan = Study.create(
                directory / "plan", paradigm, 5, analysis={"resamples": 400}, **settings
            )
            paths[key] = simulate(plan, n, directory / "cohort", changes=changes).path
        return paths[key]

    return simulate_once


@pytest.fixture
def copy_cohort(get_cohort_path, tmp_path):
    """Return a function that copies a cohort to a path with a space and an accent."""

    def copy_study(*arguments, **options):
        return Study.open(
            shutil.copytree(get_cohort_path(*arguments, **options), tmp_path / "étude 1")
        )

    return copy_study


@pytest.fixture
def skip_rendering(monkeypatch):
    """Build figures, but skip rendering them."""
    monkeypatch.setattr(plotting, "save_figure", lambda *arguments: b"")


@pytest.fixture
def mock_figures(skip_rendering, monkeypatch):
    """Draw on mock axes, for tests that do not concern figures. Real axes take most of the time."""

    def create_mock_figure(columns=1, rows=1, size=None, **sharing):
        return figure, [axes] * (columns * rows)

    figure, axes = MagicMock(), MagicMock()
    monkeypatch.setattr(plotting, "create_figure", create_mock_figure)


@pytest.fixture
def read_page_text():
    """Return a function that gives the visible text of a page."""

    def read_text(path):
        body = path.read_text(encoding="utf-8").partition("<main>")[2]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())

    return read_text


@pytest.fixture
def edit_csv():
    """Return a function that sets CSV cells by row index: edit_csv(path, 0, age=30)."""

    def set_cells(path, rows, **values):
        cells = pd.read_csv(path, dtype=str, keep_default_na=False)
        for name, value in values.items():
            cells[name] = cells.get(name, "")
            cells.loc[rows, name] = str(value)
        cells.to_csv(path, index=False)

    return set_cells


@pytest.fixture
def read_files():
    """Return a function that gives the bytes of every file in a directory, by relative path."""

    def read_directory(directory):
        paths = filter(Path.is_file, directory.rglob("*"))
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}

    return read_directory
