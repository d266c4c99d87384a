"""Results in APA style. Symbols are enclosed in asterisks, which render as italics."""

from math import floor, isinf, isnan, log10, nan

from tempolearn.analysis.stats.results import Result, Unit
from tempolearn.errors import UserError

NO_VERDICT = nan
"""As `alpha`, reports the statistics without a significance decision."""


def format_fixed(value: float, decimals: int = 2) -> str:
    """Format `value` with a typographic minus sign, and no sign before zero."""
    if isnan(value):
        return "n/a"
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−").replace("inf", "∞")


def format_bounded(value: float, decimals: int | None = 2) -> str:
    """Format a value that is bounded by ±1, without its leading zero."""
    text = f"{value:g}" if decimals is None else format_fixed(value, decimals)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def format_p_value(p: float, name: str = "*p*") -> str:
    """Return text such as "p = .013" or "p < .001"."""
    if p < 0.001:
        return f"{name} < .001"
    return f"{name} > .999" if p > 0.999 else f"{name} = {format_bounded(p, 3)}"


def format_amount(value: float, unit: Unit, bare: bool = False) -> str:
    """Format `value` with its unit, and a proportion in percent. `bare` omits the unit."""
    match unit:
        case "proportion" | "difference":
            text, suffix = format_fixed(value * 100, 1), "%" if unit == "proportion" else " points"
        case _ if unit.startswith("ms"):
            text, suffix = format_fixed(value, 1), " " + unit.replace("_", " ")
        case "pairs":
            text, suffix = format_fixed(value, 2), " pairs"
        case _:
            text, suffix = format_fixed(value, 3), ""
    return text if bare or isnan(value) else text + suffix


def format_unit(unit: Unit) -> str:
    """Return the text that follows a number in `format_amount`."""
    return format_amount(0, unit).removeprefix(format_amount(0, unit, bare=True))


def format_apa(result: Result) -> str:
    """Return the statistics of `result` in APA style, or the reason that it was not computed."""
    n = f"*n* = {result.n}"
    if result.not_computed:
        estimate = (
            ""
            if isnan(result.estimate)
            else f"*M* = {format_amount(result.estimate, result.unit)}, "
        )
        return f"{estimate}{n}. Not computed: {result.not_computed}."
    return ", ".join([*filter(None, _format_statistics(result)), n]) + "."


def sentence(result: Result, alpha: float = 0.05) -> str:
    """Return a sentence with the label, the significance decision and the statistics.

    Parameters
    ----------
    result
        The result of a test.
    alpha
        The significance level, or `NO_VERDICT` to omit the decision.

    Returns
    -------
    str
        APA style, with statistical symbols between asterisks.

    Raises
    ------
    UserError
        If `result` is not a `Result`, or `alpha` is outside (0, 1).
    """
    if not isinstance(result, Result):
        raise UserError(f"result must be a Result; got {type(result).__name__}.")
    if not (isnan(alpha) or 0 < alpha < 1):
        raise UserError(f"alpha must be between 0 and 1; got {alpha!r}.")
    if isnan(result.p) or isnan(alpha):
        return f"{result.label}: {format_apa(result)}"
    is_significant = result.decisive_p < alpha
    if result.kind in ("F", "chi2"):
        verdict = "was significant" if is_significant else "was not significant"
    elif result.kind == "r":
        sign = "positively" if result.estimate > 0 else "negatively"
        verdict = f"correlated {sign}" if is_significant else "did not correlate significantly"
    else:
        null = result.null_value
        level = "zero" if null == 0 else format_amount(null, result.unit)
        if "probability" in result.extras or (result.unit, null) == ("proportion", 0.5):
            level = "chance"
        side = "above" if result.estimate > null else "below"
        null_phrase = (
            "was not significantly above"
            if result.kind == "monte_carlo"
            else "did not differ significantly from"
        )
        verdict = f"was {side} {level}" if is_significant else f"{null_phrase} {level}"
    return f"{result.label} {verdict}, {format_apa(result)}"


def _format_statistics(result: Result) -> list[str]:
    mean = f"*M* = {format_amount(result.estimate, result.unit)}"
    low, high = (
        format_amount(limit, result.unit, bare=True) for limit in (result.ci_low, result.ci_high)
    )
    interval = "" if isnan(result.ci_low) else f"95% CI [{low}, {high}]"
    p = "" if isnan(result.p) else format_p_value(result.p)
    if not isnan(result.p_adjusted):
        p += f", {format_p_value(result.p_adjusted, f'{result.adjustment} *p*')}"
    value = format_fixed(result.statistic)
    match result.kind:
        case "t" if result.unit != "log_odds":
            return [
                mean,
                interval,
                f"*t*({round(result.df, 1):g}) = {value}",
                p,
                f"*d* = {format_fixed(result.effect_size)}",
            ]
        case "F":
            size = f"partial η² = {format_bounded(result.effect_size, 3)}"
            test = f"*F*({result.df:g}, {round(result.df_error, 1):g}) = {value}"
            return [*_format_coefficient(result), test, p, size]
        case "t" | "z":
            slope = f"*b* = {format_fixed(result.estimate, 3)}, *SE* = {format_fixed(result.se, 3)}"
            probability = result.extras.get("probability")
            size = f"*OR* = {format_fixed(result.effect_size, 3)}"
            return [
                slope,
                f"*z* = {value}" if result.kind == "z" else f"*t*({result.df:g}) = {value}",
                p,
                size,
                f"probability {format_bounded(probability, 3)}" if probability else "",
            ]
        case "chi2":
            return [f"χ²({result.df:g}) = {value}", p]
        case "r":
            interval = f"95% CI [{format_bounded(result.ci_low)}, {format_bounded(result.ci_high)}]"
            return [
                f"*r*({result.df:g}) = {format_bounded(result.estimate, 3)}",
                interval,
                p,
                _format_bayes_factor(result),
            ]
        case "posterior":
            rope = format_amount(result.extras["rope"], result.unit)
            mass = f"{result.extras['rope_mass']:.1%} of the posterior within ±{rope}"
            return [mean, f"95% HDI [{low}, {high}]", mass]
        case "monte_carlo":
            return [mean, f"Monte Carlo {p}"]
    if "kappa" in result.extras:
        return [
            format_amount(result.estimate, result.unit),
            f"Cohen's κ = {format_bounded(result.extras['kappa'])}",
        ]
    return [
        format_amount(result.estimate, result.unit) if result.unit == "proportion" else mean,
        interval,
    ]


def _format_coefficient(result: Result) -> list[str]:
    """Return an F test's estimate and interval, with two significant digits of the margin."""
    if not result.ci_high > result.ci_low:
        return []
    scale = 100 if result.unit in ("proportion", "difference") else 1
    decimals = max(1, 1 - floor(log10((result.ci_high - result.ci_low) * scale / 2)))
    estimate, low, high = (
        format_fixed(value * scale, decimals)
        for value in (result.estimate, result.ci_low, result.ci_high)
    )
    return [f"*b* = {estimate}{format_unit(result.unit)}", f"95% CI [{low}, {high}]"]


def _format_bayes_factor(result: Result) -> str:
    if (bf10 := result.extras.get("bf10")) is None or isnan(bf10):
        return ""
    return "*BF*₁₀ > 1000" if isinf(bf10) or bf10 > 1000 else f"*BF*₁₀ = {bf10:.3g}"
