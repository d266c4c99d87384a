import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from tempolearn.errors import UserError
from tempolearn.paradigms.context.stimuli import find_object_images, find_practice_images
from tempolearn.stimuli import MARKER_CONTRAST, add_marker, load_image, scramble_phase

OBJECTS = find_object_images(None, 11)
GREY = Image.new("L", (8, 8), 128)
TO_LAB = ImageCms.buildTransform(
    ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), "RGB", "LAB"
)


def measure_lightness_step(image, marker, **options):
    """Return the marker's change in L* / 100 at each pixel, measured with LittleCMS."""
    before, after = (
        np.asarray(TO_LAB.apply(each.convert("RGB")).getchannel("L")) / 255
        for each in (image, add_marker(image, marker, **options))
    )
    return after - before


@pytest.mark.parametrize("size", [120, 233, 350, 700])
def test_both_markers_have_the_area_of_two_crossed_bars(size):
    grey = Image.new("RGB", (size, size), (150, 150, 150))
    x, plus = (-measure_lightness_step(grey, m, contrast=0.4).sum() / 0.4 for m in ("x", "plus"))
    assert x == pytest.approx(plus, rel=0.015)
    assert plus == pytest.approx((2 * 36 * 6 - 6 * 6) * (size / 350) ** 2, rel=0.025)


