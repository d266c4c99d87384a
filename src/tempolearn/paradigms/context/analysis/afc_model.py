"""A mixed logistic model of the 2AFC trials, which the paper does not report."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tempolearn.analysis.scoring import select_unspoiled
from tempolearn.analysis.stats.mixed import (
    estimate_marginal_mean,
    fit_logistic,
    likelihood_ratio,
    run_tukey_contrasts,
)
from tempolearn.analysis.stats.results import Result, mark_beyond_paper

TRIAL_TYPE_LABELS = {
    "direct": "direct-conflict trials",
    "indirect": "indirect-conflict trials",
    "independent": "independent trials",
}
MIN_CONDITION_SIZE = 2


def count_afc_trials(afc: pd.DataFrame, conditions: pd.Series) -> pd.DataFrame:
    """Return participant_id, trial_type, correct, trial_count and condition.

    The likelihood of these binomial counts is that of the answered, unspoiled trials.
    """
    trials = afc[select_unspoiled(afc) & afc["correct"].notna()]
    groups = trials.groupby(["participant_id", "trial_type"], observed=True)["correct"]
    counts = groups.agg(correct="sum", trial_count="size").reset_index()
    return counts.assign(condition=conditions.loc[counts["participant_id"]].to_numpy())


def run_afc_model_tests(counts: pd.DataFrame) -> list[Result]:
    """Fit `correct ~ trial_type * condition + (0 + trial_type | participant)`, and test it.

    Conditions have sum-to-zero codes, so each trial type's mean weights them equally. The effect
    of condition is tested in the model without the interaction.
    """
    condition_indices, conditions = pd.factorize(counts["condition"])
    types = {
        name: rows
        for name in TRIAL_TYPE_LABELS
        if (rows := counts["trial_type"].to_numpy() == name).any()
    }
    codes = {
        f"condition{index}": (condition_indices == index).astype(float) - (condition_indices == 0)
        for index in range(1, len(conditions))
    }
    crossed = {f"{a}:{b}": rows * code for a, rows in types.items() for b, code in codes.items()}
    fit = partial(
        fit_logistic,
        counts["correct"],
        participant=counts["participant_id"],
        random_effects=types,
        group_count=max(len(conditions), 1),
        trial_counts=counts["trial_count"],
    )
    full, without_types = fit(types | crossed), fit({"intercept": 1} | crossed)
    results = [
        estimate_marginal_mean(
            full, name, f"mixed_afc_{name}", label=f"Estimated accuracy on {label}"
        )
        for name, label in TRIAL_TYPE_LABELS.items()
    ]
    results.append(
        likelihood_ratio(
            without_types, full, "mixed_afc_type_lrt", label="The effect of trial type"
        )
    )
    results += [
        replace(result, label=f"The contrast of {result.label}")
        for result in run_tukey_contrasts(full, TRIAL_TYPE_LABELS, "mixed_afc")
    ]
    if codes:
        additive = fit(types | codes)
        results += [
            likelihood_ratio(
                fit(types), additive, "mixed_afc_condition_lrt", label="The effect of condition"
            ),
            likelihood_ratio(
                additive,
                full,
                "mixed_afc_interaction_lrt",
                label="The interaction of condition and trial type",
            ),
        ]
        sizes = counts.groupby(condition_indices)["participant_id"].nunique()
        if np.min(sizes) < MIN_CONDITION_SIZE:
            reason = f"it needs at least {MIN_CONDITION_SIZE} participants in each condition"
            results = [Result(r.test, n=r.n, label=r.label, not_computed=reason) for r in results]
    return mark_beyond_paper(results)
