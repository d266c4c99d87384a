"""Split-half reliability does not depend on `Analyzer.split_columns`."""

from dataclasses import replace

import pandas as pd

from tempolearn.analysis.reliability import build_reliability_table
from tempolearn.analysis.study_scores import score_study
from tempolearn.analysis.trial_data import TrialData
from tempolearn.data import Study
from tempolearn.paradigms.context.analysis.analyzer import ANALYZER


def test_split_columns_cover_every_scored_column(get_cohort_path):
    study = Study.open(get_cohort_path("context", 10, design={"transition_probability": 0.8}))
    learning = study.table("learning")
    # The second sitting starts at a switch of context, which then does not count.
    learning["sitting"] = 1 + (learning["trial"] > 40)
    learning["spoiled"] = (learning["trial"] % 17 == 0).astype(int)
    participants = study.participants().set_index("participant_id")[["condition"]]
    tables = {"learning": learning, "afc": study.table("afc")}
    data = TrialData(study.settings, participants, tables, study.source)
    scores = score_study(ANALYZER, data, participants[[]])
    actual, expected = (
        build_reliability_table(analyzer, scores, list(tables))
        for analyzer in (ANALYZER, replace(ANALYZER, split_columns={}))
    )
    assert {"trend_dependent", "switch_cost_dependent"} <= set(expected["score"])
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)
