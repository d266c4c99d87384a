"""What the context paper reports about people (doi:10.64898/2026.03.17.712206)."""

from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.design.summary import is_paper_design

CONDITIONS = ("unsignaled", "signaled")


def _key_by_condition(test: str, unsignaled: str, signaled: str = "") -> dict[tuple[str, str], str]:
    return {(test, "unsignaled"): unsignaled, (test, "signaled"): signaled or unsignaled}


PUBLISHED = {
    **_key_by_condition("afc_A", "*p* < .001"),
    **_key_by_condition("afc_B", "*p* < .001"),
    **_key_by_condition("afc_independent", "*p* < .001"),
    **_key_by_condition("afc_A_direct", "*p* < .05"),
    **_key_by_condition("afc_A_indirect", "*p* < .05"),
    **_key_by_condition("afc_B_direct", "*p* < .05"),
    **_key_by_condition("afc_B_indirect", "*p* < .05"),
    ("anova_afc_condition", "all"): "*F*(1, 98) = 1.93, *p* = .17",
    ("anova_afc_dependence", "all"): "*F*(1, 98) = 17.52, *p* < .001",
    ("anova_afc_interaction", "all"): "*F*(1, 98) = 3.07, *p* = .08",
    ("equivalence", "all"): "0.38 points, HDI [−4.1, 4.6], 96.5% within ±5",
    **_key_by_condition(
        "trend_dependent", "*t*(49) = 4.36, *p* < .001", "*t*(49) = 2.59, *p* = .013"
    ),
    **_key_by_condition(
        "trend_independent", "*t*(49) = 2.70, *p* = .009", "*t*(49) = 0.70, *p* = .49"
    ),
    ("anova_anticipation_dependent_condition", "all"): "*F*(1, 98) = 1.48, *p* = .23",
    **_key_by_condition(
        "confidence_dependent", "*t*(49) = 4.1, *p* < .001", "*t*(49) = 3.96, *p* < .001"
    ),
    **_key_by_condition(
        "confidence_independent", "*t*(37) = 2.6, *p* = .013", "*t*(39) = 0.38, *p* = .7"
    ),
    ("rater_agreement", "all"): "91%",
    **_key_by_condition("aware", "34.0%", "40.0%"),
    **_key_by_condition("reconstruction_given", "7.4", "7.9"),
    **_key_by_condition("reconstruction_dependent", "2.06", "2.08"),
    **_key_by_condition("reconstruction_independent", "36.0%", "34.7%"),
    **_key_by_condition("reconstruction_one_person", "*p* = .11"),
}

# Mean RT in ms on dependent pairs, (item 1, item 2) per block.
REACTION_TIMES = {
    "unsignaled": [(712, 727), (668, 679), (650, 655), (639, 639)],
    "signaled": [(710, 713), (662, 664), (648, 643), (631, 626)],
}


def list_paper_conditions(settings: ContextSettings) -> list[str]:
    """Return the conditions that are the paper's, apart from the session's length."""
    return [name for name in settings.condition_names if is_paper_design(settings, name)]


def select_published(settings: ContextSettings) -> dict[tuple[str, str], str]:
    """Return the entries of `PUBLISHED` that apply to a study.

    A result over all participants applies if the study has the paper's conditions and no other.
    """
    groups = list_paper_conditions(settings)
    if len(groups) == len(CONDITIONS) == len(settings.condition_names):
        groups.append("all")
    return {key: text for key, text in PUBLISHED.items() if key[1] in groups}
