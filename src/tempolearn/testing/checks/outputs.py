"""Checks of the commands that read a study. Each imports its optional dependencies itself."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.data.export.bids import export_bids
from tempolearn.data.inclusion import verdicts
from tempolearn.data.study import Study
from tempolearn.schema import PUBLIC
from tempolearn.synthetic.cohort import plan_cohort
from tempolearn.synthetic.effects import choose_effects
from tempolearn.synthetic.simulation import simulate
from tempolearn.testing.checks.fixture import NOTE, SEED, CheckFixture, require

COHORT_SIZE = 8
# No output format escapes these characters, and a shorter run could occur by chance.
DISTINCTIVE_TEXT = re.compile(r"\w[\w ]{10,}\w", re.ASCII)


def check_export(fixture: CheckFixture) -> None:
    """Export every table. The default export must have no private text."""
    study, output_directory = fixture.open_study(), fixture.directory / "export"
    export_bids(study, output_directory)
    for task in fixture.paradigm.tasks:
        is_public = all(column.privacy_choice == PUBLIC for column in task.tables[0].columns)
        if is_public and task.name in fixture.task_durations_s:
            paths = output_directory.rglob(f"sub-*_task-{task.name}_*.tsv")
            require(any(paths), f"The export has no file for the task {task.name}.")
    _check_privacy(study, output_directory)


def check_simulate(fixture: CheckFixture) -> None:
    """The simulator must be reproducible, leave its cohort unchanged, and write valid tables."""
    simulator, study = fixture.paradigm.load_simulator(), fixture.empty_study
    cohort, reference = (plan_cohort(study.settings, (1, 2)) for _ in range(2))
    for effect in ("paper", "none"):
        effects = choose_effects(study.paradigm, effect)
        first, second = (
            simulator.simulate_session(cohort, effects, np.random.default_rng(SEED))
            for _ in range(2)
        )
        require(
            all(table.equals(reference.tables[name]) for name, table in cohort.tables.items()),
            "simulate_session modified cohort.tables, which power reuses. Use DataFrame.assign.",
        )
        require(
            all(table.equals(second[name]) for name, table in first.items()),
            "simulate_session gave different data for the same seed. Draw only from its rng.",
        )
    simulated = simulate(study, COHORT_SIZE, fixture.directory / "synthetic")
    for name in first:
        simulated.table(name)
    judged = verdicts(simulated)
    require(
        judged["usable"].any(),
        f"No synthetic participant is usable. The first: {judged['reason'].iloc[0]}. "
        "simulate_session must return every main task's table, and pass the inclusion rules.",
    )


def check_analyze(fixture: CheckFixture) -> None:
    """Analyse the two sessions, whose report must have no private text, and the synthetic study."""
    from tempolearn.analysis.pipeline import analyze

    study = fixture.open_study()
    _check_privacy(study, analyze(study).report.parent)
    if (synthetic_path := fixture.directory / "synthetic").exists():
        require(
            analyze(synthetic_path).statistics["estimate"].notna().any(),
            f"run_tests computed no result for {COHORT_SIZE} synthetic participants.",
        )


def check_power(fixture: CheckFixture) -> None:
    """Run a small power analysis. A participant's scores must not depend on other participants."""
    from tempolearn.analysis.power_analysis import power
    from tempolearn.analysis.trial_data import TrialData

    study, paradigm = fixture.empty_study, fixture.paradigm
    simulator, analyzer = paradigm.load_simulator(), paradigm.load_analyzer()
    cohort = simulator.plan_power_cohort(study.settings, COHORT_SIZE)
    effects, rng = choose_effects(paradigm.name), np.random.default_rng(SEED)
    tables = simulator.simulate_for_power(cohort, effects, rng)
    data = TrialData(study.settings, cohort.participants, tables, "synthetic", fast=True)
    subset = data.select_participants(cohort.participants.index[: COHORT_SIZE // 2])
    scores = analyzer.score_participants(subset).select_dtypes("number")
    expected = analyzer.score_participants(data).loc[scores.index, scores.columns]
    require(
        np.allclose(scores.astype(float), expected.astype(float), equal_nan=True),
        "A participant's row of compute_scores depends on other participants, so power would be "
        "wrong. Move whatever uses the whole sample into run_tests.",
    )
    result = power(study, [COHORT_SIZE], cohorts=2, jobs=1, out=fixture.directory / "power")
    require(result.table["mean_estimate"].notna().any(), "No test could be computed in power.")


def check_model(fixture: CheckFixture) -> None:
    """Train a network for each of the two sessions."""
    from tempolearn.modeling.matched import model_study

    study = fixture.open_study()
    networks = model_study(study, fixture.directory / "networks", jobs=1)
    ids, expected_ids = (list(s.participants()["participant_id"]) for s in (networks, study))
    require(ids == expected_ids, f"Networks were trained for {ids}; expected {expected_ids}.")
    if stream := fixture.paradigm.stream_columns:
        require(
            networks.table(stream.table)["surprisal"].notna().any(),
            f"The networks' {stream.table} table has no surprisal. Check stream_columns: a segment "
            "needs at least two trials.",
        )
    _check_privacy(study, networks.path)


def _check_privacy(study: Study, directory: Path) -> None:
    """Check that no file under `directory` has the text of one of the study's private cells."""
    sources = {NOTE: "the notes column of participants.csv"}
    for name, table in study.tables.items():
        trials = study.table(name)
        for column in table.columns:
            if column.kind == "text" and column.privacy_choice != PUBLIC:
                cells: pd.Series = trials[column.name]
                if column.public_where:
                    cells = cells[trials[column.public_where[0]] != column.public_where[1]]
                texts = DISTINCTIVE_TEXT.findall("\n".join(cells.dropna()))
                sources |= dict.fromkeys(texts, f"the private column {column.name} of {name}")
    for path in filter(Path.is_file, sorted(directory.rglob("*"))):
        content = _read_uncompressed(path)
        for text, source in sources.items():
            require(
                text.encode() not in content,
                f"{path.relative_to(directory)} has the text {text!r} from {source}. Do not copy "
                "it into a public column, a score or a table; use Analyzer.get_typed_answers.",
            )


def _read_uncompressed(path: Path) -> bytes:
    if path.suffix != ".xlsx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))
