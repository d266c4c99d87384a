"""MkDocs hooks that add the API and command references, and the pages from outside `docs/`."""

import ast
import re
from pathlib import Path

import typer.main
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from tempolearn.cli import app

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
SOURCE = ROOT / "src"

# The files outside docs/ that the site includes, by their URI in the site.
EXTERNAL_FILES = {
    "index.md": ROOT / "README.md",
    "changelog.md": ROOT / "CHANGELOG.md",
    "data-dictionary.md": ROOT / "data" / "README.md",
    "images/context-sheet.jpg": ROOT / "stimuli" / "context-sheet.jpg",
    "images/mole-sheet.jpg": ROOT / "stimuli" / "mole-sheet.jpg",
}
# These are single modules, so they have no `__init__.pyi` that lists their exports.
PUBLIC_MODULES = ("tempolearn.paradigm", "tempolearn.schema", "tempolearn.errors")
RELATIVE_LINK = re.compile(r"\[([^\]]*)\]\((?!https?:|#)([^)#\s]+)(#[^)]*)?\)")


def on_config(config: MkDocsConfig) -> None:
    """Expand the navigation's entry `Python API` into a page per public module."""
    reference = next(entry["Reference"] for entry in config.nav if "Reference" in entry)
    entry = next(entry for entry in reference if "Python API" in entry)
    pages = [{name.removeprefix("tempolearn."): f"api/{name}.md"} for name in list_public_modules()]
    entry["Python API"] = [{"Overview": "api/index.md"}, *pages]


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add the external files and the generated pages."""
    for uri, path in EXTERNAL_FILES.items():
        files.append(File.generated(config, uri, abs_src_path=str(path)))
    pages = {f"api/{name}.md": format_api_page(name) for name in list_public_modules()}
    pages |= {"api/index.md": format_api_index(), "commands.md": format_command_reference()}
    for uri, text in pages.items():
        files.append(File.generated(config, uri, content=text))


def on_page_markdown(markdown: str, page: Page, **_context: object) -> str:
    """Convert links between the repository's files into links between the site's files."""
    if page.file.abs_src_path is None:
        return markdown
    return convert_links(markdown, Path(page.file.abs_src_path))


def convert_links(markdown: str, page_path: Path) -> str:
    """Make each relative link relative to `docs/`. A link to source code becomes plain text.

    Raise `PluginError` if a link's target does not exist.
    """
    uris = {path: uri for uri, path in EXTERNAL_FILES.items()}

    def convert_link(match: re.Match[str]) -> str:
        text, target, anchor = match.groups("")
        path = (page_path.parent / target).resolve()
        if not path.exists():
            raise PluginError(f"{page_path.name} links to {target}, which does not exist.")
        if path not in uris and not path.is_relative_to(DOCS):
            return text
        return f"[{text}]({uris.get(path) or path.relative_to(DOCS).as_posix()}{anchor})"

    return RELATIVE_LINK.sub(convert_link, markdown)


def list_public_modules() -> list[str]:
    """Return the packages that have an `__init__.pyi`, followed by `PUBLIC_MODULES`."""
    packages = (stub.parent.relative_to(SOURCE) for stub in SOURCE.rglob("__init__.pyi"))
    return [*sorted(".".join(package.parts) for package in packages), *PUBLIC_MODULES]


def list_exports(module_name: str) -> dict[str, str]:
    """Return the defining module of each public name of `module_name`, in alphabetical order."""
    path = SOURCE.joinpath(*module_name.split("."))
    if module_name in PUBLIC_MODULES:
        statements = ast.parse(path.with_suffix(".py").read_bytes()).body
        exports = {
            statement.name: module_name
            for statement in statements
            if isinstance(statement, ast.ClassDef | ast.FunctionDef)
            and not statement.name.startswith("_")
        }
    else:
        statements = ast.parse((path / "__init__.pyi").read_bytes()).body
        exports = {
            alias.name: statement.module
            for statement in statements
            if isinstance(statement, ast.ImportFrom)
            for alias in statement.names
        }
    return dict(sorted(exports.items(), key=lambda item: item[0].lower()))


def read_summary(module_name: str) -> str:
    """Return the first paragraph of a module's docstring, without importing the module."""
    path = SOURCE.joinpath(*module_name.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return " ".join(ast.get_docstring(ast.parse(path.read_bytes())).split("\n\n")[0].split())


def format_api_page(module_name: str) -> str:
    """Return a page with a mkdocstrings directive for each export of `module_name`."""
    directives = [_format_directive(*export) for export in list_exports(module_name).items()]
    introduction = f"{read_summary(module_name)} Import these names from `{module_name}`."
    return "\n\n".join([f"# {module_name}", introduction, *directives])


def _format_directive(name: str, module_name: str) -> str:
    """Hide a class's undocumented members, since its signature already lists its fields."""
    source = SOURCE.joinpath(*module_name.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    is_class = re.search(rf"^class {name}\b", source, re.MULTILINE)
    options = "\n    options: {show_if_no_docstring: false}" if is_class else ""
    return f"::: {module_name}.{name}{options}"


def format_api_index() -> str:
    """Return the table of public modules."""
    rows = [f"| [`{name}`]({name}.md) | {read_summary(name)} |" for name in list_public_modules()]
    introduction = (
        "Each command has a Python function with the same options. These pages are generated "
        "from the docstrings. Names that they do not list are internal, and may change."
    )
    return "\n".join(
        ["# Python API\n", introduction, "\n| Module | Contents |\n| --- | --- |", *rows]
    )


def format_command_reference() -> str:
    """Return the usage, description and parameters of every command."""
    introduction = "`tempolearn COMMAND --help` prints the same text in the terminal."
    sections = _format_commands([], typer.main.get_command(app))
    return "\n\n".join(["# Commands", introduction, *sections])


def _format_commands(names: list[str], command: typer.core.TyperCommand) -> list[str]:
    if hasattr(command, "commands"):
        return [
            section
            for name, subcommand in command.commands.items()
            for section in _format_commands([*names, name], subcommand)
        ]
    usage, rows = ["tempolearn", *names], []
    for parameter in command.params:
        is_option = parameter.opts[0].startswith("-")
        label = ", ".join(parameter.opts) if is_option else parameter.opts[0].upper()
        if parameter.required:
            usage.append(f"{label} {parameter.name.upper()}" if is_option else label)
        elif not is_option:
            usage.append(f"[{label}]")
        default = parameter.default
        has_default = default not in (None, "", (), []) and not isinstance(default, bool)
        description = " ".join((parameter.help or "").split()).replace("|", "\\|")
        rows.append(f"| `{label}` | {description}{f' Default: `{default}`.' * has_default} |")
    table = "\n".join(["| Parameter | Meaning |", "| --- | --- |", *rows])
    return [
        f"## {' '.join(names)}",
        command.help,
        f"```sh\n{' '.join(usage)} [OPTIONS]\n```",
        table,
    ]
