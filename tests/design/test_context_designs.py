"""Every kind of context design, counted with pandas independently of the audit."""

import hashlib
import re
import tomllib
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tempolearn.data import Study, study_status
from tempolearn.design import AuditError, default_settings, make_schedule
from tempolearn.errors import UserError
from tempolearn.paradigms.context.design.audit import audit_schedule
from tempolearn.paradigms.context.design.summary import compute_blind_accuracy, is_paper_design

PAPER = default_settings("context", 0)
OPEN_DESIGN = PAPER.changed(
    design={"contexts": 3, "pairs_per_run": [20, 60], "transition_probability": 0.8},
    cue={"validity": 0.75},
    timing={"jitter_ms": 400},
)


@pytest.mark.parametrize(
    ("paradigm", "design", "expected"),
    [
        ("context", {}, "7614009e6eee6c66"),
        ("context", {"objects": 10}, "c7c86c48f8ee626b"),
        (
            "context",
            {"locations": "fixed", "afc_trials": 20, "pairs_per_run": 25},
            "7017d4c9d7f0fded",
        ),
        ("mole", {}, "3f2141a8c6c943b7"),
    ],
)
def test_schedules_match_release_0_1_0(paradigm, design, expected):
    digest = hashlib.sha256()
    for seed in (0, 7):
        study = default_settings(paradigm, seed).changed(design=design)
        for slot in (1, 2, 3, 8, 10_003):
            digest.update(make_schedule(study, slot).to_json().encode())
    assert digest.hexdigest()[:16] == expected


def list_suggestions(error):
    options = str(error).partition("The nearest possible values: ")[2].removesuffix(".")
    return [tomllib.loads(re.sub(r", (?=[a-z])", "\n", each)) for each in options.split("; or ")]


@st.composite
def draw_design(draw):
    shortest = draw(st.integers(2, 25))
    return {
        "contexts": draw(st.integers(2, 6)),
        "shared_pairs": draw(st.integers(0, 3)),
        "swapped_pairs": draw(st.integers(0, 5)),
        "specific_pairs": draw(st.integers(0, 3)),
        "blocks": draw(st.integers(1, 4)),
        "pairs": draw(st.integers(10, 400)),
        "pairs_per_run": [shortest, shortest + draw(st.sampled_from([0, 0, 1, 7, 30]))],
        "transition_probability": draw(st.sampled_from([1, 1, 0.85, 0.5])),
        "afc_trials": draw(st.integers(1, 130)),
        "lead_in": draw(st.sampled_from(["neither_option", "other_pairs"])),
        "lead_in_pairs": draw(st.integers(1, 4)),
        "locations": draw(st.sampled_from(["random"] * 5 + ["fixed"])),
    }


