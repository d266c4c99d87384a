"""The gaze section, tests and tables that `analyze` adds to a study with recordings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from tempolearn.analysis.gaze import figures
from tempolearn.analysis.gaze.quality import build_quality_pages, build_quality_table
from tempolearn.analysis.gaze.statistics import list_contrasts, run_gaze_tests, score_gaze
from tempolearn.analysis.plotting import stamp_figure
from tempolearn.analysis.report import page
from tempolearn.analysis.report.addition import ReportAddition
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import Result, mark_beyond_paper
from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.gaze.cohort import GazeData, NoRecordingError, has_recordings, measure_gaze
from tempolearn.gaze.heat_maps import AFTER_ONSET
from tempolearn.gaze.outcomes import explain_missing_anticipation

SIMULATED_NOTE = "The gaze is simulated: no eye was recorded."
# With more levels, a condition is counterbalancing rather than a comparison.
MAX_CONDITION_COUNT = 4
MAX_LISTED_PROBLEMS = 3


def build_gaze_addition(scored: ScoredSample[Any]) -> ReportAddition:
    """Return the gaze results, or nothing if no participant has both trials and a recording."""
    sample, study = scored.sample, scored.sample.study
    if (stream := study.definition.stream_columns) is None:
        return ReportAddition()
    ids = sample.damage.filter_ids(stream.table, sample.reportable_ids)
    if not has_recordings(study, ids):  # Most studies have none, and this reads no table.
        return ReportAddition()
    try:
        gaze, settings = measure_gaze(study, ids), study.settings.gaze
    except NoRecordingError:
        return ReportAddition()
    key_names = [name for name in ("participant_id", "session") if name in gaze.quality]
    trials = dict(enumerate(rows for _, rows in gaze.trials.groupby(key_names, sort=False)))
    quality = gaze.quality.assign(
        included=gaze.quality["participant_id"].isin(sample.included.index)
    )
    scores = quality[key_names].join(pd.DataFrame(map(score_gaze, trials.values())))
    scores = scores[quality["included"] & quality["gaze_usable"]]
    contrasts, is_simulated = list_contrasts(gaze.trials), bool(quality["simulated_gaze"].any())
    results = mark_beyond_paper(_test_groups(sample, scores, contrasts, is_simulated))

    blocks: list[page.Block] = [page.NoticeBlock(SIMULATED_NOTE)] if is_simulated else []
    if not contrasts:
        blocks.append(page.NoticeBlock(explain_missing_anticipation(study)))
    blocks.append(
        page.ParagraphBlock(
            f"Of the {quality.loc[quality['included'], 'participant_id'].nunique():,} included "
            f"participants, {scores['participant_id'].nunique():,} have gaze that passes the rules "
            "under `[gaze]`. Each trial's measures are in `tables/gaze_trials.csv`."
        )
    )
    if len(scores):
        blocks += _build_result_blocks(results, study.settings.analysis.alpha)
        blocks.append(figures.build_time_course_figure(gaze, scores.index, contrasts, settings))
        blocks += figures.build_heat_map_figures(gaze, scores.index, contrasts)
    blocks += _build_quality_blocks(gaze, quality, trials, settings)
    tables = {"gaze_trials": gaze.trials, "gaze_scores": scores, "gaze_quality": quality}
    if is_simulated:
        tables = {name: table.assign(simulated=1) for name, table in tables.items()}
        for block in blocks:
            if isinstance(block, page.FigureBlock):
                stamp_figure(block.figure)
    return ReportAddition(
        [page.ReportSection("Gaze", blocks, beyond_paper=True)],
        results,
        tables,
        [_describe_methods(settings, bool(contrasts), is_simulated)],
        _list_warnings(quality),
    )


def _test_groups(
    sample: Sample, scores: pd.DataFrame, contrasts: list[str], is_simulated: bool
) -> Iterator[Result]:
    """Test each session: in everyone, in each condition, and in each participant group."""
    factors = sample.participants.filter(items=["condition", "participant_group"])
    scores = scores.join(factors, on="participant_id")
    combinations = sample.study.definition.list_factor_combinations(sample.study.settings)
    has_conditions = 1 < len({cell["condition"] for cell in combinations}) <= MAX_CONDITION_COUNT
    sessions = scores.groupby("session") if "session" in scores else [(None, scores)]
    for session, rows in sessions:
        parts: list[tuple[dict[str, str], pd.DataFrame]] = [({}, rows)]
        if has_conditions and rows["condition"].nunique() > 1:
            parts += [({"group": name}, part) for name, part in rows.groupby("condition")]
        if "participant_group" in rows:
            groups = rows.groupby("participant_group")
            parts += [({"participant_group": name}, part) for name, part in groups]
        note = SIMULATED_NOTE if is_simulated else ""
        for fields, part in parts:
            yield from run_gaze_tests(part, contrasts, session=session, note=note, **fields)


def _build_result_blocks(results: list[Result], alpha: float) -> Iterator[page.ResultsBlock]:
    """Show each session's overall results, and collapse those of its conditions and groups."""
    for session in dict.fromkeys(result.session for result in results):
        overall: list[Result] = []
        by_group: list[Result] = []
        for result in (result for result in results if result.session == session):
            group = result.participant_group or result.group
            label = f"Session {session}: " * bool(session) + result.label
            shown = replace(result, group=group, label=label, note="", beyond_paper=False)
            (overall if group == "all" else by_group).append(
                replace(shown, participant_group=None, session=None)
            )
        yield page.ResultsBlock(overall, alpha=alpha)
        if by_group:
            yield page.ResultsBlock(by_group, alpha=alpha, folded="Within each condition or group")


