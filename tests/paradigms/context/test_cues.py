"""Cues, jitter and overrides in sessions on a simulated screen."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from rig.participants import ContextParticipant

from tempolearn.data import Study
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.design import default_settings
from tempolearn.design.station import SoundSettings
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.sound import Loudspeaker
from tempolearn.experiment.drawables import BackgroundImage, Box, ImageFile
from tempolearn.paradigms.context.stimuli import ASSET_DIRECTORY
from tempolearn.paradigms.context.tasks.displays import FIXATION, MarkedImage
from tempolearn.synthetic import simulate
from tempolearn.testing import SimulatedScreen, find_drawables, get_scene_text

DESIGN = {
    "conditions": ["signaled"],
    "contexts": 3,
    "pairs": 24,
    "blocks": 2,
    "pairs_per_run": [3, 5],
    "afc_trials": 3,
    "practice_trials": 0,
}
FAST_TIMING = {"stimulus_ms": 200, "fixation_ms": 100, "ready_ms": 100}
COLOURS = ["red", "#00ff00", "blue"]


class ListeningScreen(SimulatedScreen):
    def play(self, path=None):
        vars(self).setdefault("tones", {})[self.time] = path.name


def read_cue(cue_type, screen, time, scene):
    if cue_type == "tone":
        return screen.tones[time]
    if cue_type == "background":
        return scene[0].drawable.path.name
    if cue_type == "border":
        (box,) = {box for box, *_ in find_drawables(scene, Box) if box.line == 40}
        return box.outline
    dots = [item.x for item in scene if item.drawable == FIXATION[0].drawable]
    return np.mean(dots or [x for _, x, _ in find_drawables(scene, ImageFile)])


@pytest.mark.parametrize(
    ("cue_type", "expected"),
    [
        ("border", {"#ff0000", "#00ff00", "#0000ff"}),
        ("background", {f"background-{number}.jpg" for number in (1, 2, 3)}),
        ("tone", {f"tone-{number}.wav" for number in (1, 2, 3)}),
        ("position", {-240, 0, 240}),
    ],
)
def test_shown_cue_matches_stored_context(tmp_path, cue_type, expected):
    cue = {"type": cue_type, "validity": 0.67, "border_colours": COLOURS, "border_width": 40}
    sessions = [{"tasks": ["learning", "afc"]}]
    study = Study.create(
        tmp_path / "s", "context", 5, design=DESIGN, timing=FAST_TIMING, cue=cue, sessions=sessions
    )
    screen = ListeningScreen(ContextParticipant(max_response_time_s=0.2))
    assert screen.run(study).usable
    learning, afc = study.table("learning"), study.table("afc")
    assert learning.run[learning.cued_context != learning.context].nunique() == 2
    stream = [each for each in screen.shown_scenes if find_drawables(each[1], MarkedImage)]
    choices = [each for each in screen.shown_scenes if "Which object" in get_scene_text(each[1])]
    shown = [read_cue(cue_type, screen, *each) for each in (*stream, *choices)]
    mapping = set(zip([*learning.cued_context, *afc.context], shown, strict=True))
    assert (len(mapping), set(shown)) == (3, expected)
    if cue_type == "background":
        block = [s for t, s in screen.shown_scenes if stream[0][0] <= t <= stream[23][0]]
        assert all(isinstance(scene[0].drawable, BackgroundImage) for scene in block)


def test_overridden_timing_and_jitter_are_run_resumed_and_not_spoiled(tmp_path):
    overrides = {
        "condition": "signaled",
        "design": {"lead_in_pairs": 2},
        "timing": {"stimulus_ms": 200, "jitter_ms": 900},
    }
    design = DESIGN | {"transition_probability": 0.75}
    study = Study.create(tmp_path / "s", "context", 5, design=design, overrides=[overrides])
    screen = SimulatedScreen(ContextParticipant(max_response_time_s=0.4))
    screen.run(study, task="learning")
    participant = ContextParticipant(max_response_time_s=0.4)
    assert SimulatedScreen(participant).run(study, resume=True).usable
    assert sorted(participant.bank) == list(range(1, 13))
    for each in (study, simulate(study, 1, tmp_path / "simulated")):
        learning, afc = each.table("learning"), each.table("afc")
        assert (learning.regular == 0).sum() == 6
        assert np.ptp(learning.fixation) > 0.8
        intervals = learning.groupby("block").onset.diff().shift(-1)
        assert (intervals - 0.2 - learning.fixation).abs().max() < 1 / 59
        assert (afc.choice_onset - afc.onset).tolist() == pytest.approx([5.5] * 3, abs=1 / 59)
        assert learning.spoiled.sum() == afc.spoiled.sum() == 0


def test_default_design_stores_no_optional_column(tmp_path):
    design = {"pairs": 10, "blocks": 1, "pairs_per_run": 5}
    study = Study.create(tmp_path / "s", "context", 5, design=design)
    SimulatedScreen(ContextParticipant()).run(study, task="learning")
    (path,) = study.path.rglob("*learning_events.csv")
    assert path.read_text(encoding="utf-8").splitlines()[0].endswith(",resumed,spoiled")


def test_own_backgrounds_are_not_objects(tmp_path):
    names = [f"object-{number:02}.png" for number in range(1, 12)]
    for name in (*names, "background-3.jpg", "background-4.jpg"):
        shutil.copy(ASSET_DIRECTORY / name, tmp_path)
    settings = default_settings("context", 0).changed(
        cue={"type": "background"}, stimuli={"folder": "."}
    )
    files = find_stimuli(settings, tmp_path, validate=False)
    assert (files["object-1"].name, files["background-1"].name) == (names[0], "background-3.jpg")
    with pytest.raises(UserError, match=r"needs 12 object images, but .* has 11"):
        find_stimuli(settings.changed(design={"contexts": 3}), tmp_path)


def test_design_beyond_the_built_in_objects_says_how_many_it_needs(tmp_path):
    design = {"contexts": 6, "specific_pairs": 2, "pairs_per_run": [20, 60]}
    with pytest.raises(UserError, match="needs 22 object images, and 15 are built in"):
        find_stimuli(default_settings("context", 0).changed(design=design), tmp_path)


def test_loudspeaker_plays_the_requested_tone(monkeypatch):
    stream = SimpleNamespace(samplerate=8000, latency=0.04, start=lambda: None)
    device = {"index": 0, "name": "output", "hostapi": 0}
    fake_module = SimpleNamespace(
        query_devices=lambda *_: device,
        query_hostapis=lambda index: {"name": "API"},
        OutputStream=lambda **options: vars(stream).update(options) or stream,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", fake_module)
    paths = [ASSET_DIRECTORY / f"tone-{number}.wav" for number in (1, 2)]
    speaker, buffer = Loudspeaker(paths[0], SoundSettings(), paths), np.zeros((8000, 1))
    for path, expected_hz in ((paths[1], 1048), (None, 440)):
        speaker.play(path)
        stream.callback(buffer, len(buffer))
        assert np.abs(np.fft.rfft(buffer[:, 0])).argmax() == pytest.approx(expected_hz, abs=1)
