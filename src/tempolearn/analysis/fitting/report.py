"""The sections of the `fit` report."""

from collections.abc import Sequence

import pandas as pd

from tempolearn import __version__
from tempolearn.analysis.fitting import figures
from tempolearn.analysis.fitting.conclusions import list_conclusions
from tempolearn.analysis.fitting.estimation import LearnerComparison, StudyRecovery
from tempolearn.analysis.fitting.outcomes import Outcome
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    NoticeBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
    format_paragraph,
)
from tempolearn.analysis.report.sample import describe_sample
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.trimming import format_trimming
from tempolearn.learners.baseline import TRIAL_STATUSES
from tempolearn.learners.record import BASELINE
from tempolearn.learners.recovery import MIN_COHORT_ACCURACY, MIN_PAIR_ACCURACY
from tempolearn.learners.results import CohortFit
from tempolearn.learners.settings import BASELINE_TERMS, FitSettings


def build_summary_section(
    comparison: LearnerComparison,
    recovery: StudyRecovery | None,
    outcome: Outcome,
    warnings: Sequence[str],
) -> ReportSection:
    """Return the warnings, the conclusions, and both tests of each learner."""
    tests = comparison.comparisons[comparison.comparisons["reference"] == BASELINE]
    slopes = comparison.slopes
    table = {
        "Learner": comparison.names,
        "n": slopes["n"].to_numpy(),
        "Gain in held-out R²": _format_intervals(tests, "r2_difference", ".4f"),
        "p of the gain": _format_p_values(tests["p_holm"]),
        f"Slope ({outcome.unit} per bit)": _format_intervals(
            slopes, "slope", ".1f" if outcome.is_time else ".4f"
        ),
        "p of the slope": _format_p_values(slopes["p_holm"]),
    }
    baseline_r2 = comparison.fits.loc[comparison.fits["learner"] == BASELINE, "heldout_r2"].mean()
    caption = (
        f"Each learner against the baseline, whose held-out R² is "
        f"{format_bounded(baseline_r2, 3)}. Brackets hold 95% intervals. The tests are "
        "one-sided and Holm-corrected."
    )
    return ReportSection(
        "Summary",
        [
            *map(NoticeBlock, warnings),
            *map(ParagraphBlock, list_conclusions(comparison, recovery, outcome)),
            TableBlock(pd.DataFrame(table), caption),
            ParagraphBlock(
                "A positive slope shows sensitivity to something that a learner tracks. It does "
                "not identify that learner, because the surprisals of learners are correlated. "
                "The test of the gain is stricter, and has little power at 5 ms per bit."
            ),
        ],
    )


def build_comparison_section(comparison: LearnerComparison, outcome: Outcome) -> ReportSection:
    """Return the individual gains and slopes, model selection, and the tests between learners."""
    selection = comparison.selection
    frequencies = {
        "Model": selection["learner"],
        "Participants with most evidence": selection["best_count"],
        "Share of the population": _format_intervals(selection, "frequency", ".2f"),
        "Protected exceedance probability": selection["protected_exceedance_probability"],
    }
    blocks: list[Block] = [
        FigureBlock(
            "comparison",
            figures.draw_comparison(comparison, outcome),
            f"The learners compared. {DOT_KEY} The bars are from random-effects model selection.",
        ),
        TableBlock(
            pd.DataFrame(frequencies),
            "Random-effects model selection. The last column is the probability that a model is "
            "the most common one.",
        ),
    ]
    if len(pairs := comparison.comparisons[comparison.comparisons["reference"] != BASELINE]):
        table = {
            "First": pairs["learner"],
            "Second": pairs["reference"],
            "Difference in held-out R²": _format_intervals(pairs, "r2_difference", ".4f"),
            "p": _format_p_values(pairs["p_holm"]),
            "Better": pairs["winner"].replace("", "cannot be told apart"),
        }
        caption = "Each two learners, by two-sided, Holm-corrected paired tests."
        blocks.append(TableBlock(pd.DataFrame(table), caption, folded=True))
    return ReportSection("Comparison", blocks)


