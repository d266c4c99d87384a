"""The context study's scores, list of tests and tables, as `analyze` and `power` use them."""

from collections.abc import Sequence

import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.scored_sample import Curves, Measure, ResultSet, ScoredSample
from tempolearn.analysis.trial_data import TrialData
from tempolearn.paradigms.context.analysis import statistics, switches
from tempolearn.paradigms.context.analysis.afc_model import count_afc_trials, run_afc_model_tests
from tempolearn.paradigms.context.analysis.awareness_split import run_awareness_split_tests
from tempolearn.paradigms.context.analysis.further_sections import describe_further_methods
from tempolearn.paradigms.context.analysis.methods import describe_methods
from tempolearn.paradigms.context.analysis.networks import NETWORK_COMPARISON
from tempolearn.paradigms.context.analysis.ratings import pivot_typed_answers, read_ratings
from tempolearn.paradigms.context.analysis.reconstruction import (
    build_null_table,
    compute_reconstruction_scores,
    run_reconstruction_tests,
)
from tempolearn.paradigms.context.analysis.scores import (
    AFC_LABELS,
    PAIR_TYPES,
    compute_mean_rt,
    compute_trial_scores,
    list_afc_labels,
    pivot_by_block,
)
from tempolearn.paradigms.context.analysis.sections import (
    build_report_sections,
    build_summary,
    define_terms,
)
from tempolearn.paradigms.context.analysis.true_pairs import find_true_pairs
from tempolearn.paradigms.context.design.settings import ContextSettings


def build_measures(contexts: Sequence[str]) -> dict[str, Measure]:
    """Return the measures of a study with `contexts`."""
    labels = list_afc_labels(contexts)
    names = ("independent", "dependent", *contexts, *(f"{name}_direct" for name in contexts))
    return {
        f"afc_{name}": Measure(labels[name], 0.5, (0, 1), "proportion", "Accuracy (%)")
        for name in names
    }


OUTCOME_MEASURES = {
    f"afc_{name}": Measure(AFC_LABELS[name], 0.5, (0, 1), "proportion", "Accuracy (%)")
    for name in ("direct", "dependent", "independent")
} | {"trend_dependent": Measure("Trend of anticipation", unit="ms_per_block")}
QUESTION_TITLES = {
    "noticed": "Noticed any patterns?",
    "patterns": "The patterns, in their words",
    "rules": "The rules, in their words",
}
PARTICIPANT_SCORE_LABELS = {
    "reconstruction_given": "Pairs built",
    "reconstruction_dependent": "Dependent pairs right",
    "reconstruction_independent": "Independent pair right",
}
POWER_PANELS = {
    "2AFC above chance": {
        "afc_direct": "Direct conflict",
        "afc_A": "Context A",
        "afc_B": "Context B",
    },
    "Conditions and trial types": {
        "anova_afc_dependence": "Dependence",
        "anova_afc_condition": "Condition",
        "anova_afc_interaction": "Interaction",
        "equivalence": "Equivalence",
    },
    "Growth of anticipation": {"trend_dependent": "Dependent", "trend_independent": "Independent"},
    "Confidence when right": {
        "confidence_dependent": "Dependent",
        "confidence_independent": "Independent",
    },
}


def compute_scores(data: TrialData[ContextSettings]) -> pd.DataFrame:
    """Return the scores of the main tasks and, for a study, of awareness and reconstruction."""
    rt, block_count = _compute_rt_means(data), data.settings.design.blocks
    parts = [
        compute_trial_scores(data.get_trials("afc"), rt, block_count, data.settings.context_labels),
        switches.compute_switch_costs(_select_switch_trials(data)),
    ]
    if study := data.study:
        slots = data.get_trials("reconstruction")
        pairs = find_true_pairs(study, data, slots["participant_id"].unique())
        slots = slots[slots["participant_id"].isin(pairs)]
        noticed = pivot_typed_answers(data.get_trials("awareness"))["noticed"]
        parts += [
            noticed.str.strip().str.lower().map({"yes": 1.0, "no": 0.0}).astype(float).to_frame(),
            read_ratings(study),
            compute_reconstruction_scores(slots, pairs),
        ]
    return pd.concat([part.reindex(data.participants.index) for part in parts], axis=1)


