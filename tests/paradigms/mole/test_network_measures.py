"""The mole measures, on constructed states and responses with known results."""

import numpy as np
import pandas as pd

from tempolearn.design import default_settings, make_schedule
from tempolearn.paradigms.mole.analysis import scores
from tempolearn.paradigms.mole.design.rules import classify_congruence
from tempolearn.paradigms.mole.modeling import trajectories
from tempolearn.paradigms.mole.modeling.simulations import score_sensitivity


def test_network_sensitivity_matches_participant_scoring():
    tables = make_schedule(default_settings("mole", 11), 1).tables
    probes, pairs = tables["prediction"], tables["pairs"]
    assert score_sensitivity(pairs, probes, probes["target"][:, None]) == (1, 1)
    choices = np.random.default_rng(6).integers(1, 9, (80, 1))
    judged = classify_congruence(pairs, probes["position"], probes["target"], choices[:, 0])
    participant = scores.compute_sensitivity(
        pd.DataFrame(probes).assign(participant_id="x", congruence=judged)
    )
    np.testing.assert_allclose(
        score_sensitivity(pairs, probes, choices), participant[["low", "high"]].iloc[0]
    )


def test_rule_separations_match_rectangle_geometry():
    """The low rule is 4 apart and the high rule 3, so both are 5."""
    rules = make_schedule(default_settings("mole", 11), 6).tables["games"]
    corners = np.column_stack([4 * rules["low_rule"], 3 * rules["high_rule"]])
    distances = trajectories.compute_state_distances(np.repeat(corners[:, None], 3, axis=1), rules)
    low, high = trajectories.compute_rule_separations(distances)
    np.testing.assert_allclose([low, high], [[(4 + 5 - 3) / 2] * 2, [(3 + 5 - 4) / 2] * 2])
    points = trajectories.scale_to_plane(distances, seed=0)[::2, 0]
    np.testing.assert_allclose(np.linalg.norm(points - points[0], axis=1), [0, 4, 3, 5], atol=0.02)


def test_permuted_states_separate_only_matching_trials():
    rules = {"high_rule": np.repeat([1, 2], 4), "low_rule": np.tile([1, 1, 2, 2], 2)}
    states = np.where(rules["high_rule"][:, None] == 1, [0, 1], [1, 0])[:, :, None]
    separations = trajectories.compute_rule_separations(
        trajectories.compute_state_distances(states, rules)
    )
    np.testing.assert_allclose(separations, [[0, 0], [0, 1]])
