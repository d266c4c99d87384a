"""Comparing learners across participants."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from tempolearn.analysis.stats.classical import adjust_holm, t_test
from tempolearn.analysis.stats.results import Result
from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.checks import check_name, check_number
from tempolearn.learners.record import BASELINE
from tempolearn.learners.regression import Doubles

MIN_PARTICIPANTS = 3
TEST_COLUMNS = ("ci_low", "ci_high", "t", "df", "p")


@check_argument_types
def compare_learners(fits: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
    """Compare learners by paired t-tests on their held-out R².

    Each learner is tested against the baseline one-sidedly, and each pair of learners two-sidedly.
    Holm's correction is applied within each of these two families.

    Parameters
    ----------
    fits
        The table from `CohortFit.tabulate_fits`. A test uses the participants who have both fits.
    alpha
        The family-wise error rate.

    Returns
    -------
    pandas.DataFrame
        `learner`, `reference`, `n`, `r2_difference` (learner minus reference) with its two-sided
        95% `ci_low` and `ci_high`, `t`, `df`, `p`, `p_holm`, `log_evidence_difference` (the mean),
        `better_count` (participants with a positive difference) and `winner`, which is "" unless
        `p_holm` is below `alpha`. A test with under 3 participants or no variance has NaN for p.

    Raises
    ------
    UserError
        If a column is missing or a participant has two rows for one learner.
    """
    check_number("alpha", alpha, 0, 1)
    r2, evidence = pivot_fits(fits, "heldout_r2"), pivot_fits(fits, "log_evidence")
    names = [name for name in r2.columns if name != BASELINE]
    pairs = [(name, BASELINE) for name in names if BASELINE in r2] + list(combinations(names, 2))
    rows = []
    for name, reference in pairs:
        differences = (r2[name] - r2[reference]).dropna()
        test = _run_t_test(differences, is_one_sided=reference == BASELINE)
        advantage = (evidence[name] - evidence[reference]).mean()
        rows.append((name, reference, *test, advantage, int((differences > 0).sum())))
    columns = ["learner", "reference", "n", "r2_difference", *TEST_COLUMNS]
    table = pd.DataFrame(rows, columns=[*columns, "log_evidence_difference", "better_count"])
    families = table["p"].astype(float).groupby(table["reference"] == BASELINE)
    table.insert(len(columns), "p_holm", families.transform(_adjust_holm))
    better = table["learner"].where(table["r2_difference"] > 0, table["reference"])
    return table.assign(winner=better.where(table["p_holm"] < alpha, ""))


@check_argument_types
def summarize_slopes(fits: pd.DataFrame) -> pd.DataFrame:
    """Test each learner's mean slope against zero, one-sidedly, with Holm's correction.

    This detects weaker learning than `compare_learners`, but does not rank learners.

    Parameters
    ----------
    fits
        The table from `CohortFit.tabulate_fits`.

    Returns
    -------
    pandas.DataFrame
        `learner`, `n`, the mean `slope` with its two-sided 95% `ci_low` and `ci_high`, `t`, `df`,
        `p` and `p_holm`. A test with under 3 participants or no variance has NaN for p.

    Raises
    ------
    UserError
        If a column is missing or a participant has two rows for one learner.
    """
    slopes = pivot_fits(fits, "slope").drop(columns=BASELINE, errors="ignore")
    rows = [(name, *_run_t_test(slopes[name].dropna(), is_one_sided=True)) for name in slopes]
    table = pd.DataFrame(rows, columns=["learner", "n", "slope", *TEST_COLUMNS])
    return table.assign(p_holm=_adjust_holm(table["p"].astype(float)))


@check_argument_types
def select_models(fits: pd.DataFrame) -> pd.DataFrame:
    """Estimate how common each learner is, by random-effects Bayesian model selection.

    Each participant may follow a different learner. The frequencies have a flat Dirichlet prior,
    and their posterior is approximated variationally.

    Parameters
    ----------
    fits
        The table from `CohortFit.tabulate_fits`. Participants who lack a learner are omitted.

    Returns
    -------
    pandas.DataFrame
        `learner`, `n`, `frequency` (the posterior mean) with its 95% `ci_low` and `ci_high`,
        `best_count` (participants for whom it has the highest evidence), `exceedance_probability`
        (that it is the most common), `omnibus_risk` (the probability that all are equally common)
        and `protected_exceedance_probability`, which allows for that risk.

    Raises
    ------
    UserError
        If there are fewer than two learners, or no participant has all of them.
    """
    table = pivot_fits(fits, "log_evidence").dropna()
    participant_count, model_count = table.shape
    if participant_count < 1 or model_count < 2:
        raise UserError(
            "Model selection requires 2 learners and 1 participant with all learners; "
            f"got {model_count} and {participant_count}."
        )
    evidence = table.to_numpy() - table.to_numpy().max(axis=1, keepdims=True)
    counts = np.ones(model_count)
    for _ in range(10_000):
        assignments = special.softmax(evidence + special.digamma(counts), axis=1)
        previous, counts = counts, 1 + assignments.sum(axis=0)
        if np.abs(counts - previous).max() < 1e-8:
            break
    free_energy = (
        (assignments * evidence + special.entr(assignments)).sum()
        + special.gammaln(counts).sum()
        - special.gammaln(counts.sum())
        + special.gammaln(model_count)
    )
    null_evidence = (special.logsumexp(evidence, axis=1) - np.log(model_count)).sum()
    risk = special.expit(null_evidence - free_energy)
    exceedance = _compute_exceedance(counts)
    marginal = stats.beta(counts, counts.sum() - counts)
    return pd.DataFrame(
        {
            "learner": list(table.columns),
            "n": participant_count,
            "frequency": marginal.mean(),
            "ci_low": marginal.ppf(0.025),
            "ci_high": marginal.ppf(0.975),
            "best_count": np.bincount(evidence.argmax(axis=1), minlength=model_count),
            "exceedance_probability": exceedance,
            "omnibus_risk": risk,
            "protected_exceedance_probability": (1 - risk) * exceedance + risk / model_count,
        }
    )


def pivot_fits(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return `column` with a row per participant and a column per learner."""
    for name in ("participant_id", "learner", column):
        check_name("column of fits", name, fits.columns)
    if fits.duplicated(["participant_id", "learner"]).any():
        raise UserError("fits must have one row for each participant_id and learner.")
    table = fits.pivot(index="participant_id", columns="learner", values=column)
    return table[fits["learner"].unique()].astype(float)


