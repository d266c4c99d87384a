"""Scanner mode: runs, pulses, the button box, repeated runs, jitter and the export."""

import json

import numpy as np
import pandas as pd
import pytest
from data.bids_validator import list_validator_errors
from rig.desktop import WindowDriver
from rig.participants import MoleParticipant
from rig.scanner import ButtonBoxParticipant, Operator
from rig.triggers import TriggerScreen
from scipy.stats import gamma
from serial_reaction_time.scripted_participant import Participant as SerialParticipant

from tempolearn.data import Study, export_bids
from tempolearn.data.design_description import describe_design
from tempolearn.design import compute_efficiency, default_settings, make_schedule
from tempolearn.design.scanner_settings import ScannerSettings
from tempolearn.design.station import ScannerInputSettings, Station, load_station
from tempolearn.errors import UserError
from tempolearn.experiment import Page
from tempolearn.experiment.check.scanner_check import check_scanner
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.learners import compute_surprisal, create_stream, fit
from tempolearn.testing import (
    PressKey,
    SimulatedCrash,
    SimulatedScreen,
    find_drawables,
    get_scene_text,
)

INTERVAL_S, DUMMY_COUNT, VOLUME_COUNT = 1.5, 3, 45
SCANNER = {"repetition_time_s": INTERVAL_S, "dummy_volumes": DUMMY_COUNT, "rest_s": 2}
STATION = Station(
    scanner=ScannerInputSettings(pulse_key="t", buttons=tuple("bygr"), emulate_in_pilots=False)
)


def create_pilot(path, tasks=("learning",), **scanner):
    study = Study.create(
        path / "study",
        "context",
        seed=1,
        design={"blocks": 2},
        sessions=[{"tasks": list(tasks)}],
        scanner=SCANNER | scanner,
    )
    return Study.open(study, pilot=True)


def create_screen(participant=None, volume_count=VOLUME_COUNT, lost=(), **options):
    participant = participant or ButtonBoxParticipant("bygr")
    operator = Operator(participant, INTERVAL_S, volume_count, lost, key="t")
    operator.screen = SimulatedScreen(operator, **{"crash_at": 600} | options)
    return operator.screen


def compute_onset_errors(pilot):
    """Return each learning onset minus the sum of the planned intervals before it in its run."""
    trials = Study.open(pilot).table("learning")
    intervals = 1.2 + trials["fixation"]
    planned = 1 + intervals.groupby(trials["block"]).cumsum() - intervals
    return trials, (trials["scanner_onset"] - planned).abs()


def test_runs_are_timed_from_first_retained_pulse(tmp_path):
    pilot, screen = create_pilot(tmp_path), create_screen()
    verdict = screen.run(pilot, station=STATION)
    trials, errors = compute_onset_errors(pilot)
    assert verdict.usable and not verdict.warnings
    assert errors.max() < screen.period
    assert trials["correct"].eq(1).all() and not trials["spoiled"].any()
    assert trials["scanner_run"].tolist() == trials["block"].tolist()

    shown = [time for time, scene in screen.shown_scenes if len(scene) == 5]
    origins = np.add(screen.participant.first_pulse_times, DUMMY_COUNT * INTERVAL_S)
    expected = shown - origins[trials["block"] - 1]
    assert trials["scanner_onset"].to_numpy() == pytest.approx(expected, abs=1e-4)

    pulses = pd.read_csv(pilot.get_files("1").get_path("beh/task-learning_run-2_pulses.csv"))
    run = Study.open(pilot).record("1").scanner_runs[1]
    assert pulses["volume"].tolist() == list(range(1 - DUMMY_COUNT, int(run["duration"] / 1.5) + 2))
    assert pulses["onset"].to_numpy() == pytest.approx((pulses["volume"] - 1) * 1.5, abs=1e-4)
    assert Study.open(pilot).find_altered_files().empty


@pytest.mark.parametrize("lost_index", [1, DUMMY_COUNT, 10], ids=["dummy", "origin", "later"])
def test_missing_pulse_is_reported_and_moves_nothing(tmp_path, lost_index):
    pilot, screen = create_pilot(tmp_path), create_screen(lost=[lost_index])
    verdict = screen.run(pilot, station=STATION)
    volume = lost_index - DUMMY_COUNT + 1
    assert f"Scanner run 1 (learning) had no pulse for volume {volume}." in verdict.warnings
    trials, errors = compute_onset_errors(pilot)
    first_onset = next(time for time, scene in screen.shown_scenes if len(scene) == 5)
    origin = screen.participant.first_pulse_times[0] + DUMMY_COUNT * INTERVAL_S
    assert trials["scanner_onset"][0] == pytest.approx(first_onset - origin, abs=1e-4)
    assert errors.max() < screen.period


