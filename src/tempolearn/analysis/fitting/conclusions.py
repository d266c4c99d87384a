"""The sentences that state what a fit shows, and which learners it cannot distinguish."""

from collections.abc import Sequence

from tempolearn.analysis.fitting.estimation import LearnerComparison, StudyRecovery
from tempolearn.analysis.fitting.group_statistics import MIN_PARTICIPANTS
from tempolearn.analysis.fitting.outcomes import Outcome
from tempolearn.analysis.report.counts import format_count
from tempolearn.learners.record import BASELINE


def format_names(names: Sequence[str], conjunction: str = "and") -> str:
    """Return `names` as code, in an English list."""
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def list_conclusions(
    comparison: LearnerComparison, recovery: StudyRecovery | None, outcome: Outcome
) -> list[str]:
    """Return paragraphs on the evidence of learning, the best learner and the alternatives."""
    best, count = comparison.best, len(comparison.complete_ids)
    if comparison.slopes["n"].max() < MIN_PARTICIPANTS:
        return [
            f"Group tests need {MIN_PARTICIPANTS} participants, so no learner is declared better "
            "than the baseline. fits.csv has each participant's evidence."
        ]
    with_gain, with_slope = comparison.list_with_gain(), comparison.list_with_slope()
    if not with_gain and not with_slope:
        return [
            f"No learner accounts for {outcome.label} better than the baseline, by either test. "
            "The ranking and the parameters of the learners therefore have no meaning."
        ]
    if with_gain:
        learning = f"Held-out prediction of {outcome.label} improves on the baseline with "
        learning += f"{format_names(with_gain)}."
    else:
        learning = f"No learner improves held-out prediction of {outcome.label} significantly."
    if weak := [name for name in with_slope if name not in with_gain]:
        learning += (
            f" The slope test, which detects weaker learning, finds an effect of surprisal for "
            f"{format_names(weak)}."
        )
    selection = comparison.selection.set_index("learner")
    ranking = (
        f"`{best}` has the most evidence over the cohort, and is the best model for "
        f"{selection.loc[best, 'best_count']:,} of {format_count(count, 'participant')}."
    )
    if len(comparison.names) == 1:
        return [learning]
    return [
        learning,
        f"{ranking} {_describe_rivals(comparison)}",
        *_describe_limits(best, recovery),
    ]


def _describe_rivals(comparison: LearnerComparison) -> str:
    best, tests = comparison.best, comparison.comparisons
    tests = tests[tests["reference"] != BASELINE]
    tests = tests[(tests["learner"] == best) | (tests["reference"] == best)]
    others = tests["learner"].where(tests["learner"] != best, tests["reference"])
    sentences = []
    if beaten := list(others[tests["winner"] == best]):
        sentences.append(f"It predicts held-out trials better than {format_names(beaten)}.")
    if tied := list(others[tests["winner"] == ""]):
        sentences.append(f"Held-out prediction cannot tell it from {format_names(tied, 'or')}.")
    if better := list(others[tests["winner"] == others]):
        sentences.append(
            f"However, held-out prediction favours {format_names(better)}, so the two criteria "
            "do not agree on a best learner."
        )
    return " ".join(sentences)


def _describe_limits(best: str, recovery: StudyRecovery | None) -> list[str]:
    if recovery is None:
        return []
    pairs = recovery.pairs[(recovery.pairs["first"] == best) | (recovery.pairs["second"] == best)]
    others = pairs["first"].where(pairs["first"] != best, pairs["second"])
    individual, cohort = (
        f"cannot be told from {format_names(names, 'or')}"
        if (names := list(others[~pairs[column]]))
        else "can be told from every other model"
        for column in ("distinguishable", "cohort_distinguishable")
    )
    return [
        f"In simulations on this study's sequences, `{best}` {individual} in one participant. "
        f"In a cohort of this size it {cohort}."
    ]
