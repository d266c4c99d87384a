"""The whack-a-mole study's scores, list of tests and tables, for `analyze` and `power`."""

import re

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer, NetworkComparison
from tempolearn.analysis.scored_sample import Curves, Measure, ResultSet, ScoredSample
from tempolearn.analysis.scoring import select_unspoiled, to_float_array
from tempolearn.analysis.stats.bootstrap import compute_bootstrap_band
from tempolearn.analysis.stats.mixed import build_models_table
from tempolearn.analysis.surprisal import SurprisalModel, SurprisalTerms
from tempolearn.analysis.trial_data import TrialData
from tempolearn.paradigms.mole.analysis import models, response_times, statistics
from tempolearn.paradigms.mole.analysis.methods import describe_methods
from tempolearn.paradigms.mole.analysis.scores import (
    SENSITIVITY_LABELS,
    SIMILARITY_LABELS,
    compute_hit_rates,
    compute_learning_curves,
    compute_trial_scores,
)
from tempolearn.paradigms.mole.analysis.sections import (
    build_report_sections,
    build_summary,
    define_terms,
)
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import MoleSettings

MEASURES = {
    f"sensitivity_{name}": Measure(label, 0, (-1, 1), axis_label="Sensitivity")
    for name, label in SENSITIVITY_LABELS.items()
} | {
    f"similarity_{name}": Measure(label, 0.5, (0, 1), "proportion", "Choices (%)")
    for name, label in SIMILARITY_LABELS.items()
    if name != "attention"
}
OUTCOME_MEASURES = {name: m for name, m in MEASURES.items() if "sensitivity" in name} | {
    f"similarity_{rule}_rule": Measure(
        f"Similarity by the {rule} rule", 0.5, (0, 1), "proportion", "Accuracy (%)"
    )
    for rule in ("low", "high")
}
OUTCOME_MEASURES |= {
    f"rt_growth_{rule}": Measure(
        f"Growth of the {rule} rule's RT advantage", 0, axis_label="Growth (% per round)"
    )
    for rule in response_times.RT_RULES
}
POWER_PANELS = {
    "Sensitivity above zero": {
        "sensitivity_low": "Low",
        "sensitivity_high": "High",
        "sensitivity_high_trial2": "High, trial 2",
        "sensitivity_low_minus_high_trial2": "Low minus trial 2",
    },
    "Growth over time": {
        "probe_low_time_lrt": "Low",
        "probe_high_time_lrt": "High",
        "probe_high_trial2_time_lrt": "High, trial 2",
    },
    "Similarity above chance": {"rule_low": "Low", "rule_high": "High", "rule_both": "Both"},
    "Low rule against high rule": {
        "rule_high_minus_low": "Tukey contrast",
        "by_person_low_minus_high": "Paired t-test",
        "similarity_low_vs_high": "Bias on type g",
    },
}


def compute_scores(data: TrialData[MoleSettings]) -> pd.DataFrame:
    """Return sensitivity in the scored rounds, similarity accuracy, and growth of RT advantages."""
    rounds = data.settings.analysis.get_scored_rounds(data.settings.design.rounds)
    parts = [
        compute_trial_scores(data.get_trials("prediction"), data.get_trials("similarity"), rounds),
        response_times.compute_rt_growth(_compute_rt_advantages(data)),
    ]
    return pd.concat([part.reindex(data.participants.index) for part in parts], axis=1)


def run_tests(data: TrialData[MoleSettings], scores: pd.DataFrame) -> ResultSet:
    """Run the t-tests, the mixed models and the correlations.

    `data.fast` skips the paper's models, which decide nothing, and the correlations, whose size
    no simulated effect sets.
    """
    probes = models.select_probe_trials(data.get_trials("prediction"))
    judgements = models.select_similarity_trials(
        data.get_trials("similarity"), data.participants["wording"]
    )
    fits = (
        models.fit_models(probes, judgements, is_requested=data.is_requested)
        if data.fast
        else models.fit_all_models(probes, judgements)
    )
    results = [
        *statistics.run_sensitivity_tests(scores),
        *statistics.run_similarity_tests(scores),
        *statistics.run_rule_tests(scores),
        *fits.results,
    ]
    if data.source != "model":
        results += response_times.run_rt_tests(scores)
    if not data.fast:
        prior_scale = data.settings.analysis.correlation_prior_scale
        results += statistics.run_correlation_tests(scores, prior_scale)
    return ResultSet(results, {"probes": probes, "judgements": judgements, "models": fits.models})


