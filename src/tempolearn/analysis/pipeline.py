"""`analyze`: from a study directory to its tables and report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis.custom_scores import load_study_analyzer
from tempolearn.analysis.networks import (
    NetworkDirectories,
    Networks,
    get_shared_provenance,
    load_network_sets,
)
from tempolearn.analysis.output_directory import require_outside_raw_data, write_output_directory
from tempolearn.analysis.outputs import build_outputs
from tempolearn.analysis.report.addition import ReportExtension
from tempolearn.analysis.report.counts import SOURCE_NOUNS, format_count
from tempolearn.analysis.report.networks import build_network_output, describe_training
from tempolearn.analysis.report.notices import list_warnings
from tempolearn.analysis.sample import Sample, load_sample
from tempolearn.analysis.scored_sample import CustomScore
from tempolearn.arguments import check_argument_types
from tempolearn.data.derivatives import (
    ANALYSIS_DIRECTORY,
    REPORT_FILE,
    is_analysis_directory,
)
from tempolearn.data.export.privacy import redact_settings
from tempolearn.data.provenance import NetworkProvenance
from tempolearn.data.study import Study
from tempolearn.errors import UserError
from tempolearn.lazy import Lazy, resolve_lazy
from tempolearn.progress import track_progress

# The further analyses of every paradigm.
CORE_EXTENSIONS: tuple[Lazy[ReportExtension], ...] = (
    "tempolearn.analysis.gaze.addition:build_gaze_addition",
)


@dataclass(frozen=True)
class Analysis:
    """The output of `analyze`.

    Attributes
    ----------
    report
        The path of report.html.
    statistics
        A row per test and group, as in statistics.csv.
    scores, exclusions
        A row per included participant and session, and per excluded participant with the reason.
    tables, figures
        The contents of `tables/` and `figures/`, by file name without the suffix.
    warnings
        The warnings that open the report.
    """

    report: Path
    statistics: pd.DataFrame
    scores: pd.DataFrame
    exclusions: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Figure]
    warnings: list[str]


@check_argument_types
def analyze(
    study: Study | Path | str,
    pilot: bool = False,
    networks: NetworkDirectories | None = None,
    *,
    include: Collection[str] = (),
    out: Path | str | None = None,
    exclude: Collection[str] = (),
    custom_scores: Sequence[CustomScore] = (),
    extensions: Sequence[ReportExtension] = (),
) -> Analysis:
    """Apply the inclusion rules, score and test a study, and write its report and tables.

    What the data cannot support is reported as not computed, with the reason. The output is
    replaced as a whole, and files that the user added to it are kept.

    Parameters
    ----------
    study
        A study, or the path of its directory.
    pilot
        Analyse the pilot sessions instead.
    networks
        One or more directories that `model` made from this study, to compare people with.
    include
        Private data to show, named as in `export_bids`: "answers", "notes", "initials",
        "stations" and "added_columns". By default no file and no returned table contains them.
    out
        A new directory, or an earlier output to replace. By default, derivatives/analysis.
    exclude
        Participant IDs to exclude from this analysis. participants.csv is not changed.
    custom_scores
        Your own scores, which are tested and reported like the paradigm's main measures.
    extensions
        Functions that take the `ScoredSample` and return a `ReportAddition` for the report.

    Returns
    -------
    Analysis
        The path of the report, and its tables, figures and warnings.

    Raises
    ------
    UserError
        If the study cannot be read, if `networks` were trained on other data, or if the output
        cannot be written.
    """
    study = Study.open(study, pilot)
    output_directory = _choose_output_directory(study, out)
    analyzer = load_study_analyzer(study.settings, custom_scores)
    steps = iter(track_progress(range(3), "Analysing"))
    next(steps)
    sample = load_sample(study, analyzer.table_names, include, exclude)
    check_legacy_networks = analyzer.network_comparison.check_legacy_networks
    network_sets = load_network_sets(networks, sample, check_legacy_networks)
    warnings = list_warnings(sample) + [text for each in network_sets for text in each.warnings]

    next(steps)
    provenance = _get_own_provenance(sample)
    all_extensions: list[ReportExtension] = [
        partial(
            build_network_output, replace(analyzer, custom_scores=()), network_sets=network_sets
        ),
        *(resolve_lazy(each) for each in (*CORE_EXTENSIONS, *analyzer.extensions)),
        *extensions,
    ]
    training_description = describe_training(provenance) if provenance else ""
    outputs = build_outputs(analyzer, sample, all_extensions, warnings, training_description)
    sections, tables, warnings = outputs.sections, dict(outputs.tables), list(outputs.warnings)

    next(steps)
    analysed = format_count(len(sample.included), SOURCE_NOUNS[study.source])
    figures = write_output_directory(
        output_directory,
        sample,
        tables,
        sections,
        _collect_metadata(sample, network_sets, warnings),
        title=study.definition.title,
        summary=f"{analysed} analysed",
    )
    next(steps, None)
    statistics, scores, exclusions = (tables.pop(k) for k in ("statistics", "scores", "exclusions"))
    others = {name.removeprefix("tables/"): table for name, table in tables.items()}
    report = output_directory / REPORT_FILE
    return Analysis(report, statistics, scores, exclusions, others, figures, warnings)


def _choose_output_directory(study: Study, out: Path | str | None) -> Path:
    """Return `out` or the default. Raise `UserError` if `out` holds anything but an analysis."""
    default = study.derivatives / ANALYSIS_DIRECTORY
    if out is None or (directory := Path(out)).resolve() == default.resolve():
        return default
    require_outside_raw_data(study, directory)
    is_used = directory.is_dir() and any(
        not path.name.startswith(".") for path in directory.iterdir()
    )
    if directory.is_file() or (is_used and not is_analysis_directory(directory)):
        raise UserError(
            f"out is {directory}, which exists and is not an earlier output of `analyze`. "
            "Choose a new directory."
        )
    return directory


def _get_own_provenance(sample: Sample) -> NetworkProvenance | None:
    """Return how the networks were trained, if `sample` itself consists of networks."""
    if sample.study.source != "model":
        return None
    provenances = map(NetworkProvenance.from_record, sample.records.values())
    return get_shared_provenance(sample.study, provenances)


def _collect_metadata(
    sample: Sample, network_sets: Sequence[Networks], warnings: list[str]
) -> dict[str, object]:
    """Return the entries of provenance.json that describe how the analysis was made."""
    settings = redact_settings(sample.study.settings, sample.include)
    # study.toml's [network] describes the next `model` run, not the networks in this report.
    used_settings = settings.model_dump(mode="json", exclude={"network"})
    metadata: dict[str, object] = {"settings": used_settings, "warnings": warnings}
    metadata["include"] = sorted(sample.include)
    metadata["exclude"] = sample.excluded_ids
    if len(network_sets) > 1:
        metadata["network_sets"] = {
            each.name: each.provenance.model_dump(exclude_none=True) for each in network_sets
        }
        return metadata
    if provenance := network_sets[0].provenance if network_sets else _get_own_provenance(sample):
        used_settings["network"] = provenance.network
        metadata["networks"] = provenance.model_dump(exclude_none=True)
    return metadata
