"""Measure the false-positive rates and the recovery of group, session and covariate effects.

python benchmarks/factor_calibration.py models [COHORTS]    # unequal sizes and variances
python benchmarks/factor_calibration.py recipes [COHORTS]   # whole simulated studies
"""

import sys

import numpy as np
import pandas as pd

from tempolearn.analysis.custom_scores import load_study_analyzer
from tempolearn.analysis.factor_tests import run_factor_tests
from tempolearn.analysis.power_simulation import simulate_scores
from tempolearn.analysis.stats.factorial import LinearDesign, code_levels
from tempolearn.analysis.stats.results import Result, find_result
from tempolearn.design import default_settings
from tempolearn.synthetic.procedure import choose_planted_effects, plan_sessions

ALPHA, SEED, PARTICIPANT_COUNT = 0.05, 1, 80
BATCH_SIZE = 5  # cohorts that are simulated and scored in one call
# By name: the groups' sizes and SDs, and the number of within-participant contrasts.
MODELS = {
    "10 and 40, SD 3 and 1": ([10, 40], [3, 1], 1),
    "10 and 40, SD 1 and 3": ([10, 40], [1, 3], 1),
    "8, 16 and 32, SD 3, 2 and 1": ([8, 16, 32], [3, 2, 1], 1),
    "10 and 40, SD 3 and 1, three sessions": ([10, 40], [3, 1], 2),
}
SLEEP = {"name": "sleep", "items": [{"name": "hours", "type": "number", "text": "Hours of sleep?"}]}
# By name: the settings, the planted changes, and the true value of each effect on afc_direct.
RECIPES = {
    "delayed test": (
        {"sessions": [{"tasks": ["learning", "afc"]}, {"tasks": ["afc"]}]},
        {"direct": 0.65, "session2.direct": 0.57},
        {"session": -0.08},
    ),
    "children against adults": (
        {"sample": {"groups": ["child", "adult"]}, "analysis": {"covariates": ["age"]}},
        {"direct": 0.67, "child.direct": 0.55},
        {"group": 0.12, "age": 0},
    ),
    "a slope of age": (
        {"sample": {"groups": ["child", "adult"]}, "analysis": {"covariates": ["age"]}},
        {"direct": 0.6, "age.direct": 0.01},
        {"age": 0.01, "group_adjusted": 0},
    ),
    "questionnaire": (
        {"questionnaires": [SLEEP], "analysis": {"covariates": ["sleep_hours"]}},
        {"direct": 0.6, "sleep_hours.direct": 0.03},
        {"sleep_hours": 0.03},
    ),
}


def measure_models(cohort_count: int) -> None:
    """Print the rejection rates of a group term, and of a slope beside it, without any effect."""
    rng = np.random.default_rng(SEED)
    for name, (sizes, spreads, contrast_count) in MODELS.items():
        groups = np.repeat(np.arange(len(sizes)), sizes)
        ages = rng.uniform(-3, 3, (len(groups), 1)) + 4 * groups[:, None]
        codes = {"group": code_levels(pd.Series(groups)), "age": ages - ages.mean()}
        plain = LinearDesign.create(codes, [(), ("group",)], groups)
        adjusted = LinearDesign.create(codes, [(), ("group",), ("age",)], groups)
        tests = {
            "group": (plain, "group"),
            "adjusted": (adjusted, "group"),
            "age": (adjusted, "age"),
        }
        shape = (cohort_count, len(groups), contrast_count)
        cohorts = rng.normal(size=shape) * np.take(spreads, groups)[:, None]
        rates = {
            label: np.mean([design.test_term(y, (term,), Result("")).p < ALPHA for y in cohorts])
            for label, (design, term) in tests.items()
        }
        print(f"{name}: " + ", ".join(f"{label} {rate:.1%}" for label, rate in rates.items()))


def measure_recipe(name: str, cohort_count: int) -> None:
    """Print a recipe's rate of false positives, and its estimates of the planted effects."""
    sections, changes, true_values = RECIPES[name]
    design = {"pairs": 80, "pairs_per_run": 10}  # a short stream; the 2AFC has its full length
    settings = default_settings("context", SEED).changed(design=design, **sections)
    analyzer = load_study_analyzer(settings)
    slots = range(1, PARTICIPANT_COUNT * BATCH_SIZE + 1)
    cohorts = plan_sessions(settings, slots, table_names=("learning", "afc"))

    def simulate_families(changes: dict[str, float], count: int) -> list[dict[str, list[Result]]]:
        planted = choose_planted_effects(settings, "paper", changes)
        rng = np.random.default_rng([SEED, list(RECIPES).index(name), len(changes)])
        batches = (
            simulate_scores(analyzer, cohorts, planted, rng) for _ in range(0, count, BATCH_SIZE)
        )
        return [
            run_factor_tests(analyzer, scores.select_participants(ids[start:][:PARTICIPANT_COUNT]))
            for scores in batches
            for ids in [scores.first.scores.index]
            for start in range(0, len(ids), PARTICIPANT_COUNT)
        ]

    if name != "a slope of age":  # It has the same null as the recipe before it.
        rates = pd.Series(map(compute_rejection_rate, simulate_families({}, cohort_count)))
        print(f"{name}: false positives {rates.mean():.1%} ± {1.96 * rates.sem():.1%}", flush=True)
    planted_families = simulate_families(changes, max(cohort_count // 5, 2))
    for effect, true_value in true_values.items():
        results = pd.DataFrame(
            find_result(families[effect], f"afc_direct_by_{effect}")
            for families in planted_families
        )
        print(
            f"{name}, {effect}: planted {true_value:g}, recovered "
            f"{results['estimate'].mean():.4f} ± {1.96 * results['estimate'].sem():.4f}, "
            f"power {(results['p_adjusted'] < ALPHA).mean():.0%}",
            flush=True,
        )


def compute_rejection_rate(families: dict[str, list[Result]]) -> float:
    """Return the proportion of uncorrected p below alpha. The paper's conditions do differ."""
    null_effects = families.keys() - {"condition", "condition_adjusted"}
    return float(np.mean([r.p < ALPHA for effect in null_effects for r in families[effect]]))


if __name__ == "__main__":
    if sys.argv[1] == "models":
        measure_models(int(sys.argv[2]) if sys.argv[2:] else 4000)
    else:
        for recipe_name in RECIPES:
            measure_recipe(recipe_name, int(sys.argv[2]) if sys.argv[2:] else 200)
