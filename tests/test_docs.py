"""The manual's commands and code run, its links resolve, and its listings are current."""

import importlib
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from mkdocs.exceptions import PluginError
from rig.participants import ContextParticipant
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study, export_bids
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.testing import SimulatedScreen, get_scene_text

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def find_code_blocks(page, *languages):
    matches = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, code) for language, code in matches if language in languages]


def parse_commands(code):
    lines = re.findall(r"^(?:\$ )?tempolearn (.*)", code.replace("\\\n", " "), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if find_code_blocks(page, "python", "console")],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in find_code_blocks(page, "python", "console"):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for command in parse_commands(code) if language == "console" else []:
            result = CliRunner().invoke(app, command, catch_exceptions=False)
            assert result.exit_code == 0, (command, result.output)
    if page.name == "extending.md":
        check_procedure_recipes(namespace)
        check_follow_up_studies()
    if page.name == "tutorial.md":
        check_tutorial_conclusions()


def check_tutorial_conclusions():
    statistics = pd.read_csv("simulated/derivatives/analysis/statistics.csv", index_col="test")
    direct, trend = statistics.loc["afc_direct"], statistics.loc["trend_dependent"]
    assert direct["ci_low"].between(0.5, 0.57).all() and (direct["ci_high"] > 0.57).all()
    assert (trend["ci_low"] > 0).all()
    assert statistics.loc["equivalence", "rope_mass"] > 0.95
    assert set(statistics.dropna(subset="not_computed").index) == {"aware", "rater_agreement"}


def check_procedure_recipes(namespace):
    assert list(namespace["accuracy_by_session"]) == pytest.approx([0.85, 0.55], abs=0.15)
    means = namespace["means_by_group"].loc[["child", "adult"]]
    assert list(means["correct"]) == pytest.approx([0.5, 0.85], abs=0.15)
    assert means["age"].iloc[0] <= 12 < 18 <= means["age"].iloc[1]
    lines = Path("sleep-bids/phenotype/sleep.tsv").read_text("utf-8").splitlines()
    assert (lines[0], len(lines)) == ("participant_id\thours\trested", 5)


@pytest.mark.parametrize("name", ["extending.md", "procedure.md"])
def test_settings_examples_are_valid(name, tmp_path):
    for index, (_, code) in enumerate(find_code_blocks(ROOT / "docs" / name, "toml")):
        if code.startswith("["):
            study = Study.create(tmp_path / str(index), "context", 1, **tomllib.loads(code))
            assert study.settings != default_settings("context", 1)


def check_follow_up_studies():
    screen = SimulatedScreen(ContextParticipant())
    assert screen.run("kurz", task="learning")
    assert any("Block 1 von 4" in get_scene_text(scene) for _, scene in screen.shown_scenes)
    shown = {
        scene[0].drawable.image.path
        for _, scene in screen.shown_scenes
        if hasattr(scene[0].drawable, "image")
    }
    assert shown == set(Path("kurz/my-stimuli").iterdir())
    assert set(Study.open("kurz").table("learning").groupby("run").size()) == {40}
    export_bids("kurz", "kurz-bids")
    exported = Path("kurz-bids/stimuli/object-2.png")
    assert exported.read_bytes() == Path("kurz/my-stimuli/2.png").read_bytes()
    Path("kurz/my-stimuli/2.png").rename("kurz/my-stimuli/12.png")
    with pytest.raises(UserError, match="not what participants were shown: object-2"):
        export_bids("kurz", "changed-bids")
    assert set(Study.open("four-rounds-simulated").table("prediction")["round"]) == {1, 2, 3, 4}


@for_each_page
def test_unexecuted_commands_and_options_exist(page):
    for _, code in find_code_blocks(page, "sh"):
        for arguments in parse_commands(code):
            command = typer.main.get_command(app)
            while hasattr(command, "commands") and not arguments[0].startswith("-"):
                command = command.commands[arguments.pop(0)]
            known = {name for parameter in command.params for name in parameter.opts} | {"--help"}
            assert {word for word in arguments if word.startswith("--")} <= known


@for_each_page
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["build_pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "Run `make docs`."


@pytest.fixture(scope="module")
def site_hooks():
    return runpy.run_path(str(ROOT / "docs" / "site_hooks.py"))


def test_site_links_point_to_site_files(site_hooks):
    convert_links = site_hooks["convert_links"]
    markdown = "[a](../data/README.md#x) [b](../analysis) ![c](images/screens.jpg) [d](https://d)"
    expected = "[a](data-dictionary.md#x) b ![c](images/screens.jpg) [d](https://d)"
    assert convert_links(markdown, ROOT / "docs" / "gaze.md") == expected
    assert convert_links("[a](docs/gaze.md#bids)", ROOT / "README.md") == "[a](gaze.md#bids)"
    with pytest.raises(PluginError, match=r"README\.md links to absent\.py"):
        convert_links("[a](absent.py)", ROOT / "README.md")


def test_api_reference_lists_every_export(site_hooks):
    package_names = set(site_hooks["list_public_modules"]()) - set(site_hooks["PUBLIC_MODULES"])
    assert "tempolearn.data" in package_names
    for name in package_names:
        documented = re.findall(r"^::: .*\.(\w+)$", site_hooks["format_api_page"](name), re.M)
        assert sorted(documented) == importlib.import_module(name).__all__


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
