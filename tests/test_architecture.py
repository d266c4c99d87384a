"""Properties of the source tree that import-linter cannot check."""

import ast
import inspect
import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import tempolearn

PACKAGE = Path(tempolearn.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
STUBS = sorted(PACKAGE.rglob("__init__.pyi"))
# `context` also means a context manager, an LLVM context and the latent-context learner.
PARADIGM_TERMS = re.compile(
    r"\b(mole|afc|2afc|signaled|unsignaled|laugh|wording)\b|\bMole[A-Z]|\bContext[A-Z]"
    r"|[\"'`]context[\"'`]|context (study|paper|paradigm)",
)


def test_core_names_no_paradigm():
    paths = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".toml")]
    matches = [
        f"{path.relative_to(PACKAGE)}: {line.strip()}"
        for path in paths
        if "paradigms" not in path.relative_to(PACKAGE).parts
        for line in path.read_text(encoding="utf-8").splitlines()
        if PARADIGM_TERMS.search(line) and ":PARADIGM" not in line
    ]
    assert matches == []


def test_class_names_are_unique():
    counts = Counter(
        node.name
        for path in SOURCES
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("stub", STUBS, ids=lambda path: path.parent.name)
def test_public_functions_document_their_parameters(stub):
    package = import_module(".".join(stub.parent.relative_to(PACKAGE.parent).parts))
    undocumented = [
        f"{name}({parameter})"
        for name in package.__all__
        if inspect.isfunction(function := getattr(package, name))
        for parameter in inspect.signature(function).parameters
        if not re.search(rf"Parameters\n\s*-+\n.*\b{parameter}\b", function.__doc__ or "", re.S)
    ]
    assert undocumented == []