def compute_curves(data: TrialData[MoleSettings]) -> Curves:
    """Return each sensitivity and the hit rate by round."""
    round_count = data.settings.design.rounds
    curves = compute_learning_curves(data.get_trials("prediction"), round_count)
    hit_rates = compute_hit_rates(data.get_trials("game"), round_count)
    return {
        "Sensitivity by round": {
            name.replace("_trial2", ", trial 2"): curve for name, curve in curves.items()
        },
        "Hits by round (%)": {"in time": hit_rates * 100},
    }


def build_tables(scored: ScoredSample[MoleSettings]) -> dict[str, pd.DataFrame]:
    """Return the mixed models' inputs and coefficients, and the learning curves with bands."""
    data = scored.data
    curves = compute_learning_curves(data.get_trials("prediction"), scored.settings.design.rounds)
    return {
        "probe_trials": scored.artifacts["probes"],
        "similarity_trials": scored.artifacts["judgements"],
        "mixed_models": build_models_table(scored.artifacts["models"]),
        "learning_curves": _build_band_table(curves, scored),
        "rt_curves": _build_band_table(_compute_rt_advantages(data), scored),
    }


def _compute_rt_advantages(data: TrialData[MoleSettings]) -> dict[str, pd.DataFrame]:
    return response_times.compute_rt_advantages(
        data.get_trials("game"), data.get_trials("prediction"), data.settings.design.rounds
    )


def _build_band_table(
    curves: dict[str, pd.DataFrame], scored: ScoredSample[MoleSettings]
) -> pd.DataFrame:
    options, participant_ids = scored.settings.analysis, scored.data.participants.index
    bands = {
        name: compute_bootstrap_band(
            curve.reindex(participant_ids), options.resamples, options.seed
        )
        for name, curve in curves.items()
    }
    return pd.concat(bands, names=["measure", "round"]).reset_index()


def build_surprisal_terms(trials: pd.DataFrame, settings: MoleSettings) -> SurprisalTerms:
    """Return the unspoiled RTs, with round, log games played and trial type as covariates."""
    rt_ms = to_float_array(trials["response_time"]) * 1000
    trial_types = [np.isin(trials["trial"], each) for each in ([1], FIRST_TRIALS, SECOND_TRIALS)]
    return SurprisalTerms(
        np.where(select_unspoiled(trials), rt_ms, np.nan),
        trials["round"],
        [np.log(trials["games_played"]), *trial_types],
    )


def format_condition(condition: str) -> str:
    """Drop the counterbalancing group from `condition`, since no test uses it."""
    return re.sub(r"^group\d+-wording", "wording ", condition)


ANALYZER = Analyzer(
    measures=MEASURES,
    compute_scores=compute_scores,
    run_tests=run_tests,
    has_paper=True,
    compute_curves=compute_curves,
    build_report_sections=build_report_sections,
    build_summary=build_summary,
    define_terms=define_terms,
    outcome_measures=OUTCOME_MEASURES,
    split_strata={"prediction": ("round", "position"), "similarity": ("trial_type",)},
    describe_methods=describe_methods,
    build_tables=build_tables,
    table_names=("game", "prediction", "similarity"),
    format_condition=format_condition,
    power_panels=POWER_PANELS,
    network_comparison=NetworkComparison(
        SurprisalModel(
            "the kind of trial (opening, centre, first or second of a pair), the round and the log "
            "of the games played",
            build_surprisal_terms,
        )
    ),
)