def _run_t_test(values: pd.Series, is_one_sided: bool) -> tuple[float, ...]:
    """Return the count, the mean and `TEST_COLUMNS` of a t-test against zero."""
    result = t_test(values, 0, "")
    if result.n < MIN_PARTICIPANTS:
        result = Result("", n=result.n, estimate=result.estimate)
    p = special.stdtr(result.df, -result.statistic) if is_one_sided else result.p
    return result.n, result.estimate, result.ci_low, result.ci_high, result.statistic, result.df, p


def _adjust_holm(p: pd.Series) -> pd.Series:
    family = adjust_holm([Result("", p=value) for value in p])
    return pd.Series([result.p_adjusted for result in family], p.index, float)


def _compute_exceedance(counts: Doubles) -> Doubles:
    """Return the probability that each component of a Dirichlet variable is the largest.

    The components are proportional to independent gamma variables, so each probability is an
    integral over the quantiles of one of them.
    """
    quantiles = (np.arange(2000) + 0.5) / 2000
    probabilities = np.empty(len(counts))
    for index, count in enumerate(counts):
        values = special.gammaincinv(count, quantiles)
        below = special.gammainc(np.delete(counts, index)[:, None], values)
        probabilities[index] = below.prod(axis=0).mean()
    return probabilities / probabilities.sum()
