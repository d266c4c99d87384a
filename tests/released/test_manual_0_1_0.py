"""Programs that follow the 0.1.0 manual keep working."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

from tempolearn.cli import app

MANUAL = Path(__file__).with_name("manual_0_1_0.txt").read_text(encoding="utf-8")
PAGES = dict(page.split("\n", 1) for page in re.split(r"(?m)^## ", MANUAL)[1:])


def parse_command_lines(code):
    lines = re.findall(r"^(?:\$ )?tempolearn (.*)", code.replace("\\\n", " "), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def check_options_exist(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and not arguments[0].startswith("-"):
        command = command.commands[arguments.pop(0)]
    options = {name for parameter in command.params for name in parameter.opts} | {"--help"}
    assert {argument for argument in arguments if argument.startswith("--")} <= options


@pytest.mark.parametrize("page", PAGES)
def test_code_blocks_run_unchanged(page, tmp_path, monkeypatch):
    """`py` and `sh` blocks need a display, a cluster or hours, so only their names are checked."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.M | re.S):
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
        elif language == "py":
            exec("\n".join(re.findall(r"^from tempolearn.*", code, re.M)), {})
        for arguments in parse_command_lines(code):
            if language == "sh":
                check_options_exist(arguments)
            else:
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert result.exit_code == 0, (arguments, result.output)
