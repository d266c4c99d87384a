"""`fit`: from a study directory to the tables and the report of its fitted learners."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis.fitting import estimation, report
from tempolearn.analysis.fitting.conclusions import list_conclusions
from tempolearn.analysis.fitting.inputs import ParticipantInput, build_inputs, check_cue
from tempolearn.analysis.fitting.outcomes import (
    RESPONSE_TIME,
    describe_outcome,
    read_outcome_trials,
)
from tempolearn.analysis.network_estimates import build_estimate_output
from tempolearn.analysis.networks import NetworkDirectories, Networks, load_network_sets
from tempolearn.analysis.output_directory import require_outside_raw_data, write_output_directory
from tempolearn.analysis.report.counts import SOURCE_NOUNS, format_count, format_list
from tempolearn.analysis.report.notices import list_warnings
from tempolearn.analysis.report.page import ReportSection
from tempolearn.analysis.sample import Sample, load_sample
from tempolearn.arguments import check_argument_types
from tempolearn.data.derivatives import FIT_DIRECTORY, REPORT_FILE
from tempolearn.data.provenance import PROVENANCE_FILE
from tempolearn.data.study import Study
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.directories import require_new_directory
from tempolearn.errors import UserError
from tempolearn.lazy import resolve_lazy
from tempolearn.learners.builtin import LEARNERS
from tempolearn.learners.checks import check_name, check_number
from tempolearn.learners.choice_task import ChoiceTask
from tempolearn.learners.fitting import resolve_learners
from tempolearn.learners.record import Learner
from tempolearn.learners.results import CohortFit
from tempolearn.learners.settings import DEFAULT_FIT_SETTINGS, FitSettings
from tempolearn.learners.trial_tables import get_stream_columns
from tempolearn.parallel import count_jobs
from tempolearn.synthetic.simulation import resolve_seed

MIN_FITS_PER_PROCESS = 2_000_000  # trials × learners that repay the start of a process
MAX_SIMULATIONS = 10_000
MAX_CONDITIONS = 4  # as a predictor; more are counterbalancing cells


@dataclass(frozen=True)
class FitResult:
    """The output of `fit`.

    Attributes
    ----------
    report
        The path of report.html.
    fits
        A row per participant and learner, as in fits.csv.
    tables, figures
        The other CSV files and the figures, by file name without the suffix.
    cohort
        The individual fits, with their posteriors and trial-by-trial predictions.
    conclusions, warnings
        The paragraphs and the warnings that open the report.
    """

    report: Path
    fits: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Figure]
    cohort: CohortFit
    conclusions: list[str]
    warnings: list[str]


@check_argument_types
def fit(
    study: Study | Path | str,
    learner: str | Learner | Sequence[str | Learner] | None = None,
    networks: NetworkDirectories | None = None,
    out: Path | str | None = None,
    *,
    outcome: str | pd.DataFrame = RESPONSE_TIME,
    omit: str | Sequence[str] = (),
    cue: str | None = None,
    population: str | Sequence[str] | None = None,
    simulations: int = 50,
    exclude: str | Sequence[str] = (),
    pilot: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: FitSettings = DEFAULT_FIT_SETTINGS,
) -> FitResult:
    """Fit learners to each included participant, compare them, and write derivatives/fit.

    The output is replaced as a whole, and files that the user added to it are kept.

    Parameters
    ----------
    study
        A study whose paradigm has a stream, or the path of its directory.
    learner
        One or more names of built-in learners, or results of `define_learner`. By default, all
        built-in learners. `baseline` is always fitted.
    networks
        One or more directories that `model` made from this study. Each set is one more learner.
    out
        Another output directory. It must be new, empty, or an earlier output of `fit`.
    outcome
        `response_time`, the name of a gaze measure, or a table with `participant_id`, the key of
        the stream table (and `session`), and an `outcome` that rises with surprisal.
    omit
        Members of `BASELINE_TERMS` to omit from the baseline.
    cue
        A column of the stream table that learners may condition on. By default, the paradigm's.
    population
        The learners to model hierarchically. By default, the one with the most evidence.
    simulations
        The number of participants simulated from each learner for recovery. 0 skips it.
    exclude
        The IDs of participants to exclude from this fit only.
    pilot
        Fit the pilot sessions instead.
    seed
        The seed of the simulations and the sampler. By default it is the study's.
    jobs, scheduler
        The number of cores, or the address of a Dask scheduler. By default participants are fitted
        on one core. The result depends on neither.
    settings
        The selection of trials, the folds and the prior of the slope.

    Returns
    -------
    FitResult

    Raises
    ------
    UserError
        If an argument is invalid, the paradigm has no stream, no participant can be fitted,
        `networks` were trained on other data, or the output cannot be written.
    """
    study = Study.open(study, pilot)
    columns, description = get_stream_columns(study.definition), describe_outcome(outcome)
    learners = resolve_learners(list(LEARNERS) if learner is None else _convert_to_list(learner))
    omitted_terms = (*settings.omitted_terms, *_convert_to_list(omit))
    settings = replace(settings, outcome_type="response_time", omitted_terms=omitted_terms)
    if not description.is_time:
        settings = replace(settings, outcome_type="other", include_errors=True)
    check_number("simulations", simulations, 0, MAX_SIMULATIONS, integer=True)
    seed = resolve_seed(seed, study.settings)
    core_count = count_jobs(jobs)
    process_count = 1 if jobs is None else core_count  # A process takes 0.3 GB.
    directory = _choose_directory(study, out)

    task = resolve_lazy(study.definition.choice_task) if study.definition.choice_task else None
    sample, network_sets = _load_data(study, task, networks, _convert_to_list(exclude))
    names = [item.name for item in learners] + [item.name for item in network_sets]
    if not names:
        raise UserError(f"learner must name one of {', '.join(LEARNERS)} besides the baseline.")
    population_names = None if population is None else _convert_to_list(population)
    for name in population_names or ():
        check_name("fitted learner", name, names)
    if cue is not None:
        check_cue(sample, columns := replace(columns, cue=cue), task)
    trials = read_outcome_trials(sample, columns, outcome)
    if not (inputs := build_inputs(sample, trials, columns, task, network_sets)):
        raise UserError(
            f"fit needs a stream of at least 2 different stimuli, and no included participant of "
            f"{study.path} has that in the column '{columns.stimulus}' of {columns.table}."
        )
    # Only the streams are needed from here on, and a large study's tables take most of the memory.
    warnings = [*list_warnings(sample), *(text for item in network_sets for text in item.warnings)]
    sample = replace(sample, tables={}, all_tables={})
    del trials

    batch_map = _create_batch_map(inputs, len(names), simulations, process_count, scheduler)
    cohort = estimation.fit_inputs(inputs, learners, settings, batch_map)
    exclusions = _list_exclusions(sample, cohort)
    if len(unfitted := exclusions[exclusions["rule"] == "not_fitted"]) == len(sample.included):
        first = unfitted.iloc[0]
        raise UserError(
            f"No participant's {description.label} can be fitted. {first['participant_id']}: "
            f"{first['reason']}"
        )
    if len(unfitted):
        listed = format_list(list(unfitted["participant_id"]))
        warnings.append(f"{listed} could not be fitted; exclusions.csv gives the reason.")
    comparison = estimation.compare_cohort(cohort)
    choices, accuracies = estimation.predict_choices(inputs, cohort, learners, batch_map)
    recovery = None
    if simulations:
        recovery = estimation.recover_learners(
            inputs, cohort, comparison, learners, settings, simulations, seed, batch_map
        )
    batch_map.release_processes()
    population_names = [comparison.best] if population_names is None else population_names
    estimates, notes = estimation.estimate_populations(
        cohort, population_names, _list_predictors(sample), seed, core_count
    )

    tables = {
        "fits": comparison.fits,
        "parameters": cohort.tabulate_parameters(),
        "comparisons": comparison.comparisons,
        "slopes": comparison.slopes,
        "model_selection": comparison.selection,
        "trial_counts": cohort.tabulate_participants(),
        "exclusions": exclusions,
        **({"population": estimates} if len(estimates) else {}),
    }
    sections = [
        report.build_summary_section(comparison, recovery, description, warnings),
        report.build_comparison_section(comparison, description),
        report.build_prediction_section(cohort, comparison, description),
        report.build_parameter_section(tables["parameters"], estimates, notes, description),
    ]
    if len(choices):
        tests = estimation.summarize_choices(choices)
        tables |= {"choices": choices, "choice_tests": tests, "choice_accuracy": accuracies}
        sections.append(report.build_choice_section(choices, tests, accuracies, comparison.names))
    streams = {key: item.stream for key, item in inputs.items()}
    network_blocks, network_tables = build_estimate_output(network_sets, streams, settings)
    if network_blocks:
        tables |= network_tables
        sections.append(ReportSection("Network settings", network_blocks))
    if recovery:
        tables |= recovery.build_tables()
        sections.append(report.build_recovery_section(recovery, comparison.names, description))
    sections.append(
        report.build_methods_section(
            sample, tables["trial_counts"], settings, description, columns.cue
        )
    )
    metadata = {
        "command": FIT_DIRECTORY,
        "learners": {item.name: _describe_grid(item) for item in learners},
        "network_sets": {n.name: n.provenance.model_dump(exclude_none=True) for n in network_sets},
        "outcome": description.name,
        "cue": columns.cue,
        "fit_settings": asdict(settings),
        "settings": study.settings.model_dump(mode="json", include={"inclusion", "analysis"}),
        "simulations": int(simulations),
        "seed": seed,
        "warnings": warnings,
    }
    tables = {name: sample.add_source_columns(table) for name, table in tables.items()}
    figures = _write_output(directory, sample, tables, sections, metadata)
    conclusions = list_conclusions(comparison, recovery, description)
    fits = tables.pop("fits")
    return FitResult(directory / REPORT_FILE, fits, tables, figures, cohort, conclusions, warnings)


def _convert_to_list(values: str | Learner | Sequence[str | Learner]) -> list:
    return [values] if isinstance(values, str | Learner) else list(dict.fromkeys(values))


def _choose_directory(study: Study, out: Path | str | None) -> Path:
    """Return the output directory. Raise `UserError` if `out` holds anything but a fit."""
    default = study.derivatives / FIT_DIRECTORY
    if out is None or Path(out).resolve() == default.resolve():
        return default
    require_outside_raw_data(study, Path(out))
    with suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((Path(out) / PROVENANCE_FILE).read_bytes())["command"] == FIT_DIRECTORY:
            return Path(out)
    require_new_directory(Path(out))
    return Path(out)


def _load_data(
    study: Study,
    task: ChoiceTask | None,
    networks: NetworkDirectories | None,
    excluded_ids: Sequence[str],
) -> tuple[Sample, list[Networks]]:
    """Return the sample with the tables that the fit needs, and the verified sets of networks."""
    paradigm, check_legacy_networks = study.definition, None
    names = [get_stream_columns(paradigm).table, *paradigm.inclusion_table_names]
    names += [task.table] if task else []
    if networks and paradigm.analyzer:
        analyzer = paradigm.load_analyzer()
        names += analyzer.table_names
        check_legacy_networks = analyzer.network_comparison.check_legacy_networks
    sample = load_sample(study, list(dict.fromkeys(names)), exclude=excluded_ids)
    if sample.included.empty:
        raise UserError(
            f"Every participant of {study.path} is excluded, so there is nothing to fit. "
            "`tempolearn status` gives the reasons."
        )
    return sample, load_network_sets(networks, sample, check_legacy_networks)


def _create_batch_map(
    inputs: Mapping[str, ParticipantInput],
    learner_count: int,
    simulation_count: int,
    max_process_count: int,
    scheduler: str | None,
) -> estimation.BatchMap:
    """Return a map with a process count suited to the workload, at most `max_process_count`."""
    trial_count = sum(item.stream.trial_count for item in inputs.values())
    repeat_count = 2 + (learner_count + 1) * simulation_count / max(len(inputs), 1) / 2
    worthwhile_count = int(trial_count * learner_count * repeat_count / MIN_FITS_PER_PROCESS)
    return estimation.BatchMap(max(1, min(max_process_count, worthwhile_count)), scheduler)


def _list_exclusions(sample: Sample, cohort: CohortFit) -> pd.DataFrame:
    """Return `participant_id`, `rule` and `reason` of each participant without a fit."""
    table = sample.participants[["rule", "reason"]].copy()
    notes = pd.Series("The stream has fewer than 2 stimuli.", sample.included.index)
    notes.update(pd.Series({key: fit.note for key, fit in cohort.participants.items()}, dtype=str))
    table.loc[notes.index, "rule"], table.loc[notes.index, "reason"] = "not_fitted", notes
    return table.drop(index=notes.index[notes == ""]).reset_index()


def _list_predictors(sample: Sample) -> pd.DataFrame:
    """Return the group, the condition and the covariates of the included participants."""
    factors = sample.included.filter(items=[GROUP_COLUMN, "condition"])
    if not 2 <= factors["condition"].nunique() <= MAX_CONDITIONS:
        factors = factors.drop(columns="condition")
    covariates = sample.covariates.drop(columns=factors.columns, errors="ignore")
    for name in covariates.select_dtypes(exclude="number").columns:
        if name in sample.private_covariates:  # A term would show its levels.
            codes = pd.Series(pd.factorize(covariates[name], sort=True)[0], covariates.index)
            covariates[name] = ("level " + (codes + 1).astype(str)).where(codes >= 0)
    return factors.join(covariates)


def _describe_grid(learner: Learner) -> dict[str, list[float]]:
    return {name: sorted(set(values.tolist())) for name, values in learner.grid.items()}


def _write_output(
    directory: Path,
    sample: Sample,
    tables: Mapping[str, pd.DataFrame],
    sections: Sequence[ReportSection],
    metadata: Mapping[str, object],
) -> dict[str, Figure]:
    """Replace `directory` with the tables, the report and its provenance. Return the figures."""
    study = sample.study
    fitted = format_count(tables["fits"]["participant_id"].nunique(), SOURCE_NOUNS[study.source])
    title = f"{study.definition.title}: fitted learners"
    return write_output_directory(
        directory, sample, tables, sections, metadata, title=title, summary=f"{fitted} fitted"
    )
