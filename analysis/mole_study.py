"""Analyse a whack-a-mole study, then go on from its tables. Copy this script and extend it.

python analysis/mole_study.py STUDY
"""

import sys

from tempolearn.analysis import analyze, fit_logistic, likelihood_ratio, sentence
from tempolearn.data import Study

study = Study.open(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
analysis = analyze(study)
print(f"Report: {analysis.report}")
print("Simulated data:" if study.source != "human" else "People's data:")
main_results = analysis.statistics[analysis.statistics["test"].str.match("sensitivity_|rule_")]
print(main_results[["test", "n", "estimate", "se", "statistic", "p"]].to_string(index=False))

# A model of your own: does learning of the low rule level off?
# Every within-participant term is also a random effect, since people differ in how they learn.
low = analysis.tables["probe_trials"].query("measure == 'low'")
linear = {"intercept": 1, "time": low["time"]}
quadratic = linear | {"time_squared": low["time"] ** 2}
models = [
    fit_logistic(low["congruent"], terms, low["participant_id"], random_effects=quadratic)
    for terms in (linear, quadratic)
]
print(sentence(likelihood_ratio(*models, "curve", label="The curvature")).replace("*", ""))
