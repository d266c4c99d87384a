"""Recovery of planted effects, and false-positive rates, in the designs of recipes-design.md.

    python benchmarks/design_recipes.py [--cohorts N] [--participants N]

Each design is the first TOML block under its heading in the manual. A null cohort has every
population mean at chance, with the default differences between participants. A fifth as many
cohorts have the planted effects. The trial-level mixed model is not fitted.
"""

import argparse
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from power_calibration import ALPHA, SEED, get_effects
from scipy import stats

from tempolearn.analysis.custom_scores import load_study_analyzer
from tempolearn.analysis.power_simulation import simulate_scores
from tempolearn.analysis.study_scores import run_fast_tests
from tempolearn.design import StudySettings, default_settings
from tempolearn.synthetic import Effects, choose_effects
from tempolearn.synthetic.cohort import Cohort, plan_cohort
from tempolearn.synthetic.planted_effects import choose_planted_effects

PAGE = Path(__file__).parents[1] / "docs" / "recipes-design.md"
# By heading: the planted effects, and the pattern of the tests that should find them.
RECIPES = {
    "A salient cue": ({"direct": 0.6, "condition_step": 0.1}, "afc_direct|anova_afc_condition"),
    "Three contexts": ({"direct": 0.6}, "afc_[ABC]_direct"),
    "Variable runs": (
        {"direct": 0.6, "dependent_growth_unsignaled": 30, "dependent_growth_signaled": 30},
        "afc_direct|trend_dependent",
    ),
}


def read_recipe(heading: str) -> StudySettings:
    section = PAGE.read_text(encoding="utf-8").split(f"## {heading}\n")[1]
    values = tomllib.loads(re.findall(r"```toml\n(.*?)```", section, re.S)[0])
    return default_settings("context", SEED).changed(**values)


def measure_rates(cohort: Cohort, effects: Effects, cohort_count: int) -> pd.DataFrame:
    """Return the uncorrected rejection rate and the mean estimate of each test that has a p."""
    analyzer, rows = load_study_analyzer(cohort.settings), []
    planted = choose_planted_effects(cohort.settings, effects)
    for index in range(cohort_count):
        rng = np.random.default_rng([SEED, cohort_count, index])
        scored = simulate_scores(analyzer, [cohort], planted, rng).first
        data = replace(scored.data, requested_tests=frozenset())
        results = run_fast_tests(analyzer, replace(scored, data=data))
        rows += [(r.test, r.group, r.p < ALPHA, r.estimate) for r in results if not np.isnan(r.p)]
    table = pd.DataFrame(rows, columns=["test", "group", "rate", "estimate"])
    return table.groupby(["test", "group"], sort=False, as_index=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=250)
    parser.add_argument("--participants", type=int, default=32)
    arguments = parser.parse_args()
    for heading, (changes, pattern) in RECIPES.items():
        cohort = plan_cohort(read_recipe(heading), range(1, arguments.participants + 1))
        null = measure_rates(cohort, get_effects("context", "paper"), arguments.cohorts)
        bounds = stats.binom.interval(1 - 0.05 / len(null), arguments.cohorts, ALPHA)
        low, high = np.array(bounds) / arguments.cohorts
        print(
            f"\n{heading}: {len(null)} tests rejected {null['rate'].mean():.1%} of null cohorts "
            f"({null['rate'].min():.1%} to {null['rate'].max():.1%}; the simultaneous 95% "
            f"interval is {low:.1%} to {high:.1%}). Planted: {changes}"
        )
        effects = choose_effects("context", "paper", changes)
        planted = measure_rates(cohort, effects, arguments.cohorts // 5)
        print(planted[planted["test"].str.fullmatch(pattern)].round(3).to_string(), flush=True)
