import runpy
import wave
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from tempolearn.paradigms.context.stimuli import find_object_images, find_practice_images
from tempolearn.paradigms.mole.stimuli import ASSET_DIRECTORY
from tempolearn.stimuli import load_image, load_scene, read_sound

SOURCE_DIRECTORY = Path(__file__).parents[2] / "stimuli"
OBJECTS = find_object_images(None, 15) + find_practice_images(None)
SCENES, TARGETS = (sorted(ASSET_DIRECTORY.glob(f"{prefix}-*")) for prefix in ("scene", "target"))
LAUGH = ASSET_DIRECTORY / "laugh.wav"


def convert_to_lab(image):
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    converted = ImageCms.profileToProfile(image.convert("RGB"), *profiles, outputMode="LAB")
    return (np.stack(converted.split(), axis=-1) - [0, 128, 128]) * [100 / 255, 1, 1]


@pytest.fixture(scope="module")
def objects():
    images = [load_image(path, 128) for path in OBJECTS]
    return [(np.asarray(image)[..., 3] > 127, convert_to_lab(image)) for image in images]


def test_objects_are_equal_in_area_and_shaded(objects):
    for outline, colours in objects:
        assert outline.mean() == pytest.approx(0.34, abs=0.01)
        assert colours[outline][:, 0].std() > 5


def test_any_two_objects_differ_in_colour_and_in_outline(objects):
    for (a, a_colours), (b, b_colours) in combinations(objects, 2):
        assert np.linalg.norm(a_colours[a].mean(axis=0) - b_colours[b].mean(axis=0)) > 20
        assert (a & b).sum() / (a | b).sum() < 0.7


def test_no_object_or_target_is_cropped():
    for path in OBJECTS + TARGETS:
        with Image.open(path) as image:
            left, top, right, bottom = image.getbbox()
            assert min(left, top, image.width - right, image.height - bottom) > 0, path.name


def test_scenes_differ_even_as_thumbnails():
    thumbnails = [convert_to_lab(load_scene(path, (16, 9))) for path in SCENES]
    for a, b in combinations(thumbnails, 2):
        assert np.linalg.norm(a - b, axis=-1).mean() > 25


def test_laugh_is_five_voiced_bursts_of_falling_pitch():
    with wave.open(str(LAUGH)) as file:
        assert file.getparams()[:3] == (1, 2, 44100)
    samples, rate = read_sound(LAUGH)
    assert len(samples) < rate
    power = np.convolve(samples**2, np.hanning(2000), "same")
    bursts = np.flatnonzero(np.diff(power > 0.12 * power.max())).reshape(-1, 2)
    periods = []
    for start, end in bursts:
        vowel = samples[start:end]
        periods.append(100 + np.argmax([vowel[:-lag] @ vowel[lag:] for lag in range(100, 230)]))
    assert len(periods) == 5
    assert (np.diff(periods) > 0).all()


def test_sources_reproduce_the_packaged_files(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SOURCE_DIRECTORY)
    main = runpy.run_path(str(SOURCE_DIRECTORY / "render.py"))["main"]
    main(["object-11", "scene-7", "target", "laugh", "--out", str(tmp_path), "--scale", "0.25"])
    for packaged in (OBJECTS[10], SCENES[6], *TARGETS):
        rendered = tmp_path / packaged.parents[1].name / packaged.name
        a, b = (np.asarray(load_image(p, 32).convert("RGBa"), float) for p in (packaged, rendered))
        assert np.abs(a - b).mean() < 3, packaged.name
    rendered_laugh, _ = read_sound(tmp_path / "mole" / "laugh.wav")
    assert rendered_laugh == pytest.approx(read_sound(LAUGH)[0], abs=1e-4)
