"""Checks of the claims about networks in the context paper (doi:10.64898/2026.03.17.712206)."""

import numpy as np
import pandas as pd

from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.analysis.stats.results import Result
from tempolearn.modeling.claims import (
    ALPHA,
    Claim,
    apply_size_verdict,
    assign_verdict,
    bootstrap_means,
    check_best_level,
    check_mean_above,
    check_mean_below,
    check_mean_near,
    check_peak_level,
)
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.tables import (
    ContextReference,
    fit_regressions,
    pivot_scores,
    run_chance_tests,
)

LOW, MODERATE, HIGH = [0.08, 0.2], [0.4, 0.6], [1.0, 1.2, 1.4]
# Each beta, and whether it was significant.
BETAS = {
    ("independent", "sparse_index"): (0.080, True),
    ("independent", "distributed_index"): (0.081, True),
    ("context_a", "sparse_index"): (0.007, False),
    ("context_a", "distributed_index"): (0.069, True),
    ("context_b", "sparse_index"): (0.17, True),
    ("context_b", "distributed_index"): (0.11, True),
}
SCORE_LABELS = {"independent": "independent", "context_a": "A", "context_b": "B"}


def _select_scores(table: pd.DataFrame, score: str, bounds: list[float]) -> pd.Series:
    """Return `score` averaged over `bounds`. Networks are independent, so any pairing is valid."""
    return pivot_scores(table, score)[bounds].mean(axis=1)


def check_accuracy_claims(models: pd.DataFrame, reference: ContextReference | None) -> list[Claim]:
    """Check the claims of Figure 4."""

    def select_scores(score: str, bounds: list[float]) -> pd.Series:
        return _select_scores(models, score, bounds)

    def compute_decline(score: str, start: list[float], end: list[float]) -> pd.Series:
        return select_scores(score, start) - select_scores(score, end)

    equal_weights = (select_scores("direct_a", LOW) + select_scores("indirect_a", LOW)) / 2
    return [
        check_mean_near(
            "Independent accuracy at 0.08 to 0.6",
            "perfect",
            select_scores("independent", LOW + MODERATE),
            1,
            0.01,
        ),
        check_mean_above(
            "Independent accuracy, 0.6 minus 1.4",
            "declines",
            compute_decline("independent", [0.6], [1.4]),
        ),
        check_peak_level(
            "The bound with the best dependent accuracy",
            "0.4 to 0.6",
            pivot_scores(models, "dependent"),
            MODERATE,
        ),
        check_mean_near(
            "B accuracy at 0.08 and 0.2", "about .90", select_scores("context_b", LOW), 0.9
        ),
        check_mean_below(
            "A accuracy at 0.08 and 0.2", "under .60", select_scores("context_a", LOW), 0.6
        ),
        check_mean_below(
            "A at 0.08 and 0.2, with direct and indirect trials weighed equally",
            "under .60",
            equal_weights,
            0.6,
        ),
        check_mean_above(
            "A accuracy, 1.0 minus 1.4", "declines", compute_decline("context_a", [1.0], [1.4])
        ),
        check_mean_above(
            "B accuracy, 1.0 minus 1.4", "declines", compute_decline("context_b", [1.0], [1.4])
        ),
        check_mean_below(
            "A direct accuracy at 0.08 and 0.2", "near floor", select_scores("direct_a", LOW), 0.2
        ),
        *_check_chance_claims(models),
        check_mean_above(
            "B direct accuracy, 0.08 and 0.2 minus 0.6",
            "reduced at 0.6",
            compute_decline("direct_b", LOW, [0.6]),
        ),
        check_mean_near(
            "A direct accuracy at 1.0 to 1.4", "about chance", select_scores("direct_a", HIGH), 0.5
        ),
        check_mean_near(
            "B direct accuracy at 1.0 to 1.4", "about chance", select_scores("direct_b", HIGH), 0.5
        ),
        _check_match_claim(models, reference),
    ]


def _check_chance_claims(models: pd.DataFrame) -> list[Claim]:
    tests = run_chance_tests(models).set_index(["subset", "init_bound"]).sort_index()
    p = tests["p_bonferroni"]
    rule = "above .5, one-tailed, Bonferroni"
    claims = [
        assign_verdict(
            Claim(f"{context} direct accuracy at 0.6", published, rule),
            estimate_mean(_select_scores(models, score, [0.6]), ""),
            p[score, 0.6] < ALPHA,
        )
        for context, score, published in (
            ("A", "direct_a", "above chance, t(49) = 2.81"),
            ("B", "direct_b", "above chance"),
        )
    ]
    others = p["direct_a"].drop(0.6)
    best = tests.loc["direct_a", "p_one_tailed"].drop(0.6).fillna(1).idxmin()
    other_bound_claim = Claim(
        "A direct accuracy at the best other bound", "not above chance", f"not {rule}"
    )
    return [
        *claims,
        assign_verdict(
            other_bound_claim,
            estimate_mean(_select_scores(models, "direct_a", [best]), ""),
            others[best] >= ALPHA,
        ),
    ]