def _build_quality_blocks(
    gaze: GazeData, quality: pd.DataFrame, trials: dict[int, pd.DataFrame], settings: GazeSettings
) -> Iterator[page.Block]:
    labels = quality["participant_id"]
    if "session" in quality:
        labels = labels + "_ses-" + quality["session"].astype(str)
    yield page.HeadingBlock("Gaze quality")
    yield build_quality_table(quality, settings)
    if maps := gaze.heat_maps.get(AFTER_ONSET):
        yield figures.build_participant_map_figure({labels[i]: maps[i] for i in maps})
    yield page.ParagraphBlock(
        "On each participant's scales, the bar spans the sample's quartiles and the vertical line "
        "is the rule's limit. A calibration that was not validated has no error."
    )
    yield from build_quality_pages(quality.assign(label=labels), trials, settings)


def _list_warnings(quality: pd.DataFrame) -> list[str]:
    problems = [text for text in quality["problems"] if text]
    if len(problems) > MAX_LISTED_PROBLEMS:
        remainder = f"tables/gaze_quality.csv lists all {len(problems):,} sessions with problems."
        problems[MAX_LISTED_PROBLEMS:] = [remainder]
    return [f"Gaze: {text}" for text in problems]


def _describe_methods(settings: GazeSettings, has_contrasts: bool, is_simulated: bool) -> str:
    anticipation = (
        f"Dwell was the proportion of valid samples in an area in the {settings.anticipation_ms} "
        "ms before the onset, and the first saccade was the first in that window to enter an area. "
        "Areas were circles of equal size. For each participant, the next location was compared "
        "with the mean of the locations that the other contexts or rules predicted, and the "
        "differences were tested against zero with Holm's correction."
    )
    parts = [
        SIMULATED_NOTE * is_simulated,
        "Recordings were aligned to trials by messages, and the eye with less data loss was "
        "analysed with the tracker's own saccade detection. Gaze was left out for participants "
        f"with more than {settings.max_data_loss:.0%} data loss, a mean validation error above "
        f"{settings.max_calibration_error_deg:g}°, a sample-to-sample RMS above "
        f"{settings.max_precision_deg:g}°, or less than {settings.min_usable_trials:.0%} usable "
        "trials.",
        anticipation * has_contrasts,
        f"The pupil response was the mean diameter from {settings.pupil_start_ms} to "
        f"{settings.pupil_end_ms} ms minus that of the 200 ms before the onset, relative to the "
        "block's median, with blinks interpolated. Effects of predictability on it and on saccade "
        "latency were adjusted within participants for the distance from the previous stimulus.",
    ]
    return page.format_paragraph("Gaze", parts)
