"""Stalls, clock steps, lost focus and lost sound in a running session, on a simulated screen."""

import random

import numpy as np
import pandas as pd
import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.design.station import ScreenSettings, Station
from tempolearn.errors import UserError
from tempolearn.experiment.devices import CloseEvent, Tracker
from tempolearn.paradigms.context.tasks.displays import MarkedImage
from tempolearn.paradigms.mole.analysis.scores import compute_similarity_accuracy
from tempolearn.testing import (
    PressKey,
    SendEvent,
    SimulatedCrash,
    SimulatedScreen,
    TypeText,
    get_scene_text,
)

DESIGNS = {
    "context": {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "afc_trials": 6},
    "mole": {"rounds": 1, "games_per_round": 1, "similarity_trials": 7},
}
PARTICIPANTS = {"context": ContextParticipant, "mole": MoleParticipant}
# By cause: the argument of SimulatedScreen, and the seconds that it injects.
DISTURBANCES = {
    "short_stall": ("stall", "stalls", 0.4),
    "suspension": ("stall", "stalls", 120),
    "forward_step": ("clock_step", "clock_steps", 60),
    "backward_step": ("clock_step", "clock_steps", -3600),
    "focus_loss": ("focus_lost", "focus_losses", 7),
}


def create_study(directory, paradigm="context"):
    return Study.create(directory / "study", paradigm, 5, design=DESIGNS[paradigm])


def run_task(directory, paradigm, task, **screen_options):
    study = create_study(directory, paradigm)
    screen = SimulatedScreen(PARTICIPANTS[paradigm](), **screen_options)
    screen.run(study, task=task)
    return study, screen


def read_raw_table(study, name):
    """Bypass the reader, which derives further flags from the timing."""
    return pd.read_csv(study.get_files("1").get_table_path(study.tables[name]))


def get_spoiled_indices(study, name):
    return list(np.flatnonzero(read_raw_table(study, name).spoiled))


def get_interruptions(study):
    return study.record("1").sittings[-1].get("interruptions", [])


@pytest.fixture(scope="module")
def get_baseline(tmp_path_factory):
    """Return a function that gives the study of an undisturbed run of a task."""
    studies = {}

    def get_study(paradigm, task):
        if (paradigm, task) not in studies:
            study, _ = run_task(tmp_path_factory.mktemp("baseline"), paradigm, task)
            assert (get_spoiled_indices(study, task), get_interruptions(study)) == ([], [])
            studies[paradigm, task] = study
        return studies[paradigm, task]

    return get_study


@pytest.mark.parametrize("disturbance", DISTURBANCES)
@pytest.mark.parametrize(
    ("paradigm", "task", "index", "delay_s", "expected"),
    [
        ("context", "practice", 2, 0.1, [2]),
        ("context", "learning", 4, 0.1, [4, 5]),
        ("context", "learning", 5, 0.1, [5]),
        ("context", "afc", 2, 3, [2]),
        ("mole", "practice", 2, 0.05, [2]),
        ("mole", "game", 1, 0.05, [1, 2]),
        ("mole", "similarity", 2, 0.03, [2]),
    ],
)
def test_disturbance_spoils_its_trial_and_the_cued_trial_only(
    tmp_path, get_baseline, disturbance, paradigm, task, index, delay_s, expected
):
    cause, option, duration_s = DISTURBANCES[disturbance]
    baseline = read_raw_table(get_baseline(paradigm, task), task)
    start = baseline.onset[index] + delay_s
    study, _ = run_task(tmp_path, paradigm, task, **{option: {start: duration_s}})

    trials = read_raw_table(study, task)
    assert get_spoiled_indices(study, task) == expected
    assert list(np.flatnonzero(study.table(task).spoiled)) == expected
    assert list(trials.trial) == list(baseline.trial)
    assert (trials.onset.diff()[1:] > 0).all()
    assert trials.response_time[trials.spoiled == 0].between(0.09, 0.91).all()
    (interruption,) = get_interruptions(study)
    assert interruption == {
        "cause": cause,
        "task": task,
        "trial": index + 1,
        "onset": pytest.approx(start, abs=0.04),
        "duration": pytest.approx(duration_s, abs=0.04),
        "detail": "",
    }
    assert f"interruption: {cause}" in study.get_files("1").log.read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(8))
