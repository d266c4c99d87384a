"""Choosing and writing the output directory of `analyze` or `fit`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis.plotting import stamp_figure
from tempolearn.analysis.provenance import write_provenance
from tempolearn.analysis.report.page import FigureBlock, ReportSection, write_page
from tempolearn.analysis.sample import Sample
from tempolearn.data.derivatives import REPORT_FILE, replace_analysis
from tempolearn.data.study import Study
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.errors import UserError


def require_outside_raw_data(study: Study, directory: Path) -> None:
    """Raise `UserError` if `directory` is in a participant's directory of `study`."""
    study_path, resolved = study.path.resolve(), directory.resolve()
    if resolved.is_relative_to(study_path) and any(
        name.startswith("sub-") for name in resolved.relative_to(study_path).parts
    ):
        raise UserError(f"out is {directory}, which is among the raw data. Choose another.")


def write_output_directory(
    directory: Path,
    sample: Sample,
    tables: Mapping[str, pd.DataFrame],
    sections: Sequence[ReportSection],
    metadata: Mapping[str, object],
    *,
    title: str,
    summary: str,
) -> dict[str, Figure]:
    """Replace `directory` with the tables, the report and its provenance. Return the figures.

    The report's subtitle is the study's name followed by `summary`.
    """
    study = sample.study
    blocks = (block for section in sections for block in section.blocks)
    figures = {block.name: block.figure for block in blocks if isinstance(block, FigureBlock)}
    for figure in figures.values() if study.pilot else ():
        stamp_figure(figure, "PILOT DATA")
    title += " (pilot)" * study.pilot
    subtitle = f"{study.path.resolve().name}: {summary}"
    try:
        with replace_analysis(study.root, directory) as staging_directory:
            for name, table in tables.items():
                write_sheet(table, staging_directory / f"{name}.csv")
            write_page(staging_directory / REPORT_FILE, title, sections, sample.simulated, subtitle)
            write_provenance(staging_directory, sample.fingerprints, metadata)
    except OSError as error:
        raise UserError(
            f"{directory} cannot be written: {error.strerror or error}. Any earlier output there "
            "is unchanged. Check the free disk space and the permissions."
        ) from error
    return figures
