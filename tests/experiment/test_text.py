import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from fontTools.subset import Subsetter
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tempolearn.errors import UserError
from tempolearn.experiment.drawables import Canvas
from tempolearn.experiment.text import Text, find_missing_glyphs
from tempolearn.experiment.typesetting.direction import detect_right_to_left
from tempolearn.experiment.typesetting.segmentation import (
    find_line_breaks,
    get_next_boundary,
    get_previous_boundary,
)
from tempolearn.testing.simulated_screen import FONT

CANVAS = Canvas(1920, 1080, FONT, FONT)


def create_entry(text, width=600, caret=None):
    return Text(text, 34, width=width, height=400, from_top_left=True, caret=caret)


def get_line_texts(text):
    return [positioned.line.text for positioned in text.compute_layout(CANVAS).lines]


def get_alpha(text, canvas=CANVAS):
    return text.render(canvas).getchannel("A")


def draw_left_to_right(characters):
    """Draw characters in the given order with Pillow's basic layout, which reorders nothing."""
    image = Image.new("L", (1200, 80))
    font = ImageFont.truetype(FONT, 34, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(image).text((10, 10), characters, 255, font)
    return image


def correlate_ink(first, second):
    """Return the correlation of two images' ink, after aligning their bounding boxes."""
    crops = [image.crop(image.getbbox()) for image in (first, second)]
    resized = (crop.resize(crops[0].size).filter(ImageFilter.GaussianBlur(1.5)) for crop in crops)
    return np.corrcoef([np.ravel(image) for image in resized])[0, 1]


# Written by hand from left to right, with mirrored brackets and Arabic presentation forms.
@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("שלום עולם!", "!\u05dd\u05dc\u05d5\u05e2 \u05dd\u05d5\u05dc\u05e9"),
        ("אם (F) 54", "54 (F) \u05dd\u05d0"),
        ("אם [לא]", "[\u05d0\u05dc] \u05dd\u05d0"),
        ("F אם לא", "\u05d0\u05dc \u05dd\u05d0 F"),
        ("a אם לא b c", "a \u05d0\u05dc \u05dd\u05d0 b c"),
        ("سلام عليكم", "\ufee2\ufedc\ufef4\ufee0\ufecb \ufee1\ufefc\ufeb3"),
    ],
    ids=["hebrew", "number", "brackets", "key-first", "embedded", "arabic"],
)
def test_rendering_matches_visual_order(logical, visual):
    actual = get_alpha(Text(logical))
    assert correlate_ink(actual, draw_left_to_right(visual)) > 0.9
    assert correlate_ink(actual, draw_left_to_right(logical)) < 0.8


def test_wrapped_line_keeps_paragraph_direction():
    entry = create_entry("אם אתם רואים לחצו F מהר", width=310)
    assert get_line_texts(entry) == ["אם אתם רואים לחצו ", "F מהר"]
    second_line = get_alpha(entry).crop((0, 48, 320, 96))
    assert correlate_ink(second_line, draw_left_to_right("\u05e8\u05d4\u05de F")) > 0.9
    assert second_line.getbbox()[2] == pytest.approx(310, abs=4)


def test_each_paragraph_is_aligned_by_its_own_direction():
    alpha = get_alpha(create_entry("hello\nשלום\n54"))
    first, second, third = (alpha.crop((0, y, 600, y + 47)).getbbox() for y in (0, 48, 96))
    assert first[0] < 5
    assert min(second[2], third[2]) > 595


@pytest.mark.parametrize(
    ("text", "expected"),
    [("לחץ Left Shift", True), ("ENTER לסיום", True), ("\u200eENTER לסיום", False), ("54", False)],
)
def test_detect_right_to_left(text, expected):
    assert detect_right_to_left(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("วันนี้อากาศดี", ["วัน", "นี้", "อากาศ", "ดี"]),
        ("物に「×」が。速く", ["物", "に", "「×」", "が。", "速", "く"]),
        ("a😀b 5\xa0ms well-known", ["a", "😀", "b ", "5\xa0ms ", "well-", "known"]),
    ],
    ids=["thai", "japanese", "latin"],
)
def test_find_line_breaks(text, expected):
    assert [text[start:end] for start, end in pairwise(find_line_breaks(text))] == expected


def test_long_word_is_broken_between_graphemes():
    lines = get_line_texts(create_entry("e\u0301" * 40, width=200))
    assert len(lines) > 3
    assert all(line.startswith("e") for line in lines)


def test_soft_hyphen_is_drawn_only_at_line_end():
    for width, expected in ((200, "Donau-\ndampfer"), (600, "Donaudampfer")):
        actual = get_alpha(create_entry("Donau\xaddampfer", width))
        assert actual == get_alpha(create_entry(expected, width))