def test_plus_is_upright_and_x_is_diagonal():
    grey = Image.new("RGB", (350, 350), "grey")
    for marker, on, off in (("plus", (175, 187), (184, 184)), ("x", (184, 184), (175, 187))):
        step = measure_lightness_step(grey, marker)
        assert step[on] < -0.1
        assert step[off] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: add_marker(GREY, "+"), r"marker must be .*'x', 'plus'.*'\+'"),
        (lambda: add_marker(GREY, "x", 16), "contrast must be from 0 to 1; got 16"),
        (lambda: add_marker("1.png", "x"), "image must be Image"),
        (lambda: load_image(OBJECTS[0], 0), "size must .* got 0 by 0"),
        (lambda: load_image(OBJECTS[0], 10**6), "size must .* got 1000000"),
        (lambda: scramble_phase(GREY, 8, 1), "rng must be Generator"),
        (lambda: scramble_phase(GREY, 8, np.random.default_rng(0), 300), "background .* got 300"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


@pytest.mark.parametrize("colour", ["black", "navy", "red", "grey", "yellow", "white"])
def test_contrast_is_the_same_on_any_colour(colour):
    step = measure_lightness_step(Image.new("RGB", (350, 350), colour), "x")
    # LittleCMS adapts to a D50 white, which puts pure blue about 0.015 lower than sRGB's D65 does.
    assert abs(step[175, 175]) == pytest.approx(MARKER_CONTRAST, abs=0.015)


@pytest.mark.parametrize("path", OBJECTS, ids=lambda path: path.stem)
def test_built_in_objects_have_equal_central_markers(path):
    image = load_image(path, 350)
    for marker in ("x", "plus"):
        step = measure_lightness_step(image, marker)
        assert -step.sum() == pytest.approx(396 * MARKER_CONTRAST, rel=0.03)
        assert np.argwhere(step < -0.08).mean(axis=0) == pytest.approx([174.5, 174.5], abs=1)


@pytest.mark.parametrize(("backdrop", "suffix"), [((0, 0, 0, 0), "png"), ("white", "jpg")])
def test_marker_avoids_empty_centre_of_ring(tmp_path, backdrop, suffix):
    ring = Image.new("RGBA" if suffix == "png" else "RGB", (350, 310), backdrop)
    ImageDraw.Draw(ring).ellipse((25, 5, 325, 305), outline="teal", width=70)
    ring.save(tmp_path / f"ring.{suffix}")
    step = measure_lightness_step(load_image(tmp_path / f"ring.{suffix}", 350), "plus")
    radii = np.hypot(*(np.argwhere(step != 0) - 175).T)
    assert 80 <= radii.min() < radii.max() <= 150


def create_masking_image(kind):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:350, :350]
    pixels = np.full((350, 350, 4), 255, np.uint8)
    if kind == "wire":
        pixels[..., :3], pixels[..., 3] = 0, 255 * (abs(y - 175 - x // 30) < 2)
    elif kind == "translucent":
        pixels[..., 3] = 170
    elif kind == "gravel":
        pixels[..., :3] = rng.integers(0, 256, (70, 70, 3))[y // 5, x // 5]
    elif kind == "grid":
        pixels[..., :3] = np.where((x % 12 < 6) | (y % 12 < 6), 90, 170)[..., None]
    elif kind == "stripes":
        pixels[..., :3] = 255 * ((x + y) % 16 < 8)[..., None]
    elif kind == "shadow":
        pixels[..., :3] = np.clip(75 + 4.5 * (x - 175), 0, 255)[..., None]
        pixels[[0, -1], :, :3] = pixels[:, [0, -1], :3] = (0, 255, 0)
    return Image.fromarray(pixels)


def measure_lightness_on_grey(image):
    screen = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image).convert("RGB")
    return np.asarray(TO_LAB.apply(screen).getchannel("L")) / 255


@pytest.mark.parametrize("contrast", [0.08, MARKER_CONTRAST, 0.3])
@pytest.mark.parametrize("kind", ["gravel", "grid", "stripes", "shadow", "wire", "translucent"])
def test_marker_exceeds_five_times_local_texture(kind, contrast):
    image = create_masking_image(kind)
    x, plus = (measure_lightness_on_grey(add_marker(image, m, contrast)) for m in ("x", "plus"))
    differing = np.argwhere(x != plus)
    centre = (differing.min(axis=0) + differing.max(axis=0)) / 2
    assert np.ptp(differing, axis=0).max() < 40, "only the marker may tell x from +"

    row, column = np.mgrid[:350, :350] - centre[:, None, None]
    radius = np.hypot(row, column)
    plus_distance = np.minimum(abs(row), abs(column))
    x_distance = abs(abs(row) - abs(column)) / np.sqrt(2)
    # Each image shows the background under the other's arms.
    arms = (radius > 11) & (radius < 17) & (np.minimum(plus_distance, x_distance) < 2)
    octants = np.rint(np.arctan2(row, column) / (np.pi / 4)) % 8
    steps = [np.abs(x - plus)[arms & (octants == octant)].mean() for octant in range(8)]
    assert min(steps) > 0.75 * min(contrast, MARKER_CONTRAST)

    visible = (radius < 18.5) & ((plus_distance > 4) | (x_distance > 4))
    background = np.where(plus_distance > 4, plus, x)[visible]
    terms = [(row**i * column**j)[visible] for i in range(3) for j in range(3 - i)]
    residual_sum = np.linalg.lstsq(np.transpose(terms), background)[1][0]
    # The centre is hidden by both markers, so this RMS is from part of the disc.
    assert np.median(steps) / np.sqrt(residual_sum / visible.sum() + 1e-9) > 4.5


def test_texture_suppression_is_local_and_partial():
    image = create_masking_image("gravel")
    before, after = (np.asarray(each).astype(int) for each in (image, add_marker(image, "plus")))
    changed = np.argwhere((before != after).any(axis=-1))
    assert np.ptp(changed, axis=0).max() < 70
    row, column = changed.mean(axis=0).astype(int)
    quadrant = np.s_[row + 5 : row + 13, column + 5 : column + 13, 1]
    assert np.corrcoef(before[quadrant].ravel(), after[quadrant].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(("size", "contrast"), [(50, 0.16), (120, 0.04), (350, 0.16)])
def test_built_in_objects_change_only_under_marker(size, contrast):
    def count_changed_pixels(image, contrast):
        return (np.asarray(add_marker(image, "x", contrast)) != image).any(axis=-1).sum()

    marker_pixel_count = count_changed_pixels(Image.new("RGBA", (size, size), "silver"), 0.45)
    for path in OBJECTS + find_practice_images(None):
        assert count_changed_pixels(load_image(path, size), contrast) <= marker_pixel_count + 8


@pytest.mark.parametrize("size", [64, 75])
def test_scrambling_keeps_amplitudes_and_shifts_channels_equally(size):
    original = np.random.default_rng(0).integers(70, 170, (size, size, 3), dtype=np.uint8)
    disc = scramble_phase(Image.fromarray(original), size, np.random.default_rng(1))
    scrambled = np.asarray(disc)[..., :3]
    before, after = (np.fft.fft2(pixels, axes=(0, 1)) / size for pixels in (original, scrambled))
    assert np.abs(np.abs(after) - np.abs(before)).max() < 1.2  # rounding to 8 bits; typical is 25
    shift = np.exp(1j * np.angle(after / before))[(np.abs(before) > 15).all(axis=-1)]
    assert np.abs(shift - shift[:, :1]).max() < 0.1
    assert abs(shift.mean()) < 0.1


def test_scrambled_object_is_antialiased_disc_uncorrelated_with_source():
    image = load_image(OBJECTS[0], 300)
    composite = np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image))
    discs = [np.asarray(scramble_phase(image, 300, np.random.default_rng(s))) for s in range(12)]
    alpha = discs[0][..., 3]
    assert alpha.sum() / 255 == pytest.approx(np.pi * 150**2, rel=1e-3)
    assert ((alpha > 0) & (alpha < 255)).sum() > 600
    correlations = [
        np.corrcoef(disc[..., 1].ravel(), composite[..., 1].ravel())[0, 1] for disc in discs
    ]
    assert abs(np.mean(correlations)) < 0.25
    assert discs[0][..., :3].mean(axis=(0, 1)) == pytest.approx(
        composite.mean(axis=(0, 1))[:3], abs=3
    )
    assert np.array_equal(discs[0], scramble_phase(image, 300, np.random.default_rng(0)))
