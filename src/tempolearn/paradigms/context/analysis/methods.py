"""Methods paragraphs for the context study, from the settings that were used."""

from collections.abc import Sequence

from tempolearn.analysis.report.page import format_paragraph
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import Result, find_result
from tempolearn.paradigms.context.analysis import design_text
from tempolearn.paradigms.context.analysis.scores import get_trend_weights
from tempolearn.paradigms.context.design.settings import ContextSettings


def describe_priors(settings: ContextSettings) -> str:
    """Return a sentence on the equivalence model and its priors."""
    options = settings.analysis
    prior_sd = f"{options.prior_sd_points:g}"
    return (
        "Each condition's accuracies were modelled as normal, with a Normal(50, "
        f"{prior_sd}) prior on their mean and a HalfNormal({prior_sd}) prior on their SD, in "
        "percent. The posterior was integrated numerically."
    )


def describe_methods(scored: ScoredSample[ContextSettings]) -> list[str]:
    """Return the procedure and the analysis, for the tasks that have rows."""
    sample, settings, results = scored.sample, scored.settings, scored.results
    has_participants, options = sample.study.source != "model", settings.analysis
    tested = set(sample.participants["condition"])
    names = [name for name in settings.condition_names if name in tested]
    conditions = {
        name: settings.resolve_condition(name) for name in names or settings.condition_names
    }
    learning, tests, analysis = [], [], []
    if sample.has_rows("learning"):
        learning = [design_text.describe_conditions(conditions, design_text.describe_stream)]
        if has_participants:
            learning += [
                design_text.describe_conditions(conditions, design_text.describe_display),
                *(design_text.describe_cue(name, each) for name, each in conditions.items()),
            ]
    if sample.has_rows("afc"):
        tests.append(design_text.describe_conditions(conditions, design_text.describe_afc_task))
        analysis.append(_describe_accuracy_analysis(settings, results))
    if sample.has_rows("learning") and has_participants:
        analysis.append(_describe_learning_analysis(settings))
    if sample.get_included_trials("afc")["confidence"].notna().any():
        tests.append("Participants rated their confidence in each choice from 1 to 4.")
        analysis.append("Confidence in right and wrong answers was compared by paired *t*-tests.")
    if sample.has_rows("awareness"):
        tests.append("Participants answered three questions about patterns in the stream.")
        if find_result(results, "rater_agreement").n:
            analysis.append(
                "Two raters, who saw neither condition nor performance, coded the typed answers, "
                "and the senior rater decided disagreements."
            )
    if sample.has_rows("reconstruction"):
        tests.append("Participants built up to 20 ordered pairs from the objects.")
        analysis.append(
            f"Reconstructed pairs were compared with {options.resamples:,} Monte Carlo groups of "
            "guessers (one-sided), who chose at random or knew only which objects came first and "
            "second."
        )
    alpha = f"Tests were two-sided unless stated, with α = {format_bounded(options.alpha, None)}."
    return [
        format_paragraph("Learning", learning),
        format_paragraph("Tests", tests),
        format_paragraph("Analysis", [alpha, *analysis]),
    ]


def _describe_accuracy_analysis(settings: ContextSettings, results: Sequence[Result]) -> str:
    options = settings.analysis
    family = [f"context {label}" for label in settings.context_labels]
    if shared_count := max(each.design.shared_pairs for each in settings.list_conditions()):
        family.append(f"the independent pair{'s' * (shared_count > 1)}")
    text = (
        "2AFC accuracy was tested against 50% with one-sample *t*-tests, Holm-corrected within a "
        f"condition over {design_text.join_phrases(family)}"
        + (
            ", and compared between dependent and independent trials by ANOVA with type III sums "
            "of squares."
            if shared_count
            else "."
        )
    )
    if any(result.test == "equivalence" and not result.not_computed for result in results):
        text += (
            " The conditions were compared on dependent trials by Bayesian estimation, with a "
            f"region of practical equivalence of ±{options.rope_points:g} points. "
            f"{describe_priors(settings)}"
        )
    return text


def _describe_learning_analysis(settings: ContextSettings) -> str:
    options, limits = settings.analysis, settings.inclusion
    bounds = [
        f"{word} than {ms:,} ms"
        for word, ms in (("faster", options.fastest_rt_ms), ("slower", options.slowest_rt_ms))
        if ms
    ]
    trimming = f"leaving out responses {' or '.join(bounds)}" if bounds else "untrimmed"
    weights = ", ".join(map(str, get_trend_weights(settings.design.blocks))).replace("-", "−")
    trend = (
        " Its growth was the least-squares slope over blocks, in ms per block, which has the same "
        f"*t* and *p* as the linear contrast [{weights}]. It was also tested by ANOVA over blocks, "
        "with type III sums of squares and the Greenhouse-Geisser correction."
    )
    is_probabilistic = any(c.design.transition_probability < 1 for c in settings.list_conditions())
    irregular = " Second items that broke their pair were left out." * is_probabilistic
    return (
        f"Inclusion required answering more than {limits.response_rate:.0%} of learning trials, "
        f"and more than {limits.accuracy:.0%} of those correctly. Anticipation was the mean RT to "
        f"first items minus that to second items, on correct trials, {trimming}.{irregular}"
        + trend
        * (settings.design.blocks > 1)
    )