@pytest.mark.parametrize("fault", ["stalls", "focus_losses", "sound_losses", "clock_steps"])
def test_interruption_spoils_trials_without_slip(tmp_path, fault):
    pilot, screen = create_pilot(tmp_path), create_screen(**{fault: {20: 5}})
    verdict = screen.run(pilot, station=STATION)
    trials, errors = compute_onset_errors(pilot)
    assert "Interruptions" in str(verdict)
    assert 1 <= trials["spoiled"].sum() <= 6
    assert errors[trials["spoiled"] == 0].max() < screen.period


@pytest.mark.parametrize("delays_s", [[4.0], [0.5, 2.0, 3.5], [4.0, 5.0, 6.0, 7.0]])
def test_stray_early_or_irregular_pulses_start_no_run(tmp_path, delays_s):
    pilot, screen = create_pilot(tmp_path), SimulatedScreen(ButtonBoxParticipant(), crash_at=20)
    for delay_s in delays_s:
        screen.send(PressKey(delay_s, "t"), screen.time)
    with pytest.raises(SimulatedCrash):
        screen.run(pilot, station=STATION)
    texts = [get_scene_text(scene) for _, scene in screen.shown_scenes]
    assert any("Stop the scanner" in text for text in texts) == (len(delays_s) > 1)
    assert "Waiting for the scanner" in texts[-1]
    assert Study.open(pilot).record("1").scanner_runs == []


def test_aborted_run_is_repeated_whole_and_kept(tmp_path):
    pilot, screen = create_pilot(tmp_path), create_screen()
    for delay_s in (110, 110.1, 110.2):
        screen.send(PressKey(delay_s, "escape"), screen.time)
    with pytest.raises(UserError, match="repeats the aborted scanner run"):
        screen.run(pilot, station=STATION)
    with pytest.raises(SimulatedCrash):
        create_screen(crash_at=25).run(pilot, station=STATION, resume=True)
    with pilot.get_files("1").get_table_path(pilot.tables["learning"], 3).open("a") as file:
        file.write("12.3,1")
    assert create_screen().run(pilot, station=STATION, resume=True).usable

    trials, errors = compute_onset_errors(pilot := Study.open(pilot))
    assert [run["replaces"] for run in pilot.record("1").scanner_runs] == [None, None, 2, 3]
    assert trials["trial"].tolist() == list(range(1, 41))
    assert trials["scanner_run"].tolist() == [1] * 20 + [4] * 20
    assert errors.max() < screen.period and not trials["spoiled"].any()
    everything = pilot.table("learning", include_replaced_runs=True)
    assert everything.groupby("scanner_run")["trial"].min().tolist() == [1, 21, 21, 21]
    assert pilot.find_altered_files().empty


class HesitantParticipant(ButtonBoxParticipant):
    """Gives no second choice, and no rating after the third."""

    choice_count = 0

    def react(self, scene):
        text = get_scene_text(scene)
        self.choice_count += "Which object" in text
        skipped_text = {2: "Which object", 3: "How sure"}.get(self.choice_count)
        return [] if skipped_text and skipped_text in text else super().react(scene)


@pytest.fixture(scope="module")
def scanned_pilot(tmp_path_factory):
    study = Study.create(
        tmp_path_factory.mktemp("scanned") / "study", "context", seed=1, scanner=SCANNER
    )
    pilot = Study.open(study, pilot=True)
    screen = create_screen(HesitantParticipant("bygr"), volume_count=140, crash_at=2000)
    screen.run(pilot, station=STATION)
    return Study.open(pilot)


def test_test_trials_have_fixed_length_whatever_the_responses(scanned_pilot):
    afc = scanned_pilot.table("afc")
    assert afc["choice"].isna().tolist() == [False, True, False, False, False, False]
    assert afc["confidence"].isna().tolist() == [False, True, True, False, False, False]
    trial_s = 1 + 7 * (1.2 + 0.45 + 1) + 2 * 3 + 0.2
    assert afc["scanner_onset"].to_numpy() == pytest.approx(1 + trial_s * np.arange(6), abs=0.02)
    assert not afc["spoiled"].any()
    assert "scanner_run" not in scanned_pilot.table("practice")


def test_pulses_after_the_last_run_are_not_typed(scanned_pilot):
    assert scanned_pilot.table("awareness")["answer"].iloc[-1] == "=1+1"


