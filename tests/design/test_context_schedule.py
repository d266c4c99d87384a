"""The rules of the context design, checked with pandas independently of the audit."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tempolearn.design import Schedule, default_settings, get_factors, make_schedule
from tempolearn.design.schedule import AuditError
from tempolearn.paradigms.context.design.audit import audit_schedule

PAPER = default_settings("context", 0)
SEEDS, SLOTS = st.integers(0, 2**40), st.integers(1, 30_000)


@st.composite
def draw_settings(draw):
    blocks, run = draw(st.integers(1, 5)), 5 * draw(st.integers(1, 12))
    design = {
        "blocks": blocks,
        "pairs_per_run": run,
        "pairs": 2 * blocks * run * draw(st.integers(1, 3)),
        "objects": draw(st.sampled_from([10, 11])),
        "locations": draw(st.sampled_from(["random", "fixed"])),
        "afc_trials": draw(st.sampled_from([6, 7, 20, 41, 54])),
    }
    return PAPER.changed(seed=draw(SEEDS), design=design)


def list_shown_pairs(schedule):
    trials = pd.DataFrame(schedule.tables["learning"])
    first = trials[trials.position == 1].reset_index(drop=True)
    return first.assign(second=trials.object[trials.position == 2].to_numpy())


@given(SEEDS, SLOTS)
@settings(max_examples=40)
def test_default_schedule_matches_published_design(seed, slot):
    schedule = make_schedule(PAPER.changed(seed=seed), slot)
    trials, pairs = pd.DataFrame(schedule.tables["learning"]), list_shown_pairs(schedule)
    assert "".join(pairs.context) == ("A" * 50 + "B" * 50) * 8
    assert list(trials.block) == [block for block in (1, 2, 3, 4) for _ in range(400)]
    assert (pairs.object.nunique(), pairs.second.nunique(), trials.object.nunique()) == (5, 6, 11)
    assert sorted(pairs.groupby(["object", "second"]).size()) == [80] * 8 + [160]
    assert set(pairs.groupby([pairs.index // 25, "object"]).size()) == {5}
    assert trials.marker.value_counts().to_dict() == {"x": 800, "plus": 800}
    assert set(trials.groupby("object").marker.nunique()) == {1}
    assert sorted(pairs.groupby("second").context.nunique()) == [1, 1, 2, 2, 2, 2]

    afc = pd.DataFrame(schedule.tables["afc"])
    assert afc.trial_type.value_counts().to_dict() == {
        "indirect": 32,
        "direct": 16,
        "independent": 6,
    }
    assert not set(afc.lure) & set(pairs.object)
    assert set(afc[afc.trial_type == "indirect"].groupby(["context", "cue"]).lure.nunique()) == {4}
    assert Counter(afc.target_side) == {"left": 27, "right": 27}
    swapped = pairs[pairs.pair_type == "dependent"].groupby("second").context.nunique() == 2
    assert set(afc.lure[afc.trial_type == "independent"]) == set(swapped.index[swapped])


@given(draw_settings(), SLOTS)
@settings(max_examples=150)
def test_any_valid_design_satisfies_invariants(study, slot):
    schedule = make_schedule(study, slot)
    pairs = list_shown_pairs(schedule)
    successors = {(p.context, p.object): p.second for p in pairs.itertuples()}
    assert len(pairs.drop_duplicates(["context", "object", "second"])) == len(successors) == 10
    assert not (pairs.object == pairs.object.shift()).any()
    assert set(pairs.groupby(["run", "object"]).size()) == {study.design.pairs_per_run // 5}
    for trial in schedule.list_rows("afc"):
        items = [*map(int, trial["lead_in"].split()), trial["cue"], trial["target"]]
        assert [successors[trial["context"], item] for item in items[::2]] == items[1::2]
        assert len({*items, trial["lure"]}) == 9
        other = successors["AB".replace(trial["context"], ""), trial["cue"]]
        assert (trial["trial_type"] == "direct") == (other == trial["lure"])


def test_ten_object_design_balances_repeated_lures():
    afc = pd.DataFrame(make_schedule(PAPER.changed(design={"objects": 10}), 1).tables["afc"])
    assert sorted(afc[afc.trial_type == "indirect"].lure.value_counts()) == [6, 6, 6, 6, 8]


def test_schedule_is_deterministic_and_round_trips():
    schedule = make_schedule(PAPER, 3)
    assert Schedule.from_json(schedule.to_json()).to_json() == make_schedule(PAPER, 3).to_json()
    for other in (make_schedule(PAPER, 10_003), make_schedule(PAPER.changed(seed=1), 3)):
        assert other.factors == schedule.factors
        assert other.list_rows("learning") != schedule.list_rows("learning")


@pytest.mark.parametrize("n", [2, 6, 20, 100])
def test_factors_are_balanced(n):
    factors = pd.DataFrame([get_factors(PAPER, slot) for slot in range(1, n + 1)])
    assert factors.condition.value_counts().to_dict() == {"signaled": n / 2, "unsignaled": n / 2}
    for _, group in factors.groupby("condition"):
        assert abs((group.x_side == "left").sum() - n / 4) <= 0.5
        assert abs((group.border_a == "white").sum() - n / 4) <= 0.5


def test_scrambles_are_independent_of_next_object():
    tables = [make_schedule(PAPER, slot).tables["learning"] for slot in range(1, 21)]
    matches = [t[f"scramble_{k}"][::2] == t["object"][1::2] for t in tables for k in (1, 2, 3)]
    assert np.mean(matches) == pytest.approx(1 / 10, abs=0.005)


@pytest.mark.parametrize(
    ("table", "column", "corrupt", "rule"),
    [
        ("learning", "object", lambda v: np.concatenate([v[:2], v[:2], v[4:]]), "twice in a row"),
        ("learning", "object", lambda v: np.roll(v, 200 + 100), "one of its context's"),
        ("learning", "context", lambda v: v[::-1], "A first"),
        ("learning", "marker", np.sort, "keeps its marker"),
        ("learning", "location", np.sort, "locations are random"),
        ("learning", "scramble_1", np.sort, "three other objects"),
        ("afc", "lead_in", lambda v: np.roll(v, 1), "neither option"),
        ("afc", "target_side", lambda v: np.full(len(v), "left"), "side is balanced"),
        ("afc", "trial_type", lambda v: np.roll(v, 1), "labelled correctly"),
    ],
)
def test_audit_names_violated_rule(table, column, corrupt, rule):
    schedule = make_schedule(PAPER, 1)
    schedule.tables[table][column] = corrupt(schedule.tables[table][column])
    with pytest.raises(AuditError, match=rule):
        audit_schedule(schedule, PAPER)
