"""Analyse a context study, then go on from its tables. Copy this script and extend it.

python analysis/context_study.py STUDY
"""

import sys

from tempolearn.analysis import analyze, correlation, sentence, t_test
from tempolearn.data import Study
from tempolearn.paradigms.context.analysis import afc_accuracy

study = Study.open(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
analysis = analyze(study)
print(f"Report: {analysis.report}")
print("Simulated data:" if study.source != "human" else "People's data:")
main_results = analysis.statistics.query(
    "test in ['afc_dependent', 'afc_direct', 'trend_dependent']"
)
print(
    main_results[["test", "group", "n", "estimate", "statistic", "df", "p"]].to_string(index=False)
)

# From the scores, which hold only those included: do online and offline learning go together?
scores = analysis.scores
association = correlation(
    scores["trend_dependent"], scores["afc_direct"], "link", label="Anticipation and accuracy"
)
print(sentence(association).replace("*", ""))

# From the trials: does knowledge fade during the test?
afc = study.table("afc", scores["participant_id"])
is_late = afc["trial"] > study.settings.design.afc_trials / 2
decline = afc_accuracy(afc[is_late])["dependent"] - afc_accuracy(afc[~is_late])["dependent"]
result = t_test(decline, 0, "fading", label="Late minus early accuracy", unit="difference")
print(sentence(result).replace("*", ""))
