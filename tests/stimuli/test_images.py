import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from tempolearn.errors import UserError
from tempolearn.stimuli import load_image, load_scene
from tempolearn.stimuli.images import read_image

# How a camera stores an upright image, by the EXIF standard's definition of each orientation.
STORED_BY_ORIENTATION = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).T,
    8: lambda pixels: np.rot90(pixels, -1),
}
UPRIGHT = np.kron([[0, 50, 100], [150, 200, 250]], np.ones((16, 16))).astype(np.uint8)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def read_grey(path):
    return np.asarray(read_image(path))[..., 0].astype(int)


def create_exif(*entries):
    """Return EXIF data from (tag, type, count, four value bytes) entries, however malformed."""
    directory = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + directory + bytes(4)


def create_linear_grey_profile():
    """Return an ICC profile whose grey levels are proportional to luminance."""
    header = bytearray(SRGB_PROFILE[:128])
    header[:4], header[16:20] = struct.pack(">I", 156), b"GRAY"
    return bytes(header) + struct.pack(">I4sII", 1, b"kTRC", 144, 12) + b"curv" + bytes(8)


def test_load_image_fits_and_load_scene_crops(tmp_path):
    image = Image.new("RGB", (200, 100), "red")
    image.paste("blue", (40, 0, 160, 100))
    image.save(tmp_path / "wide.png")
    fitted = load_image(tmp_path / "wide.png", 400)
    assert (fitted.mode, fitted.size, fitted.getbbox()) == ("RGBA", (400, 400), (0, 100, 400, 300))
    assert load_scene(tmp_path / "wide.png", (50, 50)).getcolors() == [(2500, (0, 0, 255, 255))]


@pytest.mark.parametrize(
    ("mode", "value", "suffix"),
    [
        ("L", 51, "png"),
        ("LA", (51, 255), "png"),
        ("I;16", 51 * 257, "png"),
        ("I;16B", 51 * 257, "tif"),
        ("I", 51 * 257, "tif"),
        ("F", 0.2, "tif"),
        ("CMYK", (0, 0, 0, 204), "tif"),
        ("P", (51, 51, 51), "png"),
    ],
)
def test_grey_level_is_equal_in_every_mode(tmp_path, mode, value, suffix):
    Image.new(mode, (4, 4), value).save(tmp_path / f"grey.{suffix}")
    assert load_image(tmp_path / f"grey.{suffix}", 4).getpixel((1, 1)) == (51, 51, 51, 255)


def test_palette_transparency_is_preserved(tmp_path):
    image = Image.new("P", (8, 8), (0, 255, 0))
    image.putpixel((2, 3), (255, 0, 0))
    image.save(tmp_path / "palette.png", transparency=0)
    assert load_image(tmp_path / "palette.png", 8).getbbox() == (2, 3, 3, 4)


def test_huge_and_truncated_images_are_rejected(tmp_path):
    Image.new("1", (8001, 8000)).save(tmp_path / "huge.bmp")
    with pytest.raises(UserError, match="64 million pixels"):
        load_image(tmp_path / "huge.bmp", 8)
    truncated = tmp_path / "truncated.png"
    Image.effect_noise((64, 64), 50).save(truncated)
    truncated.write_bytes(truncated.read_bytes()[:900])
    with pytest.raises(UserError, match=r"truncated\.png cannot be read"):
        load_image(truncated, 8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", STORED_BY_ORIENTATION)
def test_exif_orientation_is_applied_once(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = Image.fromarray(STORED_BY_ORIENTATION[orientation](UPRIGHT)).convert("RGB")
    stored.save(tmp_path / f"photo.{suffix}", exif=exif.tobytes())
    assert np.abs(read_grey(tmp_path / f"photo.{suffix}") - UPRIGHT).mean() < 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "entry",
    [
        (ExifTags.Base.XResolution, 2, 3, b"72"),
        (ExifTags.Base.ResolutionUnit, 2, 3, b"in"),
        (ExifTags.Base.Software, 3, 1, b"\7"),
        (ExifTags.Base.WhitePoint, 5, 2, b"\xff\xff"),
        (ExifTags.IFD.GPSInfo, 4, 1, b"\xff\xff"),
    ],
    ids=["ascii-resolution", "ascii-unit", "numeric-text", "value-offset", "gps-offset"],
)
def test_malformed_exif_tag_does_not_affect_orientation(tmp_path, entry):
    exif = create_exif((ExifTags.Base.Orientation, 3, 1, b"\6"), entry)
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / "photo.jpg", exif=exif)
    assert np.abs(read_grey(tmp_path / "photo.jpg") - UPRIGHT).mean() < 3