def test_unspoiled_trials_have_true_times_under_random_disturbances(tmp_path, seed):
    class OnsetTracker(Tracker):
        def mark(self, event, time):
            if event == "onset":
                delays.append(screen.now() - time)

    rng, options, delays = random.Random(seed), {}, []
    for _, option, duration_s in rng.choices(list(DISTURBANCES.values()), k=5):
        options.setdefault(option, {})[rng.uniform(1, 60)] = duration_s / rng.uniform(1, 1.5)
    study, participant = create_study(tmp_path), ContextParticipant()
    screen = SimulatedScreen(participant, tracker=OnsetTracker(), **options)
    screen.run(study, task="learning")

    trials = read_raw_table(study, "learning")
    valid = trials[trials.spoiled == 0]
    assert 24 <= len(valid) < len(trials) == 40
    shown = {
        round(time - 100, 4): screen.shown_scenes[index + 1][0] - time
        for index, (time, scene) in enumerate(screen.shown_scenes)
        if scene and isinstance(scene[0].drawable, MarkedImage)
    }
    press_times = np.array([event.time - 100 for event in screen.sent_events])
    for trial in valid.itertuples():
        assert shown[round(trial.onset, 4)] == pytest.approx(1.2, abs=0.01)
        assert np.abs(press_times - trial.onset - trial.response_time).min() < 1e-4
        assert trial.correct == 1
        assert abs(delays[trial.Index]) < 0.02


def test_long_stall_shows_get_ready_and_keeps_the_pace(tmp_path):
    study, screen = run_task(tmp_path, "context", "learning", stalls={9: 120})
    assert sum("Get ready" in get_scene_text(scene) for _, scene in screen.shown_scenes) == 1
    intervals = np.sort(np.diff(study.table("learning").onset[:20]))
    assert list(intervals[:-1]) == pytest.approx([1.65] * 18, abs=0.001)
    assert intervals[-1] == pytest.approx(1.65 + 120 + 2, abs=0.05)


def test_disturbance_on_a_page_spoils_no_trial(tmp_path):
    class SlowReader(ContextParticipant):
        def react(self, scene):
            actions = super().react(scene)
            return [PressKey(30, "space")] if "main part" in get_scene_text(scene) else actions

    study = create_study(tmp_path)
    screen = SimulatedScreen(SlowReader(), stalls={2: 5}, focus_losses={10: 3})
    verdict = screen.run(study, task="learning")
    assert "the computer stalled (1), another window became active (1)" in str(verdict)
    assert get_spoiled_indices(study, "learning") == []
    assert [entry["cause"] for entry in get_interruptions(study)] == ["stall", "focus_lost"]


def test_loading_and_calibration_are_not_stalls(tmp_path):
    class SlowTracker(Tracker):
        def calibrate(self):
            screen.time += 90

        check_drift = stop_recording = calibrate

    def load_slowly(arts):
        screen.time += 3 * any(isinstance(art, MarkedImage) for art in arts)

    study, screen = (
        create_study(tmp_path),
        SimulatedScreen(ContextParticipant(), tracker=SlowTracker()),
    )
    screen.prepare = load_slowly
    screen.run(study, task="learning")
    assert (get_spoiled_indices(study, "learning"), get_interruptions(study)) == ([], [])


def test_disturbed_cue_spoils_its_probe(tmp_path, get_baseline):
    probe = get_baseline("mole", "game").table("prediction").iloc[1]
    study, _ = run_task(tmp_path, "mole", "game", focus_losses={probe.onset - 0.7: 3})
    assert get_spoiled_indices(study, "prediction") == [1]


def test_disturbed_choice_is_left_out_of_the_score(tmp_path, get_baseline):
    baseline = get_baseline("mole", "similarity").table("similarity")
    trial = baseline.iloc[2]
    study, _ = run_task(tmp_path, "mole", "similarity", stalls={trial.onset + 0.03: 120})
    expected = compute_similarity_accuracy(baseline).assign(**{trial.trial_type: np.nan})
    assert compute_similarity_accuracy(baseline).notna().all(axis=None)
    pd.testing.assert_frame_equal(compute_similarity_accuracy(study.table("similarity")), expected)


def test_focus_loss_in_a_typed_answer_flags_it_and_keeps_the_text(tmp_path):
    participant, study = ContextParticipant(), create_study(tmp_path)
    participant.answers = ["before ", "none\r"]
    screen = SimulatedScreen(participant, focus_losses={3: 5})
    screen.send(TypeText(104, "elsewhere\r"))
    screen.send(TypeText(109, "after\r"))
    screen.run(study, task="awareness")
    answers = study.table("awareness")
    assert list(answers.answer) == ["yes", "before after", "none"]
    assert list(answers.spoiled) == [0, 1, 0]