def test_export_has_valid_run_relative_events_with_surprisal(scanned_pilot, tmp_path):
    with pytest.raises(UserError, match="has no readable fit"):
        export_bids(scanned_pilot, tmp_path / "bids", learner="bigram")
    result = fit(scanned_pilot, "bigram", population=[], simulations=0)
    export_bids(scanned_pilot, tmp_path / "bids", learner="bigram")
    assert list_validator_errors(tmp_path / "bids") == []

    paths = sorted((tmp_path / "bids/sub-1/func").glob("*learning*.tsv"))
    events = pd.concat([pd.read_csv(path, sep="\t") for path in paths], ignore_index=True)
    trials = scanned_pilot.table("learning")
    assert events["onset"].to_numpy() == pytest.approx(trials["scanner_onset"], abs=1e-4)
    assert events["trial_type"][1] == f"{trials['pair_type'][1]}_position_2"
    parameters = dict(result.tables["parameters"][["parameter", "estimate"]].to_numpy())
    stream = create_stream(trials["object"], block=trials["block"])
    expected = compute_surprisal("bigram", stream, parameters).ravel()
    assert np.corrcoef(events["learner_surprisal"], expected)[0, 1] > 0.99
    description = json.loads(paths[0].with_suffix(".json").read_bytes())["ScannerRun"]
    assert description["DesignEfficiency"].keys() == description["Contrasts"].keys()

    afc = pd.read_csv(tmp_path / "bids/sub-1/func/sub-1_task-afc_run-1_events.tsv", sep="\t")
    assert afc["trial_type"][1::2].eq("choice_onset").all()
    assert afc["onset"].diff()[1::2].to_numpy() == pytest.approx(7 * 2.65, abs=0.02)
    assert len(list((tmp_path / "bids/sourcedata").rglob("*_pulses.csv"))) == len(paths) + 1


class SlowMoleParticipant(MoleParticipant):
    """Answers neither the first probe nor the first similarity trial."""

    skipped_texts = ("Where next", "more like the top")

    def react(self, scene):
        text, actions = get_scene_text(scene), super().react(scene)
        is_choice = actions and not find_drawables(scene, Page)
        skipped = [each for each in self.skipped_texts if each in text and is_choice]
        self.skipped_texts = [each for each in self.skipped_texts if each not in skipped]
        return [] if skipped else actions


def test_pilot_of_mouse_paradigm_emulates_pulses_and_limits_choices(tmp_path):
    pilot = Study.open(Study.create(tmp_path / "study", "mole", seed=1, scanner=SCANNER), True)
    verdict = SimulatedScreen(SlowMoleParticipant(), crash_at=900).run(pilot)
    pilot = Study.open(pilot)
    assert verdict.complete and not verdict.warnings
    assert all(run["is_emulated"] for run in pilot.record("1").scanner_runs)
    for name in ("prediction", "similarity"):
        trials = pilot.table(name)
        assert trials["choice"].isna().tolist() == [True] + [False] * (len(trials) - 1)
        assert trials["scanner_run"].notna().all()
    export_bids(pilot, tmp_path / "bids")
    events = pd.read_csv(tmp_path / "bids/sub-1/func/sub-1_task-game_run-1_events.tsv", sep="\t")
    assert "prediction_position_1" in set(events["trial_type"])
    assert events["onset"].is_monotonic_increasing


