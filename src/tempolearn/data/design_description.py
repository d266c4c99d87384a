"""Sentences on a study's design that need no data: its length and its baseline scores."""

from math import isnan

from tempolearn.data.session_plan import get_study_paradigm, list_sessions
from tempolearn.design.study_settings import StudySettings
from tempolearn.design.summary import DesignSummary
from tempolearn.lazy import resolve_lazy

QUESTIONNAIRE_ITEM_S = 10


def describe_design(settings: StudySettings) -> list[str]:
    """Return the sentences that `status` shows. Those that differ by condition name theirs."""
    summarize = get_study_paradigm(settings).summarize_design
    if summarize is None:
        return []
    summaries = resolve_lazy(summarize)(settings)
    conditions_by_sentence: dict[str, list[str]] = {}
    for describe in (_describe_durations, _describe_baseline, lambda _, each: each.scanner_note):
        for condition, summary in summaries.items():
            if sentence := describe(settings, summary):
                conditions_by_sentence.setdefault(sentence, []).append(condition)
    return [
        sentence if len(names) == len(summaries) else f"In {' and '.join(names)}: {sentence}"
        for sentence, names in conditions_by_sentence.items()
    ]


def _describe_durations(settings: StudySettings, summary: DesignSummary) -> str:
    durations_s = {
        each.name: len(each.items) * QUESTIONNAIRE_ITEM_S for each in settings.questionnaires
    } | dict(summary.task_durations_s)
    sessions, sentences = list_sessions(settings), []
    for number, session in enumerate(sessions, 1):
        minutes = max(1, round(sum(durations_s.get(task, 0) for task in session.tasks) / 60))
        subject = f"Session {number}" if len(sessions) > 1 else "A session"
        sentences.append(f"{subject} takes about {minutes} minute{'s' * (minutes > 1)}.")
    return " ".join(sentences)


def _describe_baseline(settings: StudySettings, summary: DesignSummary) -> str:
    scores = [
        f"{score:.1%} on {label}"
        for label, score in summary.baseline_scores.items()
        if not isnan(score)
    ]
    is_run = any(summary.baseline_task in session.tasks for session in list_sessions(settings))
    if not (scores and is_run):
        return ""
    return f"{summary.baseline_learner} would score {' and '.join(scores)}."