@pytest.mark.parametrize("exif", [create_exif((274, 3, 1, b"\0")), b"Exif\0\0not a TIFF header"])
def test_invalid_orientation_leaves_image_unrotated(tmp_path, exif):
    Image.fromarray(UPRIGHT).save(tmp_path / "photo.jpg", exif=exif)
    assert np.abs(read_grey(tmp_path / "photo.jpg") - UPRIGHT).mean() < 3


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("P", "png"), ("RGB", "tif")])
def test_rgb_profile_is_converted_to_srgb(tmp_path, mode, suffix):
    swapped = SRGB_PROFILE.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ")
    image = Image.new(mode, (4, 4), (200, 90, 10, 77)[: 4 if mode == "RGBA" else 3])
    image.save(tmp_path / f"a.{suffix}", icc_profile=swapped.replace(b"temp", b"bXYZ"))
    expected = (10, 90, 200, 77 if mode == "RGBA" else 255)
    assert read_image(tmp_path / f"a.{suffix}").getpixel((0, 0)) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(("mode", "value"), [("L", 51), ("I;16", 51 * 257)])
def test_grey_profile_is_converted_to_srgb(tmp_path, mode, value):
    profile = create_linear_grey_profile()
    Image.new(mode, (4, 4), value).save(tmp_path / "a.png", icc_profile=profile)
    expected = 255 * (1.055 * 0.2 ** (1 / 2.4) - 0.055)
    assert read_grey(tmp_path / "a.png") == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    "profile",
    [SRGB_PROFILE, b"corrupt", create_linear_grey_profile()],
    ids=["srgb", "corrupt", "other-mode"],
)
def test_srgb_or_inapplicable_profile_changes_no_pixel(tmp_path, profile):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_image(tmp_path / "a.png"), pixels)


def test_16_bit_transparency_is_preserved(tmp_path):
    levels = UPRIGHT.astype(np.uint16) * 257
    Image.fromarray(levels).save(tmp_path / "a.png", transparency=50 * 257)
    assert np.array_equal(np.asarray(read_image(tmp_path / "a.png"))[..., 3] == 0, UPRIGHT == 50)


def test_16_bit_tiff_with_white_as_zero_is_inverted(tmp_path):
    path = tmp_path / "a.tif"
    Image.fromarray(UPRIGHT.astype(np.uint16) * 257).save(path)
    black_is_zero, white_is_zero = (struct.pack("<HHII", 262, 3, 1, value) for value in (1, 0))
    path.write_bytes(path.read_bytes().replace(black_is_zero, white_is_zero))
    assert np.array_equal(read_grey(path), 255 - UPRIGHT)


def test_float_overshoot_is_clipped(tmp_path):
    Image.fromarray(np.array([[-0.02, 0.2, 1.03]], np.float32)).save(tmp_path / "a.tif")
    assert read_grey(tmp_path / "a.tif").tolist() == [[0, 51, 255]]


@pytest.mark.parametrize("levels", [(0, np.nan), (0, np.inf), (-1, 1), (0, 4), (0, 4095)])
def test_ambiguous_float_range_is_rejected(tmp_path, levels):
    Image.fromarray(np.array([levels], np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(UserError, match=r"a\.tif .* white is undefined"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("image_format", ["PNG", "WEBP", "TIFF", "GIF"])
def test_several_frames_are_rejected(tmp_path, image_format):
    first, second = Image.fromarray(UPRIGHT), Image.fromarray(255 - UPRIGHT)
    first.save(tmp_path / "a.png", image_format, save_all=True, append_images=[second])
    with pytest.raises(UserError, match=r"a\.png has several frames"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize(("image_format", "size"), [("MPO", (48, 32)), ("TIFF", (6, 4))])
def test_appended_preview_is_ignored(tmp_path, image_format, size):
    preview = Image.new("L", size)
    Image.fromarray(UPRIGHT).save(
        tmp_path / "a", image_format, save_all=True, append_images=[preview]
    )
    assert np.abs(read_grey(tmp_path / "a") - UPRIGHT).mean() < 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tif"])
def test_corrupt_file_raises_only_user_error(tmp_path, suffix):
    path, rng = tmp_path / f"a.{suffix}", np.random.default_rng(0)
    exif = create_exif((ExifTags.Base.Orientation, 3, 1, b"\6"))
    Image.fromarray(rng.integers(0, 256, (24, 24, 3), np.uint8)).save(path, exif=exif)
    data = path.read_bytes()
    for length in (0, 10, len(data) // 2, len(data) * 9 // 10):
        path.write_bytes(data[:length])
        with pytest.raises(UserError, match=path.name):
            read_image(path)
    for _ in range(60):
        corrupt = bytearray(data)
        corrupt[rng.integers(200)] ^= int(rng.integers(1, 256))
        path.write_bytes(corrupt)
        try:
            assert read_image(path).mode == "RGBA"
            assert suffix != "png", "PNG has checksums"
        except UserError as error:
            assert path.name in str(error)
