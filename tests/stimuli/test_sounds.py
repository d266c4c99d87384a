import numpy as np
import pytest
import soundfile

from tempolearn.errors import UserError
from tempolearn.stimuli import read_sound

RATE = 22050
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, 2 * RATE)


def test_stereo_is_mixed_down(tmp_path):
    soundfile.write(tmp_path / "é.wav", np.tile([0.5, 0.25], (30, 1)), RATE)
    samples, rate = read_sound(tmp_path / "é.wav")
    assert (samples.dtype, rate, samples.tolist()) == (np.float32, RATE, [0.375] * 30)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(0), "silent"),
        (np.zeros(80), "silent"),
        (NOISE / 10_000, "silent"),
        (np.ones(11 * RATE), "11 s"),
        (np.append(NOISE, np.nan), "NaN"),
        (np.column_stack([NOISE, -0.95 * NOISE]), "opposite phase"),
    ],
)
def test_unplayable_sound_is_rejected(tmp_path, samples, cause):
    soundfile.write(tmp_path / "laugh.wav", samples, RATE, "FLOAT")
    with pytest.raises(UserError, match=rf"laugh\.wav .*{cause}"):
        read_sound(tmp_path / "laugh.wav")


def test_samples_over_full_scale_are_attenuated(tmp_path):
    soundfile.write(tmp_path / "laugh.wav", 32767 * NOISE, RATE, "FLOAT")
    samples, _ = read_sound(tmp_path / "laugh.wav")
    np.testing.assert_allclose(samples, NOISE / np.abs(NOISE).max(), atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_truncated_sound_is_rejected(tmp_path, suffix):
    path = tmp_path / f"laugh.{suffix}"
    soundfile.write(path, NOISE, RATE)
    assert len(read_sound(path)[0]) == len(NOISE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=f"{path.name} cannot be read"):
        read_sound(path)


def test_streamed_wav_without_length_is_read_completely(tmp_path):
    path = tmp_path / "laugh.wav"
    soundfile.write(path, NOISE, RATE)
    data = path.read_bytes()
    size_offset = data.index(b"data") + 4
    path.write_bytes(data[:size_offset] + b"\xff" * 4 + data[size_offset + 4 :])
    assert len(read_sound(path)[0]) == len(NOISE)