def _check_match_claim(models: pd.DataFrame, reference: ContextReference | None) -> Claim:
    claim = "The bound that matches people best"
    if reference is None:
        return Claim(claim, "bound 0.6", "needs --people")
    means = bootstrap_means(np.stack([pivot_scores(models, f"direct_{c}") for c in "ab"], axis=2))
    differences = abs(means - [reference.direct_a, reference.direct_b]).sum(axis=2)
    return check_best_level(claim, "bound 0.6", INIT_BOUNDS, -differences, [0.6])


def check_index_claims(models: pd.DataFrame) -> list[Claim]:
    """Check the claims of Figure 5 on the sparse and distributed indices."""
    distributed = "distributed_index"
    return [
        check_peak_level(
            "The bound with the sparsest code",
            "0.08 or 0.2",
            pivot_scores(models, "sparse_index"),
            LOW,
        ),
        check_peak_level(
            "The bound with the most distributed code",
            "bound 0.6",
            pivot_scores(models, distributed),
            [0.6],
        ),
        check_mean_above(
            "Distributed index, 0.6 minus 1.0 to 1.4",
            "weak at high bounds",
            _select_scores(models, distributed, [0.6]) - _select_scores(models, distributed, HIGH),
        ),
        check_mean_above(
            "Sparse index, 0.08 and 0.2 minus 1.0 to 1.4",
            "weak at high bounds",
            _select_scores(models, "sparse_index", LOW)
            - _select_scores(models, "sparse_index", HIGH),
        ),
        *_check_beta_claims(models),
    ]


def check_lesion_claims(models: pd.DataFrame, lesions: pd.DataFrame) -> list[Claim]:
    """Check the claims of Figure 5 on lesions and switch latency."""
    proportion = lesions["lesioned"] / lesions["lesioned"].max()

    def select_lesioned(lesioned: float, score: str, bounds: list[float]) -> pd.Series:
        nearest = proportion[(proportion - lesioned).abs().idxmin()]
        return _select_scores(lesions[proportion == nearest], score, bounds)

    latency = models.filter(like="latency_block_").columns[-1]
    return [
        check_mean_below(
            "Change in A at 0.4 and 0.6, half lesioned",
            "declines",
            select_lesioned(1 / 2, "context_a_change", MODERATE),
        ),
        check_mean_below(
            "Change in B at 0.4 and 0.6, half lesioned",
            "declines",
            select_lesioned(1 / 2, "context_b_change", MODERATE),
        ),
        check_mean_near(
            "Change in B at 0.08 and 0.2, a third lesioned",
            "hardly any",
            select_lesioned(1 / 3, "context_b_change", LOW),
            0,
        ),
        check_mean_above(
            "Change in A at 0.08 and 0.2, two thirds lesioned",
            "rises",
            select_lesioned(2 / 3, "context_a_change", LOW),
        ),
        check_mean_above(
            "A at 0.08 and 0.2 minus A at 0.4 and 0.6, two thirds lesioned",
            "catches up",
            select_lesioned(2 / 3, "context_a", LOW)
            - select_lesioned(2 / 3, "context_a", MODERATE),
            -0.05,
        ),
        check_mean_near(
            "Dependent accuracy with every unit lesioned",
            "chance",
            select_lesioned(1, "dependent", list(INIT_BOUNDS)),
            0.5,
        ),
        check_mean_below(
            "Last block's switch latency, 0.4 and 0.6 minus 0.08 and 0.2",
            "shorter",
            _select_scores(models, latency, MODERATE) - _select_scores(models, latency, LOW),
        ),
    ]


def _check_beta_claims(models: pd.DataFrame) -> list[Claim]:
    fits, claims = fit_regressions(models).set_index(["outcome", "predictor"]), []
    for (outcome, predictor), (beta, significant) in BETAS.items():
        fit = fits.loc[outcome, predictor]
        claim = Claim(
            f"Beta of {SCORE_LABELS[outcome]} accuracy on the {predictor.replace('_', ' ')}",
            f"β = {beta:g}" + ("" if significant else ", not significant"),
            f"interval {'above' if significant else 'includes'} 0, and holds the published value",
        )
        result = Result("", estimate=fit["beta"], ci_low=fit["ci_low"], ci_high=fit["ci_high"])
        is_supported = fit["ci_low"] > 0 if significant else fit["ci_low"] <= 0 <= fit["ci_high"]
        claims.append(
            apply_size_verdict(
                assign_verdict(claim, result, is_supported), fit["ci_low"] <= beta <= fit["ci_high"]
            )
        )
    return claims