@given(
    draw_design(),
    st.sampled_from([1, 0.75, 0.5, 0]),
    st.sampled_from([0, 0, 333]),
    st.integers(1, 30_000),
)
@settings(max_examples=60)
def test_design_is_satisfied_or_refused_with_possible_values(design, validity, jitter_ms, slot):
    base = PAPER.changed(
        design={"conditions": ["signaled"]},
        cue={"validity": validity},
        timing={"jitter_ms": jitter_ms},
    )
    try:
        study = base.changed(design=design)
    except UserError as error:
        study, *_ = [base.changed(design=design | each) for each in list_suggestions(error)]
    schedule, design = make_schedule(study, slot), study.design
    trials = pd.DataFrame(schedule.tables["learning"])
    pairs = trials[1::2].assign(first=trials.object[::2].to_numpy())
    partners = pd.DataFrame(schedule.tables["pairs"]).pivot(
        index="first", columns="context", values="second"
    )
    assert list(partners) == list("ABCDEF"[: design.contexts])
    assert not partners.T.duplicated().any()
    is_shared = partners.nunique(axis=1) == 1
    is_specific = partners.isin(partners.stack().drop_duplicates(keep=False).tolist()).all(axis=1)
    assert (is_shared.sum(), is_specific.sum()) == (design.shared_pairs, design.specific_pairs)
    assert (~is_shared & ~is_specific).sum() == design.swapped_pairs

    runs = pairs.groupby((pairs.context != pairs.context.shift()).cumsum())
    assert runs.size().between(*design.run_length_range).all()
    assert (runs.block.nunique() == 1).all()
    assert np.ptp(runs.context.first().value_counts()) <= 1
    assert set(pairs.groupby("block").size()) == {design.pairs // design.blocks}
    assert (np.ptp(pd.crosstab(pairs.context, pairs["first"]).to_numpy(), axis=1) <= 1).all()
    assert not (pairs["first"] == pairs["first"].shift()).any()
    successors = partners.stack().to_dict()
    is_regular = [successors[p.first, p.context] == p.object for p in pairs.itertuples()]
    assert abs(sum(is_regular) - design.transition_probability * design.pairs) <= 0.5001
    assert list(pairs.get("regular", is_regular)) == is_regular
    if validity < 1:
        valid_count = (runs.cued_context.first() == runs.context.first()).sum()
        assert abs(valid_count - validity * runs.ngroups) <= 0.5
    if jitter_ms:
        assert trials.fixation.between(0.45, 0.783).all()
        assert trials.fixation.mean() == pytest.approx(0.45 + 0.333 / 2, abs=0.001)

    afc = schedule.list_rows("afc")
    assert len(afc) == design.afc_trials
    assert np.ptp([sum(t["target_side"] == side for t in afc) for side in ("left", "right")]) <= 1
    for trial in afc:
        items = list(map(int, trial["lead_in"].split()))
        assert len({*items, trial["cue"], trial["target"]}) == 2 * design.lead_in_pairs + 2
        assert design.lead_in == "other_pairs" or trial["lure"] not in items
        consistent = [c for c in partners if [successors[i, c] for i in items[::2]] == items[1::2]]
        assert trial["context"] in consistent
        assert {successors[trial["cue"], context] for context in consistent} == {trial["target"]}
        is_partner = trial["lure"] in [successors[trial["cue"], context] for context in partners]
        assert (trial["trial_type"] == "direct") == is_partner


@pytest.mark.parametrize("contexts", [3, 4, 5, 6])
@pytest.mark.parametrize("run_length", [50, [20, 60]])
def test_context_count_needs_no_other_change(contexts, run_length):
    study = PAPER.changed(design={"contexts": contexts, "pairs_per_run": run_length})
    trials = pd.DataFrame(make_schedule(study, 2).tables["learning"])
    assert trials.object.nunique() == 9 + contexts
    assert np.ptp(trials.context.value_counts()) <= (100 if run_length == 50 else 2)
    assert len(make_schedule(study.shorten_for_pilot(), 2).tables["afc"]["trial"]) == 3 * contexts


def test_run_lengths_cover_their_range():
    study = PAPER.changed(design={"pairs_per_run": [20, 60]})
    runs = [make_schedule(study, slot).tables["learning"]["run"] for slot in range(1, 31)]
    lengths = np.concatenate([np.bincount(run)[1:] // 2 for run in runs])
    assert set(lengths) == set(range(20, 61))
    assert np.histogram(lengths, 4)[0] / len(lengths) == pytest.approx([0.25] * 4, abs=0.07)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"objects": 10},
        {"transition_probability": 0.6, "pairs": 4000},
        {"contexts": 3, "pairs": 1200, "afc_trials": 81},
        {"contexts": 4, "afc_trials": 124},
        {"shared_pairs": 0, "swapped_pairs": 2, "specific_pairs": 3, "afc_trials": 80},
    ],
)
def test_blind_accuracy_matches_a_bigram_counter(design):
    study = PAPER.changed(design=design)
    schedule = make_schedule(study, 5)
    objects = schedule.tables["learning"]["object"].tolist()
    counts = Counter(pairwise(objects))
    scores = [
        (1 + np.sign(counts[t["cue"], t["target"]] - counts[t["cue"], t["lure"]])) / 2
        for t in schedule.list_rows("afc")
        if t["trial_type"] != "independent"
    ]
    assert compute_blind_accuracy(study.design) == pytest.approx(np.mean(scores))


def test_status_shows_session_length_and_blind_score(tmp_path):
    study = Study.create(tmp_path / "study", "context", 1)
    assert study_status(study).design == [
        "A session takes about 73 minutes.",
        "A learner blind to context would score 83.3% on dependent trials and 50.0% on "
        "direct-conflict trials.",
    ]


