"""Scores and small tests, against values worked out by hand."""

import pandas as pd

from tempolearn.paradigms.mole.analysis.scores import compute_sensitivity


def build_table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split()).assign(participant_id="sub-1")


def test_sensitivity_counts_answers_that_fit_neither_rule():
    probes = build_table(
        "trial position congruence spoiled",
        *[(3, 2, "congruent", 0)] * 2,
        (6, 2, "opposite", 0),
        (6, 2, "neither", 0),
        (6, 2, "opposite", 1),
        (2, 1, "opposite", 0),
        *[(5, 1, "congruent", 0)] * 3,
    )
    assert compute_sensitivity(probes).iloc[0].to_dict() == {
        "low": 0.25,
        "high": 0.5,
        "high_trial2": -1,
    }
