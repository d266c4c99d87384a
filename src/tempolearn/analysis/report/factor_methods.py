"""The summary and Methods text on groups, sessions, covariates and trimming."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tempolearn.analysis.report.page import format_paragraph
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import Measure
from tempolearn.analysis.sessions import list_table_sessions
from tempolearn.analysis.study_scores import StudyScores
from tempolearn.analysis.trial_data import TrialData
from tempolearn.analysis.trimming import select_trimmable, trim_response_times


def format_factor_names(scores: StudyScores) -> str:
    """Return those of "groups, sessions and covariates" that the study has."""
    is_present = {
        "groups": scores.groups is not None,
        "sessions": bool(scores.by_session),
        "covariates": scores.covariates.shape[1] > 0,
    }
    *others, last = (name for name in is_present if is_present[name])
    return f"{', '.join(others)} and {last}" if others else last


def describe_scope(sample: Sample, scores: StudyScores) -> str:
    """Return which groups and sessions the paradigm's own results cover, or "" if unambiguous."""
    sentences = ["They pool the groups."] * (scores.groups is not None)
    for name, numbers in list_table_sessions(sample.study.settings, sample.tables).items():
        if len(numbers) > 1:
            sentences.append(f"They use `{name}` from session {numbers[0]} only.")
    if not sentences:
        return ""
    return (
        f"The results that name no group or session follow the paradigm's standard analysis. "
        f"{' '.join(sentences)}"
    )


def describe_factor_methods(
    sample: Sample, scores: StudyScores, measures: Mapping[str, Measure]
) -> list[str]:
    """Return the Methods paragraphs on the sessions and on the linear models."""
    groups, covariates = scores.groups, list(scores.covariates)
    parts = []
    if groups is not None:
        counts = groups.value_counts(sort=False).items()
        parts.append(f"The groups were {', '.join(f'{k} (*n* = {n})' for k, n in counts)}.")
    parts.append(
        f"Each main measure ({'; '.join(m.label for m in measures.values())}) entered a linear "
        f"model with condition{' and group crossed' * (groups is not None)} between participants."
    )
    if scores.by_session:
        parts.append(
            "A measure that several sessions gave was analysed as its mean over sessions and as "
            "the contrasts between them, in participants who had every session, so sphericity "
            "was not assumed."
        )
    if covariates:
        parts.append(
            f"A second model added {', '.join(f'`{name}`' for name in covariates)}, with numbers "
            "centred on their mean, and a further model per covariate added its interactions "
            "with the factors between participants."
        )
    parts.append(
        "Tests were type III Wald tests with CR2 sandwich covariances and approximate Hotelling "
        "*T*² degrees of freedom under a separate variance in each cell, which is Welch's test "
        "for two groups. Each effect was Holm-corrected over the measures."
    )
    return [
        format_paragraph("Sessions", _describe_sessions(sample)),
        format_paragraph(
            format_factor_names(scores).capitalize(), [*parts, describe_scope(sample, scores)]
        ),
    ]


def _describe_sessions(sample: Sample) -> list[str]:
    sessions, sentences = sample.study.settings.sessions, []
    delays = sample.delays.reindex(sample.included.index)
    for number, session in enumerate(sessions, 1) if len(sessions) > 1 else ():
        sentences.append(f"Session {number} had {', '.join(f'`{t}`' for t in session.tasks)}.")
        if len(hours := delays.get(number, pd.Series()).dropna()):
            sentences.append(
                f"It began {hours.min():.1f} to {hours.max():.1f} hours after the previous one "
                f"(*Mdn* = {hours.median():.1f})."
            )
            if session.max_delay_hours and (late := (hours > session.max_delay_hours).sum()):
                sentences.append(
                    f"Of those analysed, {late} began after the limit of "
                    f"{session.max_delay_hours:g} hours."
                )
    return sentences


def describe_trimming(sample: Sample, data: TrialData[Any]) -> str:
    """Return the Methods paragraph on `rt_trimming`, given untrimmed `data`; "" if it is off."""
    options, stream = data.settings.analysis, sample.study.definition.stream_columns
    if options.rt_trimming == "none" or stream is None or stream.table not in data.tables:
        return ""
    trials = data.select_participants(sample.included.index).get_trials(stream.table)
    trimmed = trim_response_times(data.settings, {stream.table: trials})[stream.table]
    total, retained = (int(select_trimmable(each, stream).sum()) for each in (trials, trimmed))
    if not total:
        return ""
    distance = {
        "sd": "standard deviations from the mean",
        "mad": "median absolute deviations (scaled by 1.4826) from the median",
    }[options.rt_trimming]
    return (
        f"*Trimming.* Response times in `{stream.table}` that lay more than "
        f"{options.rt_trimming_limit:g} {distance} of the participant's session were left out: "
        f"{total - retained:,} of {total:,} ({(total - retained) / total:.1%}). Errors and spoiled "
        "trials did not enter these limits."
    )