def test_sound_loss_pauses_the_game_until_the_speaker_reconnects(tmp_path, get_baseline):
    start = get_baseline("mole", "game").table("game").onset[3] + 0.1
    study, screen = run_task(tmp_path, "mole", "game", sound_losses={start: 30})
    shown = [
        get_scene_text(scene)
        for time, scene in screen.shown_scenes
        if start <= time - 100 < start + 30
    ]
    assert len(shown) == 1
    assert "The sound has stopped working" in shown[0]
    (interruption,) = get_interruptions(study)
    assert (interruption["cause"], interruption["detail"]) == (
        "sound_lost",
        "the sound device stopped",
    )
    assert 30 <= interruption["duration"] <= 31.1
    assert get_spoiled_indices(study, "game") == [3]
    assert (study.table("game").hit.sum(), screen.sound_onsets) == (27, [])


def test_sound_loss_does_not_pause_a_silent_task(tmp_path):
    study, _ = run_task(tmp_path, "mole", "similarity", sound_losses={1: 1e6})
    assert (len(study.table("similarity")), get_interruptions(study)) == (7, [])


def test_session_paused_for_sound_can_be_stopped_and_resumed(tmp_path):
    study = create_study(tmp_path, "mole")
    screen = SimulatedScreen(MoleParticipant(), sound_losses={8: 1e6})
    for time in (120, 120.1, 120.2):
        screen.send(PressKey(time, "escape"))
    with pytest.raises(UserError, match="--resume"):
        screen.run(study)
    assert get_interruptions(study)[0]["duration"] == pytest.approx(12.2, abs=0.05)
    assert SimulatedScreen(MoleParticipant()).run(study, resume=True).usable


def test_resume_appends_under_a_header_without_spoiled_and_keeps_the_flag(tmp_path):
    study = create_study(tmp_path)
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(ContextParticipant(), crash_at=30).run(study, task="afc")
    path = study.get_files("1").get_table_path(study.tables["afc"])
    # Release 0.1.0 wrote the same columns, without the last one.
    lines = path.read_bytes().splitlines()
    assert lines[0].endswith(b",spoiled")
    path.write_bytes(original := b"".join(line.rpartition(b",")[0] + b"\n" for line in lines))

    SimulatedScreen(ContextParticipant(), focus_losses={20: 2}).run(study, task="afc", resume=True)
    assert path.read_bytes().startswith(original)
    assert {line.count(b",") for line in path.read_bytes().splitlines()} == {
        lines[0].count(b",") - 1
    }
    assert list(path.parent.iterdir()) == [path]
    assert list(study.table("afc").spoiled) == [0, 0, 0, 1, 0, 0]


def test_window_stays_open_until_the_assistant_acts(tmp_path):
    study, screen = (
        create_study(tmp_path),
        SimulatedScreen(ContextParticipant(), assistant_delay_s=300),
    )
    for time, key in enumerate(["space", "return", "escape", "f", "f", "f", "escape"]):
        screen.send(PressKey(120 + time, key))
    screen.send(SendEvent(390, CloseEvent(0)))
    screen.run(study, task="awareness")
    assert screen.time > 400
    assert not any("usable" in get_scene_text(scene) for _, scene in screen.shown_scenes)


def test_error_waits_for_the_assistant_behind_a_neutral_page(tmp_path):
    class FailingTracker(Tracker):
        def check_drift(self):
            raise UserError("a message for the assistant")

    screen = SimulatedScreen(ContextParticipant(), tracker=FailingTracker(), assistant_delay_s=60)
    with pytest.raises(UserError, match="a message for the assistant"):
        screen.run(create_study(tmp_path), task="learning")
    onset, scene = screen.shown_scenes[-1]
    assert "Please call the experimenter" in get_scene_text(scene)
    assert screen.time - onset > 60


def test_unattended_run_on_a_virtual_display_ends_by_itself(tmp_path):
    screen = SimulatedScreen(ContextParticipant(), assistant_delay_s=300)
    screen.run(
        create_study(tmp_path),
        task="awareness",
        station=Station(screen=ScreenSettings(virtual=True)),
    )
    assert screen.time < 120
