from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm
from tempolearn.paradigms.context.stimuli import (
    find_object_images,
    find_practice_images,
    find_valid_object_images,
)
from tempolearn.stimuli import list_stimulus_files

OBJECT_NAMES = [f"toy{number}.png" for number in range(1, 12)]


@pytest.fixture
def directory(tmp_path):
    path = tmp_path / "mes stimuli é"
    path.mkdir()
    return path


def create_images(directory, *names):
    """Save a different grey under each name. The first in `directory` is black."""
    for name in names:
        grey = 12 * len(list(directory.iterdir()))
        Image.new("RGB", (8, 8), (grey, grey, grey)).save(directory / name)


def get_names(paths):
    return [path.name for path in paths]


def find_files(paradigm, directory=None, **options):
    stimuli = {"folder": directory.name if directory else ""}
    settings = get_paradigm(paradigm).settings_type(seed=1, stimuli=stimuli)
    return find_stimuli(settings, directory.parent if directory else Path(), **options)


def test_built_in_objects_cover_both_designs():
    objects = find_object_images(None, 11)
    assert get_names(objects) == [f"object-{number:02}.png" for number in range(1, 12)]
    assert find_object_images(None, 10) == objects[:10]
    with pytest.raises(UserError, match="needs 16 object images, and 15 are built in"):
        find_object_images(None, 16)


def test_stored_names_are_those_of_format_1():
    assert list(find_files("context")) == [
        *(f"object-{number}" for number in range(1, 12)),
        *(f"practice-{number}" for number in range(1, 5)),
    ]
    assert list(find_files("mole")) == [
        *(f"{prefix}-{game}" for prefix in ("scene", "target") for game in range(9)),
        "laugh",
    ]


def test_objects_are_in_natural_order_for_any_format(directory):
    create_images(directory, "toy10.JPG", "Toy2.tif", "toy1.webp", "toy3.Bmp", "toy11.png")
    for name in ("._toy1.png", ".DS_Store", "Thumbs.db", "notes.txt", "toy11.psd"):
        (directory / name).write_bytes(b"not an image")
    (directory / "old.png").mkdir()
    expected = ["toy1.webp", "Toy2.tif", "toy3.Bmp", "toy10.JPG"]
    assert get_names(find_valid_object_images(directory, 4)) == expected
    assert find_practice_images(directory) == find_practice_images(None)


def test_list_stimulus_files_rejects_a_single_suffix(directory):
    with pytest.raises(UserError, match="suffixes must be a list"):
        list_stimulus_files(directory, ".png")


def test_practice_images_are_not_objects(directory):
    create_images(directory, "z1.png", "z2.png", "Practice 1.png", "practice2.png", "practice3.png")
    with pytest.raises(UserError, match=r"Practice needs 4 .* has 3"):
        find_practice_images(directory)
    create_images(directory, "practice4.png")
    assert get_names(find_object_images(directory, 2)) == ["z1.png", "z2.png"]
    assert {path.parent for path in find_practice_images(directory)} == {directory}
    with pytest.raises(UserError, match=r"needs 3 .* has 2"):
        find_object_images(directory, 3)


@pytest.mark.parametrize(
    ("name", "create_file", "cause"),
    [
        ("b.png", lambda path: path.write_text("text", "utf-8"), r"b\.png cannot be read"),
        ("b.png", lambda path: Image.new("RGBA", (8, 8)).save(path), "fully transparent"),
        ("b.bmp", lambda path: Image.new("L", (8, 8)).save(path), "the same image"),
        ("b.gif", lambda path: Image.new("L", (8, 8)).save(path), r"b\.gif is in a format"),
    ],
)
def test_unusable_object_is_rejected_only_by_validation(directory, name, create_file, cause):
    create_images(directory, *OBJECT_NAMES)
    create_file(directory / name)
    with pytest.raises(UserError, match=cause):
        find_files("context", directory)
    with pytest.raises(UserError, match=cause):
        find_valid_object_images(directory, 11)
    expected = "toy1.png" if name == "b.gif" else name
    assert find_files("context", directory, validate=False)["object-1"] == directory / expected


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_missing_directory_names_the_setting(directory, paradigm):
    with pytest.raises(UserError, match=r"\[stimuli\] folder"):
        find_files(paradigm, directory / "typo")


def test_mole_files_are_replaced_by_stem(directory):
    built_in_files = find_files("mole")
    assert built_in_files["target-0"].name == "target-practice.png"
    create_images(directory, "Scene-3.PNG", "target-practice.jpeg")
    soundfile.write(directory / "laugh.flac", np.full(80, 0.5), 8000)
    assert find_files("mole", directory) == built_in_files | {
        "scene-3": directory / "Scene-3.PNG",
        "target-0": directory / "target-practice.jpeg",
        "laugh": directory / "laugh.flac",
    }


def test_games_may_share_a_scene_but_not_a_target(directory):
    for name in ("scene-1.png", "scene-2.png", "target-1.png"):
        Image.new("L", (8, 8)).save(directory / name)
    assert find_files("mole", directory)["scene-2"] == directory / "scene-2.png"
    Image.new("L", (8, 8)).save(directory / "target-2.png")
    with pytest.raises(UserError, match="the same image"):
        find_files("mole", directory)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["scene_1.png"], "replaces nothing"),
        (["target-9.png"], "replaces nothing"),
        (["laugh.png"], "replaces nothing"),
        (["scene-1.png", "scene-1.jpg"], "both replace scene-1"),
        ([], "has no image or sound"),
    ],
)
def test_misnamed_mole_file_is_rejected(directory, names, cause):
    create_images(directory, *names)
    with pytest.raises(UserError, match=cause):
        find_files("mole", directory)


@pytest.mark.parametrize("name", ["scene-2.jpg", "target-2.png", "laugh.wav"])
def test_corrupt_replacement_is_rejected_only_by_validation(directory, name):
    (directory / name).write_bytes(b"")
    with pytest.raises(UserError, match=f"{name} cannot be read"):
        find_files("mole", directory)
    create_images(directory, "overview.png")
    assert find_files("mole", directory, validate=False)[Path(name).stem] == directory / name
