"""Reporting which optional dependency group (extra) a command needs."""

from importlib.util import find_spec

from tempolearn.errors import UserError

MODULES_BY_EXTRA = {
    "experiment": "psychopy pyglet psychtoolbox PyQt6 sounddevice soundfile bidi fontTools "
    "freetype icu4py uharfbuzz",
    "eyelink": "pylink EyeLinkCoreGraphicsPsychoPy",
    "triggers": "serial pylsl",
    "gaze": "eyelinkio",
    "analysis": "arviz jinja2 joblib matplotlib numba nutpie pymc scipy statsmodels "
    "threadpoolctl xlsxwriter",
    "modeling": "h5py sklearn torch",
    "vision": "transformers",
    "cluster": "dask distributed",
}
EXTRA_BY_COMMAND = {
    "run": "experiment",
    "check": "experiment",
    "analyze": "analysis",
    "fit": "analysis",
    "power": "analysis",
    "ratings": "analysis",
    "demo": "modeling",
    "model": "modeling",
    "reproduce": "modeling",
}


def require_extra(command: str | None) -> None:
    """Raise `UserError` before any work starts if a module that `command` needs is missing."""
    if extra := EXTRA_BY_COMMAND.get(command or ""):
        for module in MODULES_BY_EXTRA[extra].split():
            if find_spec(module) is None:
                raise _build_install_error(module, extra)


def build_missing_extra_error(error: ModuleNotFoundError) -> UserError:
    """Return the `UserError` for a module that belongs to an extra. Re-raise any other `error`."""
    module = (error.name or "").partition(".")[0]
    for extra, modules in MODULES_BY_EXTRA.items():
        if module in modules.split():
            return _build_install_error(module, extra)
    raise error


def _build_install_error(module: str, extra: str) -> UserError:
    return UserError(
        f"This needs {module}, from the '{extra}' extra. "
        f'In the tempolearn source directory, run: pip install ".[{extra}]"'
    )
