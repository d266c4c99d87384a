"""The rules of the whack-a-mole design, checked independently of the audit."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tempolearn.design import default_settings, make_schedule
from tempolearn.design.schedule import AuditError
from tempolearn.paradigms.mole.design.audit import audit_schedule
from tempolearn.paradigms.mole.design.groups import get_rule_conditions
from tempolearn.paradigms.mole.design.rules import classify_congruence

PAPER = default_settings("mole", 0)
SEEDS, SLOTS = st.integers(0, 2**40), st.integers(1, 30_000)
SHAPE = "0..0..0..0..000..0..0..0..0"


@given(SEEDS, SLOTS)
@settings(max_examples=30)
def test_default_schedule_matches_published_design(seed, slot):
    schedule = make_schedule(PAPER.changed(seed=seed), slot)
    trials = pd.DataFrame(schedule.tables["game"])
    assert set(trials.groupby(["round", "game"]).size()) == {27}
    assert len(trials) == 8 * 8 * 27
    first_halves, transitions = {1: set(), 2: set()}, {1: set(), 2: set()}
    for _, game in trials.groupby("games_played"):
        holes = "".join(map(str, game.location))
        assert "".join("0" if hole == "0" else "." for hole in holes) == SHAPE
        pairs = holes.replace("0", " ").split()
        assert list(Counter(pairs[:4]).values()) == list(Counter(pairs[4:]).values()) == [2, 2]
        first_halves[game.high_rule.iloc[0]].add(frozenset("".join(pairs[:4])))
        transitions[game.low_rule.iloc[0]] |= set(pairs)
    (one,), (two,) = first_halves.values()
    assert (len(one), one | two) == (4, set("12345678"))
    assert (len(transitions[1]), len(transitions[1] | transitions[2])) == (4, 8)
    assert {pair[0] for pair in transitions[1]} == {pair[0] for pair in transitions[2]}

    probes = pd.DataFrame(schedule.tables["prediction"])
    assert list(probes.groupby("games_played").size()) == [1] * 56 + [3] * 8
    at_2 = probes[probes.trial == 2]
    assert ((at_2["round"] < 8).sum(), (at_2["round"] == 8).sum()) == (22, 8)
    assert set(at_2.game.value_counts()) == {3, 4}
    assert set(probes[probes.trial > 2].trial.value_counts()) == {3, 4}
    assert set(probes.groupby("round").position.nunique()) == {2}

    triads = pd.DataFrame(schedule.tables["similarity"])
    sizes = triads.trial_type.value_counts()
    assert set(sizes[["attention", "same_vs_both", "same_vs_low", "same_vs_high"]]) == {16}
    assert set(sizes[["high_vs_both", "low_vs_both", "low_vs_high"]]) == {32}
    assert set((triads.target == triads.left).groupby(triads.trial_type).mean()) == {0.5}
    rules = trials.groupby("game")[["high_rule", "low_rule"]].first()
    conflicting = triads[triads.trial_type == "low_vs_high"]
    assert list(rules.high_rule[conflicting.target]) == list(rules.high_rule[conflicting.reference])


@given(
    SEEDS,
    SLOTS,
    st.fixed_dictionaries(
        {
            "rounds": st.integers(1, 12),
            "games_per_round": st.integers(1, 8),
            "groups": st.sampled_from([16, 28]),
            "last_round_probes": st.integers(1, 6),
            "trial_2_share": st.floats(0, 1),
            "similarity_trials": st.integers(7, 160),
        }
    ),
)
@settings(max_examples=150)
def test_any_valid_design_satisfies_invariants(seed, slot, design):
    tables = make_schedule(PAPER.changed(seed=seed, design=design), slot).tables
    probes = pd.DataFrame(tables["prediction"]).merge(pd.DataFrame(tables["game"]))
    assert len(probes) == design["games_per_round"] * (
        design["rounds"] - 1 + design["last_round_probes"]
    )
    assert (probes.target == probes.location).all()
    assert not probes.duplicated(["games_played", "trial"]).any()


def test_96_slots_balance_games_and_wordings():
    schedules = [make_schedule(PAPER, slot) for slot in range(1, 97)]
    games = Counter(tuple(row.values()) for s in schedules for row in s.list_rows("games"))
    assert (len(games), set(games.values())) == (32, {24})
    assert Counter(s.factors["wording"] for s in schedules) == {1: 48, 2: 48}
    assert set(Counter(s.factors["condition"] for s in schedules).values()) == {3}


@pytest.mark.parametrize(("groups", "one_rule", "both"), [(16, {6, 8}, {2, 3}), (28, {12}, {4})])
def test_rule_sharing_is_balanced_across_groups(groups, one_rule, both):
    table = get_rule_conditions(groups)
    assert {tuple(np.bincount(game)) for game in table.T} == {(groups // 4,) * 4}
    for rule, expected in ((table // 2, one_rule), (table % 2, one_rule), (table, both)):
        assert {int(np.sum(a == b)) for a, b in combinations(rule.T, 2)} == expected


def test_congruence_matches_hand_calculation():
    pairs = {
        "set": np.array([1, 1, 2, 2] * 2),
        "first": np.array([1, 3, 5, 7] * 2),
        "second": np.array([2, 4, 6, 8, 4, 2, 8, 6]),
    }
    holes = np.arange(1, 9)
    assert "".join(word[0] for word in classify_congruence(pairs, 1, 5, holes)) == "oooocccc"
    assert "".join(word[0] for word in classify_congruence(pairs, 2, 4, holes)) == "noncnnnn"


@pytest.mark.parametrize(
    ("table", "column", "corrupt", "rule"),
    [
        ("game", "location", lambda v: np.roll(v, 1), "centre comes between"),
        ("games", "high_rule", lambda v: 3 - v, "which set comes first"),
        ("games", "low_rule", lambda v: 3 - v, "what follows"),
        ("game", "game", np.sort, "no game repeats"),
        ("prediction", "target", lambda v: np.roll(v, 1), "coming outer location"),
        ("similarity", "trial_type", lambda v: np.roll(v, 1), "labelled correctly"),
    ],
)
def test_audit_names_violated_rule(table, column, corrupt, rule):
    schedule = make_schedule(PAPER, 1)
    schedule.tables[table][column] = corrupt(schedule.tables[table][column])
    with pytest.raises(AuditError, match=rule):
        audit_schedule(schedule, PAPER)
