"""`read_recording` on ASC text written here, and on the EDFs that eyelinkio installs."""

import gzip
from importlib.resources import files

import eyelinkio
import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from tempolearn.errors import UserError
from tempolearn.gaze import asc, read_recording, reading

# A monocular remote block with a blink, and after a gap a binocular block at another rate.
TEXT = """\
** CONVERTED FROM x.edf
MSG\t900 !CAL Cal coeff:(X=a+bx)
   3581.3  266.18  318.63 -0.62405  12.298
START\t1000 \tLEFT\tSAMPLES\tEVENTS
PUPIL\tDIAMETER
SAMPLES\tGAZE\tLEFT\tHTARGET\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2
1000\t  138.7\t  -45.7\t  278.0\t... \t 5069.0\t 3637.0\t  577.5 .............
MSG\t1001 -14 Größe über
SBLINK L 1002
1002\t   .\t   .\t    0.0\t... \t 5229.0\t 3659.0\t  575.0 .............
EBLINK L 1002\t1002\t2
1004\t  139.0\t  146.0\t  280.0\t...
ESACC L  1000\t1004\t6\t  138.7\t  -45.7\t   .\t   .\t   1.02\t     73
END\t1005 \tSAMPLES\tEVENTS\tRES\t  36.39\t  36.07
START\t61000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
SAMPLES\tGAZE\tLEFT\tRIGHT\tHTARGET\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
61000\t  504.5\t  367.1\t  922.0\t  508.0\t  399.5\t  913.0\t.....
61001\t   .\t   .\t    0.0\t   58.9\t  636.2\t  128.0\t.C...
EFIX R   61000\t61001\t2\t  503.3\t  370.6\t    937
END\t61002 \tSAMPLES\tEVENTS\tRES\t  35.19\t  35.15
"""
SAMPLES = [
    (1.0, 138.7, -45.7, 278),
    (1.002, nan, nan, nan),
    (1.004, 139, 146, 280),
    (61.0, 504.5, 367.1, 922),
    (61.0, 508, 399.5, 913),
    (61.001, nan, nan, nan),
    (61.001, 58.9, 636.2, 128),
]
EDF_DIRECTORY = files("eyelinkio") / "tests" / "data"


@pytest.fixture
def read_bytes(tmp_path):
    def read_content(content, name="recording.asc"):
        (tmp_path / name).write_bytes(content)
        return read_recording(tmp_path / name)

    return read_content


def get_numbers(recording):
    return recording.samples[["time", "x", "y", "pupil"]].to_numpy()


def test_asc_keeps_tracker_time_gaps_and_each_eye(read_bytes):
    recording = read_bytes(TEXT.encode())
    assert list(recording.samples) == ["time", "eye", "x", "y", "pupil"]
    assert_array_equal(get_numbers(recording), SAMPLES)
    assert list(recording.samples["eye"]) == [*["left"] * 4, "right", "left", "right"]
    blocks = [(b.rate_hz, b.pupil_measure, b.pixels_per_degree) for b in recording.blocks]
    assert blocks == [(500, "diameter", 36.39), (1000, "area", 35.19)]
    assert not (recording.is_truncated or recording.is_simulated or recording.skipped_line_count)


def test_asc_events_and_message_delays(read_bytes):
    recording = read_bytes(TEXT.encode())
    events = recording.events.set_index("type")
    assert events[["eye", "start", "end"]].to_numpy().tolist() == [
        ["left", 1.0, 1.004],
        ["left", 1.002, 1.002],
        ["right", 61.0, 61.001],
    ]
    assert_array_equal(list(events.loc["saccade", "start_x":]), [138.7, -45.7, nan, nan, 1.02, 73])
    assert list(events.loc["fixation", "x":"pupil"]) == [503.3, 370.6, 937]
    assert list(recording.messages.iloc[1]) == [1.001, "-14 Größe über", 1.015, "Größe über"]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\t", " ").encode("cp1252"),
        TEXT.replace("138.7", "138,7").replace("   .\t", "NaN\t").encode(),
        TEXT.rstrip().encode(),
    ],
    ids=["crlf_bom", "spaces_cp1252", "decimal_comma_nan", "no_final_newline"],
)
def test_asc_variants_give_same_samples(read_bytes, content):
    recording = read_bytes(content)
    assert_array_equal(get_numbers(recording), SAMPLES)
    assert (len(recording.events), recording.is_truncated) == (3, False)


