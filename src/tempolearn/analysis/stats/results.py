"""The record that every test returns, and its row in statistics.csv."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from math import isnan, nan
from typing import Literal

import pandas as pd

Kind = Literal["t", "F", "z", "chi2", "r", "posterior", "monte_carlo", "description"]
Unit = Literal[
    "", "proportion", "difference", "ms", "ms_per_block", "ms_per_nat", "log_odds", "pairs"
]


class NotComputableError(Exception):
    """The data cannot support a statistic. The message completes "Not computed: ..."."""


@dataclass(frozen=True)
class Result:
    """One statistic. A number that does not apply, or could not be computed, is NaN.

    Attributes
    ----------
    test, group
        The name of the test and the subset that it covers, which together identify the result.
    n
        The number of participants.
    estimate, se, ci_low, ci_high
        The estimate, its standard error and its 95% interval.
    statistic, df, df_error
        The test statistic and its degrees of freedom. F also has `df_error`.
    p, p_adjusted, adjustment
        The p value, its value after correction for multiple tests, and the name of the correction.
    effect_size
        Cohen's d for t, partial eta squared for F, the odds ratio for log odds and r for r.
    null_value
        The value that `estimate` is tested against.
    kind, unit
        The type of statistic, and the unit of `estimate`. A "difference" is one of two proportions.
    label, note
        The subject of the sentence in the report, and a remark after it.
    not_computed
        The reason why there is no result, if there is none.
    beyond_paper
        Whether the paradigm's paper did not report this analysis.
    participant_group, session
        Set if the result covers only that part of the study.
    extras
        Further numbers by name, each of which becomes a column of statistics.csv.
    """

    test: str
    group: str = "all"
    n: int = 0
    estimate: float = nan
    se: float = nan
    statistic: float = nan
    df: float = nan
    p: float = nan
    p_adjusted: float = nan
    ci_low: float = nan
    ci_high: float = nan
    effect_size: float = nan
    df_error: float = nan
    null_value: float = nan
    kind: Kind = "description"
    unit: Unit = ""
    adjustment: str = ""
    label: str = ""
    note: str = ""
    not_computed: str = ""
    beyond_paper: bool = False
    participant_group: str | None = None
    session: int | None = None
    extras: Mapping[str, float] = field(default_factory=dict)

    @property
    def decisive_p(self) -> float:
        """The adjusted p if there is one, otherwise the unadjusted p."""
        return self.p if isnan(self.p_adjusted) else self.p_adjusted

    def mark_not_computed(self, reason: object) -> "Result":
        """Return a copy that is marked as not computed.

        Parameters
        ----------
        reason
            Text or an exception, which the report shows instead of the result.
        """
        return replace(self, not_computed=str(reason))


def mark_beyond_paper(results: Iterable[Result]) -> list[Result]:
    """Return copies of `results` with `beyond_paper` set."""
    return [replace(result, beyond_paper=True) for result in results]


def build_results_table(results: Iterable[Result]) -> pd.DataFrame:
    """Return a row per result: its fields, then a column for each extra (bf10, rope_mass, ...)."""
    names = [item.name for item in fields(Result) if item.name != "extras"]
    rows = [
        {name: getattr(result, name) for name in names} | {**result.extras} for result in results
    ]
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=names)
    unused = [name for name in ("participant_group", "session") if table[name].isna().all()]
    return table.astype({"beyond_paper": int, "session": "Int64"}).drop(columns=unused)


def find_result(results: Iterable[Result], test: str, group: str = "all") -> Result:
    """Return the result of `test` in `group`, or an empty result if that test was not run."""
    return next((r for r in results if (r.test, r.group) == (test, group)), Result(test, group))


def select_results(results: Iterable[Result], *patterns: str) -> list[Result]:
    """Return the results whose test matches any of the glob `patterns`."""
    return [r for r in results if any(fnmatchcase(r.test, pattern) for pattern in patterns)]
