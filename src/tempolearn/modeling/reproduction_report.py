"""Writing a reproduction's report and tables, and replacing those of an earlier run."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tempolearn.analysis.report.page import (
    Block,
    FigureBlock,
    NoticeBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
    write_page,
)
from tempolearn.analysis.report.sentences import format_fixed
from tempolearn.data.derivatives import REPORT_FILE
from tempolearn.data.provenance import PROVENANCE_FILE
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.modeling.claims import NOT_REPRODUCED, OTHER_SIZE, build_claims_table
from tempolearn.modeling.paper import Paper, ReproductionSection
from tempolearn.text_files import rename_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Reproduction:
    """The contents of the output directory. `tables` and `figures` are keyed by file name."""

    report: Path
    summary: str
    claims: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, "Figure"]

    @property
    def models(self) -> pd.DataFrame:
        """A row per network of the paper's main simulation; empty if that part was not run."""
        return self.tables.get("models", pd.DataFrame())


def write_report(
    paper: Paper,
    sections: Mapping[str, ReproductionSection],
    directory: Path,
    seed: int,
    network_count: int,
) -> Reproduction:
    """Write the tables, figures and report of the complete parts, `sections`, to `directory`."""
    claims = build_claims_table([claim for each in sections.values() for claim in each.claims])
    tables = {name: table for each in sections.values() for name, table in each.tables.items()}
    tables = {name: t.assign(source="model") for name, t in (tables | {"claims": claims}).items()}
    for name, table in tables.items():
        write_sheet(table, directory / f"{name}.csv")

    summary = _summarize_verdicts(claims)
    blocks: list[Block] = [ParagraphBlock(summary), *paper.introduction]
    if network_count < paper.network_count:
        blocks.append(
            NoticeBlock(
                f"The paper trained {paper.network_count} networks in each condition, and this "
                f"run {network_count}. With so few, a verdict may well be chance."
            )
        )
    if missing := [name for name in paper.parts if name not in sections]:
        blocks.append(NoticeBlock(f"These parts have not been run: {', '.join(missing)}."))
    blocks += [NoticeBlock(reason) for reason in paper.unavailable.values()]
    if len(failed := claims[claims["verdict"].isin([NOT_REPRODUCED, OTHER_SIZE])]):
        blocks.append(
            TableBlock(_format_claims(failed), "What does not reproduce, or not in size.")
        )

    page = [ReportSection("Summary", blocks)]
    for name, section in sections.items():
        rows = claims[claims["claim"].isin([c.claim for c in section.claims if not c.literal])]
        caption = "Published claims beside our results."
        claim_blocks = [TableBlock(_format_claims(rows), caption)] if len(rows) else []
        page.append(ReportSection(paper.parts[name].title, [*claim_blocks, *section.blocks]))
    subtitle = f"Seed {seed}, {network_count} networks in each condition"
    report = write_page(directory / REPORT_FILE, paper.title, page, True, subtitle)
    figures = {b.name: b.figure for s in page for b in s.blocks if isinstance(b, FigureBlock)}
    return Reproduction(report, summary, tables["claims"], tables, figures)


def publish_report(staging_directory: Path, output_directory: Path) -> None:
    """Replace the generated files of `output_directory` by those of `staging_directory`.

    The directory holds the run's lock and checkpoints, so it cannot be renamed as a whole. All old
    files are moved out before any new file is moved in, and an exception undoes the moves. After
    a kill, report.html is absent unless its tables are complete, and provenance.json lists every
    generated file that is present. Other files are the user's, and are kept.
    """
    backup_directory = staging_directory.with_name("previous-report")
    shutil.rmtree(backup_directory, ignore_errors=True)
    new_names = _list_files(staging_directory)
    generated_names = set(new_names)
    with suppress(OSError, ValueError, KeyError, TypeError):
        provenance = json.loads((output_directory / PROVENANCE_FILE).read_bytes())
        generated_names.update(provenance["files"])
    old_names = [name for name in _list_files(output_directory) if name in generated_names]
    moves = [(output_directory / name, backup_directory / name) for name in reversed(old_names)]
    moves += [(staging_directory / name, output_directory / name) for name in new_names]
    completed_moves = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            rename_atomically(source, target)
            completed_moves.append((source, target))
    except BaseException:
        for source, target in reversed(completed_moves):
            rename_atomically(target, source)
        raise
    for directory in (staging_directory, backup_directory):
        shutil.rmtree(directory, ignore_errors=True)


def _list_files(directory: Path) -> list[str]:
    """Return relative POSIX paths, with provenance.json first and report.html last."""
    paths = filter(Path.is_file, directory.rglob("*"))
    names = [path.relative_to(directory).as_posix() for path in paths]
    return sorted(names, key=lambda name: (name != PROVENANCE_FILE, name == REPORT_FILE, name))


def _summarize_verdicts(claims: pd.DataFrame) -> str:
    if claims.empty:
        return "No claim was tested."
    counts = ", ".join(f"{n} {verdict}" for verdict, n in claims["verdict"].value_counts().items())
    return f"Of {len(claims)} checks of published claims: {counts}."


def _format_claims(claims: pd.DataFrame) -> pd.DataFrame:
    def format_estimates(prefix: str) -> list[str]:
        numbers = claims[[prefix + name for name in ("estimate", "ci_low", "ci_high")]]
        return [_format_estimate(*row) for row in numbers.to_numpy(float)]

    table = claims[["claim", "published", "rule"]].rename(columns=str.capitalize)
    table["Reproduced [95% interval]"], table["Verdict"] = format_estimates(""), claims["verdict"]
    if claims["literal_verdict"].notna().any():
        table["Literal reading"] = format_estimates("literal_")
        table["Its verdict"] = claims["literal_verdict"].fillna("")
    return table


def _format_estimate(value: float, low: float, high: float) -> str:
    if np.isnan(low):
        return "" if np.isnan(value) else format_fixed(value, 3)
    return f"{format_fixed(value, 3)} [{format_fixed(low, 3)},\u00a0{format_fixed(high, 3)}]"