def build_prediction_section(
    cohort: CohortFit, comparison: LearnerComparison, outcome: Outcome
) -> ReportSection:
    """Return the figures of observed against predicted outcomes."""
    effects = FigureBlock(
        "observed_against_predicted",
        figures.draw_predicted_effects(cohort, comparison.names, outcome),
        f"Observed against predicted {outcome.label} on held-out trials, after subtracting the "
        f"baseline's prediction. Each participant's trials are sorted into "
        f"{figures.EFFECT_BIN_COUNT} bins by the prediction. Dots are means with 95% intervals. "
        "A good learner's dots lie far apart on the dashed line.",
    )
    time_course = FigureBlock(
        "time_course",
        figures.draw_time_course(cohort, comparison.best, outcome),
        f"Observed and predicted {outcome.label} over the stream. The band is a 95% interval.",
    )
    return ReportSection("Observed and predicted", [effects, time_course])


def build_parameter_section(
    parameters: pd.DataFrame, population: pd.DataFrame, notes: Sequence[str], outcome: Outcome
) -> ReportSection:
    """Return the hierarchical estimates, and a summary of the individual ones."""
    blocks: list[Block] = [*map(ParagraphBlock, notes)]
    if len(population):
        shown, values = population.copy(), ["estimate", "ci_low", "ci_high"]
        is_log, is_mean = shown["scale"] == "log2", shown["term"] == "mean"
        shown.loc[is_log & is_mean, values] = 2 ** shown.loc[is_log & is_mean, values]
        shown.loc[is_log & is_mean, "term"] = "geometric mean"
        shown.loc[is_log & ~is_mean, "term"] += ", in log2 units"
        is_effect = ~population["term"].isin(["mean", "sd"])
        table = {
            "Learner": population["learner"],
            "Parameter": population["parameter"],
            "Term": shown["term"],
            "n": population["n"],
            "Estimate": _format_intervals(shown, "estimate", ".3g"),
            "P(> 0)": population["probability_positive"].map("{:.3f}".format).where(is_effect, ""),
        }
        caption = (
            "Hierarchical estimates: posterior medians with 95% intervals. The slope is in "
            f"{outcome.unit} per bit. The sd is between participants. A covariate's effect is per "
            "unit, and a level in brackets is compared with the first in alphabetical order."
        )
        blocks.append(TableBlock(pd.DataFrame(table), caption))
        beyond = population[population["beyond_grid"] & is_mean]
        blocks += [
            NoticeBlock(
                f"Participants are concentrated at one end of the grid of {name}'s "
                f"{' and '.join(rows['parameter'])}. The mean then gives only a direction, and the "
                "slope above holds for that end of the grid."
            )
            for name, rows in beyond.groupby("learner", sort=False)
        ]
        if len(doubtful := population[~population["converged"]]):
            blocks.append(
                NoticeBlock(
                    f"{len(doubtful)} of these estimates miss a convergence criterion (largest "
                    f"R-hat {doubtful['r_hat'].max():.3f}, smallest effective sample size "
                    f"{doubtful['ess'].min():.0f}, {doubtful['divergence_count'].max()} "
                    "divergences). population.csv marks them. Treat their intervals as approximate."
                )
            )
    if len(parameters):
        groups = parameters.groupby(["learner", "parameter"], sort=False)["estimate"]
        quartiles = groups.quantile([0.5, 0.25, 0.75]).unstack(sort=False)
        quartiles = quartiles.set_axis(["estimate", "ci_low", "ci_high"], axis=1).reset_index()
        table = {
            "Learner": quartiles["learner"],
            "Parameter": quartiles["parameter"],
            "Median [quartiles]": _format_intervals(quartiles, "estimate", ".3g"),
        }
        caption = "Individual estimates. parameters.csv has each one with its interval."
        blocks.append(TableBlock(pd.DataFrame(table), caption, folded=bool(len(population))))
    return ReportSection("Parameters", blocks)


