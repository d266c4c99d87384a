"""The command as a process: what it imports, and how it fails."""

import subprocess
import sys
from pathlib import Path

import pytest

from tempolearn.data import Study
from tempolearn.demo import run_demo

ROOT = Path(__file__).parents[1]
HEAVY_MODULES = ["numpy", "pandas", "psychopy", "pymc", "torch"]


def run_cli(*arguments, blocked_modules=()):
    """Run the command as if some libraries were not installed."""
    script = f"import sys; sys.modules.update(dict.fromkeys({list(blocked_modules)}))\n"
    script += "from tempolearn.cli import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8")


@pytest.mark.parametrize("command", [[], ["run"], ["analyze"], ["reproduce"]])
def test_help_imports_no_heavy_module(command):
    result = run_cli(*command, "--help", blocked_modules=HEAVY_MODULES)
    assert (result.returncode, "Usage" in result.stdout) == (0, True)


def test_user_error_prints_one_line(tmp_path):
    result = run_cli("init", tmp_path / "study", "--paradigm", "moles")
    assert result.returncode == 1
    assert result.stderr.count("Did you mean 'mole'?") == 1
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("command", "missing", "extra"),
    [
        (["model", "--out", "unused"], ["torch", "jinja2", "scipy"], "modeling"),
        (["analyze"], ["jinja2"], "analysis"),
        (["run", "--participant", "1"], ["psychopy"], "experiment"),
    ],
)
def test_missing_extra_is_named(tmp_path, command, missing, extra):
    Study.create(tmp_path / "study", "context")
    result = run_cli(*command, tmp_path / "study", blocked_modules=missing)
    assert (result.returncode, f'".[{extra}]"' in result.stderr) == (1, True), result.stderr


def test_run_without_display_fails_before_enrolment(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    study = Study.create(tmp_path / "study", "context")
    result = run_cli("run", study.path, "--participant", "1")
    assert (result.returncode, result.stderr.startswith("Error: There is no screen")) == (1, True)
    assert study.participants().empty


def test_demo_writes_reports_to_new_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/demo").mkdir(parents=True)
    context, mole = run_demo(n=2)
    for paradigm, analysis in {"context": context, "mole": mole}.items():
        assert analysis.report.is_relative_to(tmp_path / "data" / "demo-2" / paradigm)
        assert "simulated" in analysis.report.read_text(encoding="utf-8").lower()
        assert Study.open(f"data/demo-2/{paradigm}/networks").source == "model"


@pytest.mark.parametrize(
    ("script", "conditions"),
    [
        ("context_signaled", ("signaled",)),
        ("context_unsignaled", ("unsignaled",)),
        ("whack_a_mole", None),
    ],
)
def test_experiment_script_creates_study_once(tmp_path, monkeypatch, script, conditions):
    studies = []
    monkeypatch.setattr(
        "tempolearn.experiment.run.run_with_participant_dialog",
        lambda study, *_: studies.append(study),
    )
    code = (ROOT / "experiment" / f"{script}.py").read_text(encoding="utf-8")
    for _ in range(2):
        exec(code, {"__file__": str(tmp_path / "experiment" / "script.py")})
    assert studies[0].settings == studies[1].settings
    assert studies[0].path.parent == tmp_path / "data"
    assert getattr(studies[0].settings.design, "conditions", None) == conditions