def test_overrides_apply_to_one_condition_and_survive_the_settings_file(tmp_path):
    overrides = [
        {"condition": "Long", "design": {"pairs": 1200, "contexts": 3}, "cue": {"type": "Tone"}},
        {"condition": "signaled", "cue": {"border_colours": ["red", "#0000FF"]}},
    ]
    design = {"conditions": ["long", "signaled", "unsignaled"]}
    Study.create(tmp_path / "study", "context", 1, design=design, overrides=overrides)
    study = Study.open(tmp_path / "study").settings
    assert study == PAPER.changed(seed=1, design=design, overrides=overrides)
    assert study.condition_names == ("unsignaled", "signaled", "long")
    assert [each.cue.type for each in study.list_conditions()] == ["none", "border", "tone"]
    assert [is_paper_design(study, name) for name in study.condition_names] == [True, False, False]
    for each, expected in ((study, [1600, 1600, 2400]), (study.shorten_for_pilot(), [80, 80, 120])):
        schedules = [make_schedule(each, slot) for slot in (1, 2, 3)]
        assert [len(schedule.tables["learning"]["trial"]) for schedule in schedules] == expected


@pytest.mark.parametrize("typed", ["20-60", "20, 60", [60, 20], ["20", 60.0]])
def test_run_length_range_is_read_as_typed(typed):
    assert PAPER.changed(design={"pairs_per_run": typed}).design.pairs_per_run == (20, 60)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"design": {"shared_pairs": 2}}, "values: pairs_per_run = 48, pairs = 768; or"),
        ({"design": {"pairs_per_run": [70, 80]}}, "values: pairs = 840; or pairs = 640."),
        ({"design": {"swapped_pairs": 1}}, "no other pair.*swapped_pairs = "),
        ({"design": {"lead_in_pairs": 4}}, 'lead_in_pairs = 3; or lead_in = "other_pairs"'),
        ({"design": {"pairs_per_run": [1, 2, 3]}}, "a range of two"),
        ({"design": {"contexts": 3, "objects": 11}}, "which need 12"),
        ({"design": {"conditions": ["unsignalled"]}}, "Did you mean 'unsignaled'"),
        ({"cue": {"border_width": 90}}, "Use 65 at most"),
        ({"cue": {"border_colours": ["red", "#f00"]}}, "2 different colours"),
        ({"cue": {"border_colours": ["red", "bleu"]}}, "'bleu' is not a colour"),
        ({"cue": {"type": "position", "position_offset": 300}}, "Use 245 at most"),
        ({"overrides": [{"condition": "salient"}]}, "not among the conditions"),
        ({"overrides": [{"condition": "signaled", "cue": {"typ": "tone"}}]}, "Did you mean 'type'"),
        (
            {"overrides": [{"condition": "signaled", "design": {"pairs": 900}}]},
            "condition 'signaled'.*pairs = 800; or pairs = 1200",
        ),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        PAPER.changed(**changes)


@pytest.mark.parametrize(
    ("table", "column", "corrupt", "rule"),
    [
        ("learning", "regular", np.ones_like, "labelled irregular"),
        ("learning", "cued_context", lambda v: np.full(len(v), "A"), "has its validity"),
        ("learning", "cued_context", lambda v: np.roll(v, 2), "one cue"),
        ("learning", "fixation", lambda v: v + 0.01, "within jitter_ms"),
        ("learning", "fixation", np.sort, "mean gap"),
        ("learning", "run", np.flip, "numbered in order"),
        ("cues", "cue", np.ones_like, "its own cue"),
        ("pairs", "second", lambda v: np.tile(v[:5], 3), "contexts all differ"),
        ("afc", "context", lambda v: np.full(len(v), "A"), "in every context"),
    ],
)
def test_audit_names_violated_rule_of_open_design(table, column, corrupt, rule):
    schedule = make_schedule(OPEN_DESIGN, 2)
    schedule.tables[table][column] = corrupt(schedule.tables[table][column])
    with pytest.raises(AuditError, match=rule):
        audit_schedule(schedule, OPEN_DESIGN)


def test_later_session_has_new_trials_on_the_same_pairs_and_locations():
    sessions = [{"tasks": ["learning", "afc"]}] * 2
    study = OPEN_DESIGN.changed(design={"locations": "fixed"}, sessions=sessions)
    first, second = (make_schedule(study, 2, session=number) for number in (1, 2))
    for name in ("pairs", "cues", "objects"):
        assert first.list_rows(name) == second.list_rows(name)
    for name in ("learning", "afc"):
        assert first.list_rows(name) != second.list_rows(name)
    trials = pd.concat([pd.DataFrame(each.tables["learning"]) for each in (first, second)])
    assert set(trials.groupby("object").location.nunique()) == {1}