def build_choice_section(
    scores: pd.DataFrame, summary: pd.DataFrame, accuracies: pd.DataFrame, names: Sequence[str]
) -> ReportSection:
    """Return how well the learners predict choices, overall and by trial type."""
    tests = pd.DataFrame(
        {
            "Session": summary["session"],
            "Learner": summary["learner"],
            "n": summary["n"],
            "Agreement": _format_intervals(summary, "agreement", ".3f"),
            "p": _format_p_values(summary["p_holm"]),
            "Mean log Bayes factor": summary["log_bayes_factor"],
        }
    )
    keys = ["session", "trial_type"]
    observed = accuracies.drop_duplicates(["participant_id", *keys]).groupby(keys)
    predicted = accuracies.pivot_table("predicted_accuracy", keys, "learner", sort=False)
    by_type = observed["observed_accuracy"].mean().to_frame("Observed").join(predicted)
    by_type = by_type.rename_axis(["Session", "Trial type"]).reset_index()
    if set(summary["session"]) == {1}:
        tests, by_type = tests.drop(columns="Session"), by_type.drop(columns="Session")
    return ReportSection(
        "Choices",
        [
            ParagraphBlock(
                "Each learner predicts a participant's choices with the parameters that were "
                "fitted to the stream. No parameter was fitted to the choices. Agreement is the "
                "share of trials on which the participant chose the learner's most probable option."
            ),
            FigureBlock(
                "choices",
                figures.draw_choices(scores, names),
                f"Agreement with each learner. {DOT_KEY} The dashed line is chance.",
            ),
            TableBlock(
                tests,
                "Agreement against chance (two-sided, Holm-corrected), and the evidence per "
                "participant for the learner over guessing.",
                decimals=2,
            ),
            TableBlock(
                by_type,
                "The observed share of choices of the correct option, and each learner's mean "
                "probability of it.",
                decimals=2,
            ),
        ],
    )


def build_recovery_section(
    result: StudyRecovery, names: Sequence[str], outcome: Outcome
) -> ReportSection:
    """Return model and parameter recovery, and the pairs that cannot be distinguished."""
    recovery, pairs = result.recovery, result.pairs
    origin = "the best learner's mean" if result.is_fitted_slope else "a reference value"
    introduction = (
        f"{recovery.evidence['simulation'].nunique():,} participants were simulated from each "
        "model on this study's sequences, and all models were fitted to them. The noise SD was "
        f"{result.noise_sd:.3g} {outcome.unit}, as in the data, and the slope was "
        f"{result.slope:.3g} {outcome.unit} per bit, which is {origin}. Parameters were drawn from "
        "the whole grid, which includes values at which a learner hardly learns."
    )
    blocks: list[Block] = [
        ParagraphBlock(introduction),
        FigureBlock(
            "model_recovery",
            figures.draw_confusion(recovery),
            "Model recovery in simulated individuals. Each row sums to 100%.",
        ),
    ]
    if len(unclear := pairs[~pairs["distinguishable"]]):
        table = {
            "First": unclear["first"],
            "Second": unclear["second"],
            "Right on the first's data": unclear["first_accuracy"].map("{:.0%}".format),
            "On the second's": unclear["second_accuracy"].map("{:.0%}".format),
            "In this cohort size": unclear["cohort_distinguishable"].map(
                {True: "can be told apart", False: "cannot be told apart"}
            ),
        }
        caption = (
            f"The pairs that cannot be told apart in one participant, which needs "
            f"{MIN_PAIR_ACCURACY:.0%} in both directions. A cohort needs {MIN_COHORT_ACCURACY:.0%} "
            "by its summed evidence."
        )
        blocks.append(TableBlock(pd.DataFrame(table), caption))
    else:
        blocks.append(ParagraphBlock("Every two models can be told apart in one participant."))
    parameters = recovery.parameters[recovery.parameters["parameter"] != "slope"]
    if len(parameters):
        figure = figures.draw_parameter_recovery(parameters, names)
        caption = "Parameter recovery. Each dot is a simulated participant."
        blocks.append(FigureBlock("parameter_recovery", figure, caption))
    summary = recovery.summarize_parameters().drop(columns="n")
    labels = ["Learner", "Parameter", "Rank correlation", "Median error", "Interval coverage"]
    caption = (
        "Parameter recovery. Below a rank correlation of about 0.5, individual estimates say "
        "little about differences between participants. The simulated slope does not vary."
    )
    blocks.append(TableBlock(summary.set_axis(labels, axis=1), caption, 2, folded=True))
    return ReportSection("Recovery", blocks)