def test_random_text_is_laid_out_whole_and_inside_its_box():
    rng = np.random.default_rng(0)
    alphabet = [*"ab Fi 12 אב سلا (]。物ดี😀\n\t\r\0\xad\u0301\u200d\u200f\u202e\u2067\u2069\ud83d"]
    for length in rng.integers(0, 60, 100):
        text = "".join(alphabet[index] for index in rng.integers(len(alphabet), size=length))
        entry = create_entry(text, width=200, caret=length)
        lines = [positioned.line for positioned in entry.compute_layout(CANVAS).lines]
        assert (lines[0].start, lines[-1].end) == (0, length)
        assert all(0 <= after.start - before.end <= 1 for before, after in pairwise(lines))
        assert entry.render(CANVAS).width < 200 + 2 * 34
        for move in ("left", "right", "up", "down", "home", "end"):
            assert 0 <= entry.move_caret(CANVAS, move) <= length


def test_stacked_marks_are_not_clipped():
    plain, stacked = (get_alpha(Text(text)) for text in ("a", "a" + "\u0303" * 6))
    tilde_ink = np.sum(get_alpha(Text("a\u0303"))) - np.sum(plain)
    assert np.sum(stacked) - np.sum(plain) == pytest.approx(6 * tilde_ink, rel=0.25)


def get_caret_column(text, index):
    with_caret, without = (get_alpha(create_entry(text, caret=caret)) for caret in (index, None))
    margin = (with_caret.width - without.width) // 2
    column_ink = np.sum(with_caret, axis=0, dtype=int)
    column_ink[margin : margin + without.width] -= np.sum(without, axis=0, dtype=int)
    return column_ink.argmax() - (with_caret.width - 600) / 2


def test_caret_advances_in_reading_direction():
    font = ImageFont.truetype(FONT, 34, layout_engine=ImageFont.Layout.BASIC)
    for index in range(6):
        latin_width, hebrew_width = (font.getlength(text[:index]) for text in ("word ", "שלום "))
        assert get_caret_column("word ", index) == pytest.approx(latin_width, abs=3)
        assert get_caret_column("שלום ", index) == pytest.approx(600 - hebrew_width, abs=3)
    assert get_caret_column("", 0) == pytest.approx(0, abs=2)


def test_move_caret():
    entry = create_entry("aaaa bbbb cccc dddd", width=200, caret=12)
    assert get_line_texts(entry) == ["aaaa bbbb ", "cccc dddd"]
    expected = {"left": 11, "right": 13, "up": 2, "down": 19, "home": 10, "end": 19}
    assert {move: entry.move_caret(CANVAS, move) for move in expected} == expected
    assert replace(entry, caret=2).move_caret(CANVAS, "end") == 9
    assert create_entry("שלום", caret=1).move_caret(CANVAS, "left") == 2
    assert entry.get_caret_index(CANVAS, -100 + 38, 200 - 70) == 12


def test_boundaries_skip_whole_graphemes():
    text = "a👍🏽e\u0301"
    assert [get_next_boundary(text, index) for index in (0, 1, 3, 5)] == [1, 3, 5, 5]
    assert [get_previous_boundary(text, index) for index in (5, 3, 1, 0)] == [3, 1, 0, 0]


@pytest.mark.parametrize("sentence", ["some objects follow others ", "بعض الأشياء تتبع غيرها "])
def test_longest_answer_is_rendered_at_typing_speed(sentence):
    answer = (sentence * 250)[:5000]
    durations = []
    for length in range(4995, 5001):
        entry = Text(answer[:length], 34, width=1330, height=510, from_top_left=True, caret=length)
        start = time.process_time()
        image = entry.render(CANVAS)
        durations.append(time.process_time() - start)
    assert image.height <= 512
    assert min(durations) < 0.15


def test_characters_missing_from_lab_font_use_fallback(tmp_path):
    font, subsetter = TTFont(FONT), Subsetter()
    subsetter.populate(text="שלום ")
    subsetter.subset(font)
    font.save(tmp_path / "hébreu.ttf")
    canvas = replace(CANVAS, font=tmp_path / "hébreu.ttf")
    assert find_missing_glyphs("שלום F\u200f\n\t終", canvas.font) == "終"
    assert get_alpha(Text("שלום F 54"), canvas) == get_alpha(Text("שלום F 54"))


def overwrite_outlines(data, byte):
    table = TTFont(FONT).reader.tables["glyf"]
    return data[: table.offset] + byte * table.length + data[table.offset + table.length :]


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (None, "No such file"),
        (lambda data: b"", "not in TrueType"),
        (lambda data: b"wOF2" + data[4:], "not in TrueType"),
        (lambda data: data[:40], "corrupt"),
        (lambda data: data[:-1000], "truncated"),
        (lambda data: overwrite_outlines(data, b"\x7f"), "glyph 0 is corrupt"),
    ],
    ids=["missing", "empty", "web-font", "header", "truncated", "outlines"],
)
def test_unusable_font_is_rejected_by_name(tmp_path, corrupt, cause):
    if corrupt:
        (tmp_path / "lab.ttf").write_bytes(corrupt(FONT.read_bytes()))
    with pytest.raises(UserError, match=rf"lab\.ttf cannot be read as a font .*{cause}"):
        find_missing_glyphs("text", tmp_path / "lab.ttf")


def test_blank_glyphs_are_undrawable(tmp_path):
    (tmp_path / "lab.ttf").write_bytes(overwrite_outlines(FONT.read_bytes(), b"\0"))
    assert set("é7×") <= set(find_missing_glyphs("é", tmp_path / "lab.ttf"))
