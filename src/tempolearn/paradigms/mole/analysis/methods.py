"""Methods paragraphs for the whack-a-mole study, from the settings that were used."""

from tempolearn.analysis.report.page import format_paragraph
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import find_result
from tempolearn.paradigms.mole.design.probes import count_trial_2_probes
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, TRIALS_PER_GAME, MoleSettings

WORDINGS = {1: "when and where the target appeared", 2: "the target's sequence of locations"}
SIMILARITY_ANALYSIS = (
    "Mixed logistic models predicted similarity choices from the rule tested and from trial type, "
    "with correlated random effects of every level per participant. Marginal means were compared "
    "by Tukey's method, and the two rules also by a paired *t*-test."
)
MODEL_TESTS = (
    "Models were fitted by the Laplace approximation. Coefficients were tested by Wald *t*-tests "
    "with sandwich standard errors clustered by participant, and nested models by "
    "Rao-Scott-scaled likelihood ratios converted to *F*, with degrees of freedom from the number "
    "of participants. The original study's intercept-only models were fitted only for comparison "
    "with its published values."
)
RT_ANALYSIS = (
    "The low rule's RT advantage was the mean log RT to first locations after trial 2 minus that "
    "to second locations. The high rule's was the mean log RT on trial 2 minus that to the later "
    "first locations, whose set the earlier trials imply. Both were multiplied by 100, to read as "
    "percentages, and probed and missed trials were left out. Each participant's least-squares "
    "slopes over rounds were tested against zero."
)


def format_round_range(rounds: range) -> str:
    """Return text such as "rounds 5 to 8"."""
    return f"rounds {rounds[0]} to {rounds[-1]}" if len(rounds) > 1 else f"round {rounds[0]}"


def describe_methods(scored: ScoredSample[MoleSettings]) -> list[str]:
    """Return the procedure and the analysis, for the tasks that have rows."""
    sample, settings = scored.sample, scored.settings
    has_participants, options = sample.study.source != "model", settings.analysis
    games, tests, analysis = [], [], []
    if sample.has_rows("game"):
        games = [
            _describe_games(settings),
            _describe_play(sample, settings) if has_participants else "",
        ]
    if sample.has_rows("prediction"):
        tests.append(_describe_probes(settings))
        analysis.append(_describe_probe_analysis(settings))
    if sample.has_rows("similarity"):
        tests.append(_describe_similarity_task(settings))
        analysis.append(SIMILARITY_ANALYSIS)
    if analysis:
        analysis.append(
            f"{MODEL_TESTS} Pearson correlations were corrected by the Benjamini-Hochberg method, "
            f"and their Bayes factors used a prior scale of {options.correlation_prior_scale:.3g}."
        )
    if has_participants:
        analysis.append(_describe_exclusions(sample, settings))
    has_rt_tests = find_result(scored.results, "rt_growth_low").n > 1
    alpha = f"Tests were two-sided, with α = {format_bounded(options.alpha, None)}."
    return [
        format_paragraph("Games", games),
        format_paragraph("Tests", tests),
        format_paragraph("Analysis", [alpha, *analysis]),
        format_paragraph("Further analyses", [RT_ANALYSIS] if has_rt_tests else []),
    ]


def _describe_games(settings: MoleSettings) -> str:
    design = settings.design
    return (
        f"In each of {GAMES} games, a target appeared {TRIALS_PER_GAME} times among "
        f"{HOLES} holes. A high-level rule fixed which set of four outer holes filled the game's "
        "first half, and a low-level rule fixed which hole followed which. Two games had each "
        f"combination of the rules, counterbalanced over {design.groups} groups. A session had "
        f"{design.rounds} round{'s' * (design.rounds > 1)} of {design.games_per_round} "
        f"game{'s' * (design.games_per_round > 1)} in random order."
    )


def _describe_play(sample: Sample, settings: MoleSettings) -> str:
    timing, points = settings.timing, settings.points
    text = (
        f"A click within {timing.target_ms:,} ms earned {points.hit:,} points, and a slower one "
        f"drew a laugh. A trial timed out {timing.timeout_ms:,} ms after the target hid, and the "
        f"next began {timing.gap_ms:,} ms later."
    )
    if sample.has_rows("prediction"):
        text += f" A correct prediction earned {points.prediction:,} points."
    return text


def _describe_probes(settings: MoleSettings) -> str:
    design = settings.design
    return (
        f"During play, {design.probe_count} probes asked where the target would appear next, "
        f"{sum(count_trial_2_probes(design))} of them at a game's second trial."
    )


def _describe_similarity_task(settings: MoleSettings) -> str:
    design = settings.design
    wordings = " or by ".join(WORDINGS[wording] for wording in sorted(set(design.wordings)))
    return (
        f"After play, on {design.similarity_trials} trials, participants chose which of two games "
        f"was more like a third, judging by {wordings}."
    )


def _describe_probe_analysis(settings: MoleSettings) -> str:
    options = settings.analysis
    scored = format_round_range(options.get_scored_rounds(settings.design.rounds))
    return (
        "Sensitivity was the share of predictions congruent with a rule minus the share congruent "
        "with its opposite, at a pair's second location for the low rule and at its first for the "
        f"high rule. It was tested in {scored} with *t*-tests; learning curves have 95% bands from "
        f"{options.resamples:,} bootstrap resamples of participants. Mixed logistic models "
        "predicted congruence from time (games played / 100), with a correlated random intercept "
        "and slope per participant, leaving out answers that fitted neither low rule."
    )


def _describe_exclusions(sample: Sample, settings: MoleSettings) -> str:
    limits = settings.inclusion
    attention = f"accuracy under {limits.attention:.0%} on the attention checks, "
    return (
        f"The exclusion criteria were {attention if len(sample.tables['similarity']) else ''}more "
        f"than {limits.missed:.0%} of trials missed, and no response in {limits.silent_games} "
        "games in a row."
    )