def build_methods_section(
    sample: Sample,
    participants: pd.DataFrame,
    settings: FitSettings,
    outcome: Outcome,
    cue: str | None,
) -> ReportSection:
    """Return the sample, the counts of trials by status, and the model."""
    counts = participants[[f"{status}_count" for status in TRIAL_STATUSES]].sum()
    trials = {
        "Trials": TRIAL_STATUSES,
        "Count": counts.astype(int).map("{:,}".format),
        "Share": (counts / counts.sum()).map("{:.1%}".format),
    }
    terms = [
        term.replace("_", " ") for term in BASELINE_TERMS if term not in settings.omitted_terms
    ]
    terms = [term for term in terms if term != "cue" or cue]
    limits = f"values under {1000 * settings.min_response_time_s:g} ms (anticipations)"
    if settings.max_response_time_s:
        limits += f" or over {1000 * settings.max_response_time_s:g} ms (outliers)"
    dropped = [limits] if outcome.is_time else []
    if outcome.is_time and (options := sample.study.settings.analysis).rt_trimming != "none":
        dropped.append(f"values beyond {format_trimming(options)} (outliers)")
    dropped += ["errors"] * (not settings.include_errors)
    paragraphs = {
        "Sample": [describe_sample(sample), "All answers were simulated." * sample.simulated],
        "Model": [
            f"Each participant's {'log ' * outcome.is_time}{outcome.label} was regressed on a "
            f"baseline ({', '.join(terms) or 'a constant'}) and on one learner's surprisal, which "
            "came from earlier stimuli only.",
            f"Learners could also condition on `{cue}`." if cue else "Learners saw no cue.",
            "They kept what they had learned between sessions, and each session had its own mean."
            * (sample.study.session_count > 1),
            f"{', '.join(['Spoiled trials', *dropped])} and misses were not fitted, but learners "
            "learned from them. The evidence integrates over the coefficients and a grid of "
            "parameters, with the noise's autocorrelation removed. Held-out R² came from "
            f"{settings.fold_count} contiguous folds, with everything estimated on the others.",
        ],
        "Population": [
            "The hierarchical model gave the slope and each parameter a normal distribution around "
            "a linear function of the predictors, and was sampled by NUTS in four chains.",
            f"The analysis ran in tempolearn {__version__}.",
        ],
    }
    blocks = [ParagraphBlock(format_paragraph(*item)) for item in paragraphs.items()]
    caption = "The trials by status. trial_counts.csv has each participant's counts."
    return ReportSection("Methods", [*blocks, TableBlock(pd.DataFrame(trials), caption)])


def _format_intervals(table: pd.DataFrame, column: str, pattern: str) -> list[str]:
    def format_number(value: float) -> str:
        if pattern.endswith("g") and abs(value) >= 1000:
            return f"{value:.0f}".replace("-", "−")
        return f"{value:z{pattern}}".replace("-", "−")

    return [
        format_number(value) + f" [{format_number(low)}, {format_number(high)}]" * pd.notna(low)
        for value, low, high in table[[column, "ci_low", "ci_high"]].to_numpy(float)
    ]


def _format_p_values(values: pd.Series) -> list[str]:
    return ["< .001" if p < 0.001 else format_bounded(p, 3) for p in values]
