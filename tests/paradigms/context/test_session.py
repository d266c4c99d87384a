"""The context tasks on a simulated screen, whose true onsets are known."""

import numpy as np
import pytest
from rig.participants import ContextParticipant, get_image_number

from tempolearn.data import Study
from tempolearn.design.station import ScreenSettings, Station
from tempolearn.experiment.drawables import BLACK, WHITE, Box
from tempolearn.experiment.frame_loop import PATCHES
from tempolearn.paradigms.context.tasks.displays import MarkedImage, ScrambledImage
from tempolearn.testing import PressKey, SimulatedScreen

SHORT_DESIGN = {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "practice_trials": 0}


def create_study(tmp_path, **design):
    return Study.create(tmp_path / "study", "context", 5, design=design)


def list_stream_scenes(screen):
    return [
        (time, scene)
        for time, scene in screen.shown_scenes
        if isinstance(scene[0].drawable, MarkedImage)
    ]


class KeyPressParticipant(ContextParticipant):
    """Presses the listed (delay, key) pairs on the first stream trials, and no key afterwards."""

    def __init__(self, *trials):
        super().__init__()
        self.trials = list(trials)

    def react(self, scene):
        if isinstance(scene[0].drawable, MarkedImage):
            presses = self.trials.pop(0) if self.trials else []
            return [PressKey(delay, key) for delay, key in presses]
        return super().react(scene)


@pytest.mark.parametrize("refresh_hz", [60, 59.94, 75, 144])
def test_onsets_do_not_drift_over_a_block(tmp_path, refresh_hz):
    study, screen = create_study(tmp_path), SimulatedScreen(ContextParticipant(), refresh_hz)
    screen.run(study, task="learning")
    trials = study.table("learning")
    true_onsets = np.array([time for time, _ in list_stream_scenes(screen)]).reshape(4, 400)
    errors = true_onsets - true_onsets[:, :1] - 1.65 * np.arange(400)
    assert np.ptp(errors, axis=1).max() <= 1 / refresh_hz + 1e-9
    assert np.allclose(trials.onset + 100, true_onsets.ravel(), atol=1e-5, rtol=0)
    assert trials.onset_error.abs().max() <= 0.5 / refresh_hz + 1e-5
    assert (trials.duration - 1.2).abs().max() <= 0.5 / refresh_hz + 1e-5
    assert trials.dropped_frames.sum() == 0


def test_stall_counts_dropped_frames_and_shortens_no_trial(tmp_path):
    study = create_study(tmp_path, **SHORT_DESIGN)
    SimulatedScreen(ContextParticipant(), stalls={5: 0.05, 10: 4}).run(study, task="learning")
    trials = study.table("learning")
    assert list(trials.dropped_frames[trials.dropped_frames > 0]) == [3, 240]
    assert np.diff(trials.onset).min() == pytest.approx(1.65, abs=1e-4)


def test_first_response_key_before_next_onset_counts(tmp_path):
    study = create_study(tmp_path, **SHORT_DESIGN)
    participant = KeyPressParticipant(
        [(0.4, "j"), (0.5, "f")], [(0.2, "k"), (1.6499, "f")], [(1.6501, "j")], []
    )
    verdict = SimulatedScreen(participant).run(study, task="learning")
    trials = study.table("learning").head(5)
    assert list(trials.response.fillna("-")) == ["plus", "x", "-", "plus", "-"]
    assert list(trials.response_time.dropna()) == pytest.approx([0.4, 1.6499, 0.0001], abs=1e-5)
    assert list(trials.correct.dropna()) == list((trials.response == trials.marker)[[0, 1, 3]])
    assert not verdict.usable


@pytest.mark.parametrize("slot", [1, 2, 3, 4])
def test_scenes_match_learning_table(tmp_path, slot):
    study = create_study(tmp_path, **SHORT_DESIGN, afc_trials=6)
    for number in range(1, slot + 1):
        screen = SimulatedScreen(ContextParticipant())
        station = Station(screen=ScreenSettings(photodiode=True))
        assert screen.run(study, str(number), station=station).usable
    factors = study.record(str(slot)).factors
    trials = study.table("learning", [str(slot)])
    positions = {"up": (0, 300), "down": (0, -300), "left": (-300, 0), "right": (300, 0)}
    for trial, (_, scene) in zip(trials.itertuples(), list_stream_scenes(screen), strict=True):
        marked, *position = scene[0]
        assert (get_image_number(marked.image), marked.marker) == (trial.object, trial.marker)
        assert tuple(position) == positions[trial.location]
        scrambles = {(x, y) for drawable, x, y in scene if isinstance(drawable, ScrambledImage)}
        assert scrambles == set(positions.values()) - {positions[trial.location]}
        borders = [
            drawable.outline
            for drawable, *_ in scene
            if isinstance(drawable, Box) and drawable.outline
        ]
        white = (trial.context == "A") == (factors["border_a"] == "white")
        assert borders == ([WHITE if white else BLACK] if slot % 2 == 0 else [])
        assert scene[-1].drawable == PATCHES[True]
    assert trials.correct.mean() == 1


@pytest.mark.parametrize(
    "choose",
    [
        lambda lead_in, left, right: left,
        lambda lead_in, left, right: right if right in lead_in else left,
        lambda lead_in, left, right: right if left in lead_in else left,
    ],
    ids=["always left", "just seen", "not just seen"],
)
def test_strategy_without_learning_scores_at_chance(tmp_path, choose):
    study = create_study(tmp_path)
    for participant_id in "123":
        SimulatedScreen(ContextParticipant(choose=choose)).run(study, participant_id, task="afc")
    assert set(study.table("afc").groupby(["participant_id", "trial_type"]).correct.mean()) == {0.5}


def test_ideal_participant_scores_perfectly(tmp_path):
    study = create_study(tmp_path)

    def choose(lead_in, left, right):
        pairs = study.schedule("1").list_rows("pairs")
        successor_maps = [
            {p["first"]: p["second"] for p in pairs if p["context"] == c} for c in "AB"
        ]
        return next(
            successors
            for successors in successor_maps
            if [successors[i] for i in lead_in[:6:2]] == lead_in[1::2]
        )[lead_in[6]]

    SimulatedScreen(ContextParticipant(choose=choose)).run(study, task="afc")
    trials = study.table("afc")
    assert list(trials.correct) == [1] * 54
    assert np.allclose(trials.choice_onset - trials.onset, 7 * 1.65)


def test_empty_answer_needs_enter_twice_and_na_stays_text(tmp_path):
    participant, study = ContextParticipant(), create_study(tmp_path)
    participant.answers = ["\rn/a\r", " \r\r"]
    SimulatedScreen(participant).run(study, task="awareness")
    table = study.table("awareness")
    assert list(table.answer.fillna("(none)")) == ["yes", "n/a", "(none)"]
    assert list(table.answered) == [1, 1, 0]