def test_gzip_file_is_decompressed(read_bytes):
    assert_array_equal(get_numbers(read_bytes(gzip.compress(TEXT.encode()), "a.asc.gz")), SAMPLES)


@pytest.mark.parametrize("chunk_bytes", [90, 131, 257])
def test_result_is_independent_of_chunk_size(read_bytes, monkeypatch, chunk_bytes):
    monkeypatch.setattr(asc, "CHUNK_BYTES", chunk_bytes)
    assert_array_equal(get_numbers(read_bytes(TEXT.encode())), SAMPLES)


def test_truncation_inside_line_gives_only_correct_samples(read_bytes):
    content = TEXT.encode()
    for size in range(content.index(b"61000\t  504"), content.rindex(b"END"), 2):
        recording = read_bytes(content[:size])
        complete_lines = content[: content.rindex(b"\n", 0, size)].count(b"\n6100")
        assert recording.is_truncated
        assert len(recording.samples) >= 3 + 2 * complete_lines
        assert_array_equal(get_numbers(recording), SAMPLES[: len(recording.samples)])
        assert set(recording.events["pupil"].dropna()) <= {937}


def test_damaged_lines_are_skipped_and_counted(read_bytes):
    content = TEXT.encode().replace(b"139.0", b"13\xff9").replace(b"EFIX R", b"EFIX ?")
    recording = read_bytes(content)
    assert_array_equal(get_numbers(recording), SAMPLES[:2] + SAMPLES[3:])
    assert recording.skipped_line_count == 2


@pytest.mark.parametrize("times", [(10, 11, 11, 12), (10.5, 11.0, 11.5, 12.0)])
def test_samples_at_2000_hz_have_distinct_times(read_bytes, times):
    header = "START\t10 \tRIGHT\tSAMPLES\nSAMPLES\tGAZE\tRIGHT\tRATE\t2000.00\n"
    recording = read_bytes((header + "".join(f"{t}\t1\t2\t3\t...\n" for t in times)).encode())
    assert_allclose(recording.samples["time"], [0.0105, 0.011, 0.0115, 0.012])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither an EDF nor an ASC"),
        (b"onset,duration\nx,y\n", "neither an EDF nor an ASC"),
        (b"1000\t1.0\t2.0\t3.0\t...\n", "no START line"),
        (b"SR_RESEARCH_1000FILE\nDATE: Wed", "library failed"),
    ],
)
def test_unusable_file_raises_user_error(read_bytes, content, cause):
    with pytest.raises(UserError, match=f"recording.asc cannot be read: .*{cause}"):
        read_bytes(content)


def test_missing_file_and_missing_extra_raise_user_error(tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"absent\.edf cannot be read"):
        read_recording(tmp_path / "absent.edf")
    monkeypatch.setattr(reading, "can_read_edf", lambda: False)
    with pytest.raises(UserError, match="'gaze' extra"):
        read_recording(str(EDF_DIRECTORY / "test_raw.edf"))


def test_edf_matches_eyelinkio_keeps_gap_and_survives_truncation(read_bytes):
    path = EDF_DIRECTORY / "test_raw.edf"
    recording, reference = read_bytes(path.read_bytes(), "é.edf"), eyelinkio.read_edf(str(path))
    samples = recording.samples
    assert_allclose(samples[["x", "y", "pupil"]].fillna({"pupil": 0}).T, reference["samples"], 1e-6)
    assert np.ptp(samples["time"]) == pytest.approx(115.172)
    assert np.ptp(reference["times"]) == pytest.approx(66.826)
    saccades = recording.events.query("type == 'saccade'")
    assert_allclose(saccades["end_x"], reference["discrete"]["saccades"]["exp"], 1e-6)
    assert len(recording.messages) == len(reference["discrete"]["messages"])

    truncated = read_bytes(path.read_bytes()[:700_001], "cut.edf")
    assert truncated.is_truncated and not recording.is_truncated
    assert len(truncated.samples) > 32_000
    assert truncated.samples.equals(samples[: len(truncated.samples)])