def run_tests(data: TrialData[ContextSettings], scores: pd.DataFrame) -> ResultSet:
    """Run every test that applies to `data.source`.

    `data.fast` skips the HDI of the equivalence test and the supplementary tasks, which `power`
    does not simulate.
    """
    scores, options = statistics.join_conditions(scores, data), data.settings.analysis
    equivalence, draws = statistics.run_equivalence_tests(scores, options, data.fast)
    results = [
        *statistics.run_accuracy_tests(scores),
        *statistics.run_accuracy_anova(scores),
        *equivalence,
    ]
    if data.source != "model":
        results += statistics.run_trend_tests(scores)
        for pair_type in PAIR_TYPES if data.is_requested("anova_anticipation_*") else ():
            results += statistics.run_anticipation_anova(scores, pair_type)
        if data.is_requested("confidence_*"):
            results += statistics.run_confidence_tests(scores)
        if not data.fast:
            results += statistics.run_awareness_tests(scores)
            results += run_reconstruction_tests(scores, data.settings)
            results += run_awareness_split_tests(scores)
        if data.is_requested("switch_cost_*"):
            results += switches.run_switch_tests(scores)
        if data.is_requested("mixed_afc_*"):
            counts = count_afc_trials(data.get_trials("afc"), scores["condition"])
            results += run_afc_model_tests(counts)
    return ResultSet(results, {"equivalence_draws": draws})


def compute_curves(data: TrialData[ContextSettings]) -> Curves:
    """Return anticipation, and the RT to each item of dependent pairs, by block."""
    rt, block_count = _compute_rt_means(data), data.settings.design.blocks
    return {
        "Anticipation by block (ms)": {
            pair_type: pivot_by_block(rt["anticipation"], pair_type, block_count)
            for pair_type in PAIR_TYPES
        },
        "RT on dependent pairs by block (ms)": {
            f"item {position}": pivot_by_block(rt[f"item_{position}"], "dependent", block_count)
            for position in (1, 2)
        },
    }


def build_tables(scored: ScoredSample[ContextSettings]) -> dict[str, pd.DataFrame]:
    """Return the RT tables, the null distribution of reconstruction and, on request, answers."""
    data = scored.data
    if data.source == "model":
        return {}
    rt = _compute_rt_means(data)
    conditions = statistics.join_conditions(scored.scores, data)["condition"]
    switch_curves = switches.compute_switch_curves(_select_switch_trials(data))
    tables = {
        "reaction_times": statistics.build_rt_table(rt, conditions),
        "afc_counts": count_afc_trials(data.get_trials("afc"), conditions),
        "switch_curves": switch_curves.rename("anticipation_ms").reset_index(),
        "mean_rt": rt.reset_index(),
        "reconstruction_null": build_null_table(scored.settings),
    }
    if "answers" in scored.sample.include:
        tables["typed_answers"] = pivot_typed_answers(data.get_trials("awareness")).reset_index()
    return tables


def get_typed_answers(data: TrialData[ContextSettings]) -> pd.DataFrame:
    """Return participants × `QUESTION_TITLES`."""
    return pivot_typed_answers(data.get_trials("awareness")).rename(columns=QUESTION_TITLES)


def _compute_rt_means(data: TrialData[ContextSettings]) -> pd.DataFrame:
    return compute_mean_rt(data.get_trials("learning"), data.settings.analysis.rt_limits_ms)


def _select_switch_trials(data: TrialData[ContextSettings]) -> pd.DataFrame:
    options = data.settings.analysis
    return switches.select_switch_trials(
        data.get_trials("learning"), options.switch_window_pairs, options.rt_limits_ms
    )


ANALYZER = Analyzer(
    measures=build_measures(("A", "B")),
    select_measures=lambda settings: build_measures(settings.context_labels),
    compute_scores=compute_scores,
    run_tests=run_tests,
    compute_curves=compute_curves,
    build_report_sections=build_report_sections,
    build_summary=build_summary,
    define_terms=define_terms,
    outcome_measures=OUTCOME_MEASURES,
    split_strata={"afc": ("context", "trial_type"), "learning": ("block", "pair_type", "position")},
    split_columns={
        "learning": ("trial", "context", "regular", "correct", "response_time", "sitting")
    },
    has_paper=True,
    describe_methods=lambda scored: [*describe_methods(scored), describe_further_methods(scored)],
    build_tables=build_tables,
    get_typed_answers=get_typed_answers,
    participant_score_labels=PARTICIPANT_SCORE_LABELS,
    table_names=("learning", "afc", "awareness", "reconstruction"),
    factor_names=(),
    power_panels=POWER_PANELS,
    power_note="Equivalence counts when 95% of the posterior lies in the ROPE.",
    network_comparison=NETWORK_COMPARISON,
)
