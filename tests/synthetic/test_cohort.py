"""Cohorts, and the declaration of a simulator."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from tempolearn.data import Study
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.paradigm import BUILT_IN_PARADIGMS, get_paradigm
from tempolearn.synthetic import plan_cohort, simulate

SRT = get_paradigm("serial_reaction_time")


def register_variant(monkeypatch, name, **changes):
    monkeypatch.setitem(BUILT_IN_PARADIGMS, name, replace(SRT, name=name, **changes))


def build_unequal_schedule(settings, slot, factors):
    trials = SRT.build_schedule_tables(settings, slot, factors)["srt"]
    columns = {name: values[: slot + 1] for name, values in trials.items()}
    return {"srt": columns | {"schedule_only": np.zeros(slot + 1)}}


def test_participants_may_have_unequal_trial_counts(monkeypatch, tmp_path):
    register_variant(monkeypatch, "unequal", build_schedule_tables=build_unequal_schedule)
    study = Study.create(tmp_path / "plan", "unequal", 1)
    cohort = plan_cohort(study.settings, [1, 2])
    assert "schedule_only" not in cohort.tables["srt"]
    assert list(cohort.repeat_per_trial("srt", [7, 8])) == [7, 7, 8, 8, 8]
    assert list(cohort.compute_onsets("srt", [1, 2, 3, 4, 5], [0, 10])) == [0, 1, 10, 13, 17]
    assert list(simulate(study, 2, tmp_path / "cohort").table("srt")["trial"]) == [1, 2, 1, 2, 3]


def test_power_cohort_is_pickled_without_schedules_or_unused_tables():
    settings = default_settings("mole", 1)
    cohort = get_paradigm("mole").load_simulator().plan_power_cohort(settings, 4)
    expected = cohort.schedules[3].to_json()
    restored = pickle.loads(pickle.dumps(cohort))
    assert "schedules" not in vars(restored)
    assert set(restored.tables) == {"game", "prediction", "similarity"}
    assert restored.schedules[3].to_json() == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cohort: plan_cohort(cohort.settings, []), "one or more distinct"),
        (lambda cohort: plan_cohort(cohort.settings, [1, 1]), "one or more distinct"),
        (lambda cohort: cohort.repeat_per_trial("trials", [1, 2]), "one of .*srt"),
        (lambda cohort: cohort.repeat_per_trial("srt", [1]), "each of 2 participants"),
        (lambda cohort: cohort.compute_onsets("srt", [1]), "3,400 rows"),
        (lambda _: replace(SRT.load_simulator(), effects_type=dict), "subclass of Effects"),
        (lambda _: replace(SRT.load_simulator(), null_effects={"learning": 0}), "null_effects"),
        (lambda _: replace(SRT.load_simulator(), exclusion_effects=("x",)), "exclusion_effects"),
    ],
)
def test_invalid_argument_is_rejected(call, message):
    with pytest.raises(UserError, match=message):
        call(plan_cohort(default_settings(SRT.name, 1), [1, 2]))


def test_simulated_table_needs_participant_id(monkeypatch, tmp_path):
    def simulate_without_ids(cohort, effects, rng):
        return {"srt": cohort.tables["srt"].drop(columns="participant_id")}

    simulator = replace(SRT.load_simulator(), simulate_session=simulate_without_ids)
    register_variant(monkeypatch, "without_ids", simulator=simulator)
    with pytest.raises(UserError, match="srt table needs a participant_id column"):
        simulate(Study.create(tmp_path / "plan", "without_ids", 1), 2, tmp_path / "cohort")