def test_efficiency_matches_direct_convolution():
    rng, scanner = np.random.default_rng(0), ScannerSettings(repetition_time_s=2)
    onsets, types = rng.integers(20, 60, 40).cumsum() / 10, rng.choice(["a", "b"], 40)
    times = np.arange(0, np.ceil((onsets[-1] + 13) / 2) * 2, 0.01)
    hrf = gamma.pdf(times[:3200], 6) - gamma.pdf(times[:3200], 16) / 6
    is_on = (times[:, None] >= onsets - 0.005) & (times[:, None] < onsets + 0.995)
    regressors = [
        np.convolve(is_on[:, types == name].sum(axis=1), hrf / hrf.sum())[: len(times) : 200]
        for name in "ab"
    ]
    count = len(regressors[0])
    drifts = [np.cos(np.pi * k * (np.arange(count) + 0.5) / count) for k in range(count // 32 + 1)]
    design = np.column_stack([*regressors, *drifts])
    expected = 1 / (np.linalg.inv(design.T @ design)[:2, :2] * [[1, -1], [-1, 1]]).sum()
    contrasts = {"difference": {"a": 1, "b": -1}, "absent": {"c": 1}}
    actual = compute_efficiency(onsets, 1, types, contrasts, scanner)
    assert actual == {"difference": pytest.approx(expected, rel=0.01)}


def test_chosen_jitter_is_more_efficient_than_random_jitter():
    base = default_settings("context", 3).shorten_for_pilot()
    scanned, contrasts = base.changed(scanner=SCANNER), {"c": {"1": -1, "2": 1}}

    def score(settings, slot):
        trials = pd.DataFrame(make_schedule(settings, slot).tables["learning"]).query("block == 1")
        onsets = (1.2 + trials["fixation"]).cumsum().shift(fill_value=0)
        types = trials["position"].astype(str)
        return compute_efficiency(onsets, 1.2, types, contrasts, scanned.scanner)["c"]

    unoptimised = base.changed(timing={"jitter_ms": 2000})
    assert np.mean([score(scanned, k) / score(unoptimised, k) for k in range(1, 7)]) > 1.1
    assert any("Design efficiency" in sentence for sentence in describe_design(scanned))


@pytest.mark.parametrize(
    ("scanner", "message"),
    [
        ({"dummy_volumes": 4}, "no effect unless repetition_time_s"),
        ({"repetition_time_s": 1500}, "repetition_time_s"),
        (SCANNER | {"tasks": ["awareness"]}, "not a task with timed trials"),
    ],
)
def test_invalid_scanner_settings_are_rejected(tmp_path, scanner, message):
    with pytest.raises(UserError, match=message):
        Study.create(tmp_path / "study", "context", scanner=scanner)


def test_pulse_key_cannot_be_a_button(tmp_path):
    (tmp_path / "station.toml").write_text("[scanner]\nbuttons = [2, 3, 4, 5]", "utf-8")
    with pytest.raises(UserError, match="pulse_key and buttons must differ"):
        load_station(tmp_path / "station.toml")


@pytest.mark.parametrize(("keys", "detail"), [("btygrt", "All arrived"), ("yb", "'y' arrived")])
def test_check_asks_for_buttons_in_order(keys, detail):
    screen = SimulatedScreen(None)
    for delay_s, key in enumerate(keys, 1):
        screen.send(PressKey(delay_s, key), screen.time)
    assert detail in check_scanner(FrameLoop(screen, screen), STATION.scanner).detail


@pytest.mark.window
def test_real_window_starts_run_at_pulse_key(desktop, tmp_path):
    study = Study.create(
        tmp_path / "study",
        "context",
        design={"blocks": 1},
        timing={"stimulus_ms": 150, "fixation_ms": 100, "ready_ms": 300},
        sessions=[{"tasks": ["learning"]}],
        scanner={"repetition_time_s": 0.5, "jitter_ms": 100, "rest_s": 0},
    )
    desktop.write_station_file(
        "[screen]\nwindow_height = 270\n[scanner]\nemulate_in_pilots = false"
    )

    class Participant(ButtonBoxParticipant):
        def react(self, scene):
            if "Waiting for the scanner" in get_scene_text(scene):
                return [PressKey(2 + 0.5 * index, "5") for index in range(13)]
            return super().react(scene)

    arguments = ("run", study.path, "--pilot", "--windowed", "--participant", "1")
    WindowDriver(desktop, Participant(max_response_time_s=0.09), *arguments).finish()
    pilot = Study.open(study, pilot=True)
    trials, (run,) = pilot.table("learning"), pilot.record("1").scanner_runs
    intervals = 0.15 + trials["fixation"]
    errors = trials["scanner_onset"] - (0.3 + intervals.cumsum() - intervals)
    assert errors.abs().median() < 0.03
    assert run["pulses"]["count"] >= 12 and trials["response"].count() > 0


def test_plugin_has_runs_and_trigger_codes_without_code_for_them(tmp_path):
    class Participant(SerialParticipant):
        def react(self, scene):
            numbers = dict(zip("dfjk", "1234", strict=True))
            return [
                PressKey(action.delay_s, numbers[action.name])
                if getattr(action, "name", "") in numbers
                else action
                for action in super().react(scene)
            ]

    study = Study.create(tmp_path / "study", "serial_reaction_time", scanner=SCANNER)
    TriggerScreen(Participant(), crash_at=300).run(study, pilot=True)
    trials = (pilot := Study.open(study, pilot=True)).table("srt")
    assert trials["scanner_run"].tolist() == trials["block"].tolist()
    assert trials["correct"].eq(1).all() and not trials["spoiled"].any()
    codes = pilot.record("1").sittings[0]["trigger_codes"]
    assert trials["trigger_code"].tolist() == [codes[f"srt/{name}"] for name in trials["triplet"]]
    export_bids(pilot, tmp_path / "bids")
    events = pd.read_csv(tmp_path / "bids/sub-1/func/sub-1_task-srt_run-2_events.tsv", sep="\t")
    expected = trials.query("block == 2")[["triplet", "trial_type"]].to_numpy()
    assert (events[["trial_type", "scheduled_trial_type"]].to_numpy() == expected).all()
