"""The specification curve, on claims whose verdicts are planted."""

import numpy as np
import pandas as pd

from tempolearn.modeling.claims import NOT_REPRODUCED, REPRODUCED, Claim
from tempolearn.modeling.specifications import ClaimGroup, OpenChoice, build_specification_section
from tempolearn.paradigms.context.modeling.simulations import SCORES
from tempolearn.paradigms.context.modeling.specifications import weigh_types_equally
from tempolearn.paradigms.mole.modeling.specifications import choose_holes


def create_claim(name, holds):
    return Claim(name, "", "", verdict=REPRODUCED if holds else NOT_REPRODUCED)


def test_only_readings_that_hold_in_both_samples_are_confirmed():
    def check_size(sample, reading):
        return [create_claim("real", reading["size"] > 1), create_claim("always", True)]

    def check_colour(sample, reading):
        return [create_claim("chance", sample == "search" and reading["colour"] == "blue")]

    section = build_specification_section(
        {"size": OpenChoice("", (1, 2, 3)), "colour": OpenChoice("", ("red", "blue"))},
        [ClaimGroup(("size",), check_size), ClaimGroup(("colour",), check_colour)],
        "",
    )
    assert len(section.tables["specifications"]) == 6 * 2 * 3
    assert section.tables["specification_claims"].drop(columns="published").values.tolist() == [
        ["real", 4, 4, "no", "size = 2 or 3"],
        ["always", 6, 6, "confirmed", ""],
        ["chance", 3, 0, "no", ""],
    ]
    text = section.blocks[0].text
    assert "(`size` = 2, `colour` = blue) gives 3 of 3 claims there, and 2 in the fresh" in text
    assert "a *fit*, not a replication" in text


def test_equal_weights_average_direct_and_indirect_accuracy():
    scores = pd.Series(0.9, list(SCORES))
    scores[["direct_a", "direct_b"]] = 0.1, 0.5
    weighted = pd.Series(weigh_types_equally(scores.to_numpy()), list(SCORES))
    np.testing.assert_allclose(weighted[["context_a", "context_b", "dependent"]], [0.5, 0.7, 0.6])


def test_hole_choice_follows_reading():
    outputs = np.array([[[5, 1, 0], [0, 0, 3]]])
    choices = [
        choose_holes(outputs, {"averaging": averaging, "holes": holes}, False).tolist()
        for averaging in ("choices", "outputs")
        for holes in ("outer", "all")
    ]
    assert choices == [[[1, 2]], [[0, 2]], [[2]], [[0]]]
