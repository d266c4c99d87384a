"""The `tempolearn` command. Each command imports what it needs only when it runs."""

import io
import sys
import warnings
from importlib import import_module

import typer

from tempolearn import __version__
from tempolearn.cli.commands import ratings
from tempolearn.errors import UserError
from tempolearn.extras import build_missing_extra_error, require_extra

# In the order of `--help`. Each is a module of `commands` that defines `run_command`.
COMMAND_NAMES = (
    "demo",
    "init",
    "run",
    "check",
    "status",
    "merge",
    "rename",
    "withdraw",
    "import_",
    "export",
    "simulate",
    "analyze",
    "fit",
    "power",
    "model",
    "reproduce",
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _check_requirements(
    invocation: typer.Context,
    version: bool = typer.Option(
        False, "--version", help="Show the version.", callback=_print_version, is_eager=True
    ),
) -> None:
    """Study how people and neural networks learn temporal structure."""
    if "--help" not in sys.argv:
        require_extra(invocation.invoked_subcommand)


for _name in COMMAND_NAMES:
    app.command(_name.removesuffix("_"))(import_module(f"{__name__}.commands.{_name}").run_command)
app.add_typer(ratings.app, name="ratings")


def _format_warning(message: Warning | str, *_location: object, **_source: object) -> str:
    """Format a Python warning for the terminal, without the file and line that raised it."""
    return f"Warning: {message}\n"


def main() -> None:
    """Run a command. Print a `UserError` as one message, without a traceback."""
    # Redirected output on Windows uses a legacy code page, which cannot encode every character.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = _format_warning
    try:
        app(prog_name="tempolearn")
    except ModuleNotFoundError as error:
        sys.exit(f"Error: {build_missing_extra_error(error)}")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}: {error.filename or 'while writing'}.")
