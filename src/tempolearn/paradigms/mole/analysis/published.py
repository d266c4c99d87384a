"""What Smith, Thompson-Schill and Schapiro report (doi:10.1101/2024.01.15.575748)."""

from dataclasses import dataclass, field

from tempolearn.paradigms.mole.design.settings import MoleSettings, MoleTiming

HUMAN_SENSITIVITY = {"low": 0.298, "high": 0.264, "high_trial2": 0.142}
NETWORK_SENSITIVITY = {"low": 0.400, "high_trial2": 0.239}
HUMAN_SIMILARITY = {
    "attention": 0.970,
    "same_vs_both": 0.564,
    "same_vs_low": 0.558,
    "same_vs_high": 0.532,
    "high_vs_both": 0.543,
    "low_vs_both": 0.513,
    "low_vs_high": 0.458,
}
NETWORK_SIMILARITY = {
    "same_vs_both": 0.553,
    "same_vs_low": 0.533,
    "same_vs_high": 0.516,
    "high_vs_both": 0.530,
    "low_vs_both": 0.518,
    "low_vs_high": 0.479,
}

_T_VALUES = {
    "attention": "*t*(95) = 77.13, *p* < .001",
    "same_vs_both": "*t*(95) = 3.45, *p* < .001",
    "same_vs_low": "*t*(95) = 3.27, *p* = .002",
    "same_vs_high": "*t*(95) = 1.80, *p* = .074",
    "high_vs_both": "*t*(95) = 2.68, *p* = .009",
    "low_vs_both": "*t*(95) = 0.98",
    "low_vs_high": "*t*(95) = −2.54, *p* = .013",
}
_HUMAN_RESULTS = {
    "sensitivity_low": ".298, *t*(95) = 8.07",
    "sensitivity_high": ".264, *t*(95) = 9.31",
    "sensitivity_high_trial2": ".142, *t*(95) = 4.22",
    "sensitivity_low_minus_high": ".034, *t*(95) = 0.95",
    "sensitivity_low_minus_high_trial2": ".155, *t*(95) = 3.30",
    "sensitivity_high_minus_high_trial2": ".122, *t*(95) = 5.55",
    "paper_probe_low_intercept": "*b* = 0.892, *SE* = 0.112",
    "paper_probe_high_intercept": "*b* = 0.525, *SE* = 0.053",
    "paper_probe_high_trial2_intercept": "*b* = 0.266, *SE* = 0.060",
    "paper_probe_low_time": "*b* = 1.605, *SE* = 0.326",
    "paper_probe_high_time": "*b* = 0.410, *SE* = 0.150",
    "paper_probe_high_trial2_time": "*b* = 0.310, *SE* = 0.195",
    "paper_probe_low_time_lrt": "*p* < .001",
    "paper_probe_high_time_lrt": "*p* = .006",
    "paper_probe_high_trial2_time_lrt": "not significant",
    **{f"similarity_{k}": f"{HUMAN_SIMILARITY[k]:.1%}, {t}" for k, t in _T_VALUES.items()},
    "paper_rule_low": "*b* = 0.207, *SE* = 0.053",
    "paper_rule_high": "*b* = 0.088, *SE* = 0.052",
    "paper_rule_both": "*b* = 0.278, *SE* = 0.068",
    "paper_rule_both_minus_high": "*OR* = 1.209, *p* = .005",
    "paper_rule_both_minus_low": "*OR* = 1.074, not significant",
    "paper_rule_high_minus_low": "*OR* = 0.888, *p* = .015",
    "paper_type_same_vs_both": ".569, *z* = 4.09",
    "paper_type_same_vs_low": ".563, *z* = 3.72",
    "paper_type_same_vs_high": ".535, *z* = 2.07",
    "paper_type_high_vs_both": ".546, *z* = 3.25",
    "paper_type_low_vs_both": ".515, *z* = 1.09",
    "paper_wording": "*b* = −0.255, *SE* = 0.134",
    "paper_wording_lrt": "*p* = .061",
    "paper_wording_interaction_lrt": "not significant",
    "paper_wording_low_lrt": "not significant",
    "correlation_low__same_vs_low": "*r* = .321, *p* = .001",
    "correlation_low__high_vs_both": "*r* = .319, *p* = .002",
    "correlation_high_trial2__same_vs_high": "*r* = .280, *p* = .006",
    "correlation_low__high": "*r* = .422, *p* < .001",
    "correlation_low__high_trial2": "*r* = .106, *BF*₁₀ = 0.388",
}
_NETWORKS = {
    **{f"sensitivity_{name}": f"{mean:.3f}" for name, mean in NETWORK_SENSITIVITY.items()},
    "sensitivity_low_minus_high_trial2": "0.161",
    "by_person_low_minus_high": "1.4 points",
    **{f"similarity_{name}": f"{mean:.1%}" for name, mean in NETWORK_SIMILARITY.items()},
}
PUBLISHED = {(test, "all"): text for test, text in _HUMAN_RESULTS.items()}
PUBLISHED_FOR_NETWORKS = {(test, "all"): text for test, text in _NETWORKS.items()}


@dataclass(frozen=True)
class PublishedValues:
    """Published results by (test, group), and published means by measure."""

    results: dict[tuple[str, str], str] = field(default_factory=dict)
    sensitivity: dict[str, float] = field(default_factory=dict)
    similarity: dict[str, float] = field(default_factory=dict)


def select_published(settings: MoleSettings, source: str) -> PublishedValues:
    """Return the values for networks or for people, or none if people had another timing."""
    if source == "model":
        return PublishedValues(PUBLISHED_FOR_NETWORKS, NETWORK_SENSITIVITY, NETWORK_SIMILARITY)
    if settings.timing == MoleTiming():
        return PublishedValues(PUBLISHED, HUMAN_SENSITIVITY, HUMAN_SIMILARITY)
    return PublishedValues()
