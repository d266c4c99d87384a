"""The interactive checks: keys, corners, size and sound."""

from collections.abc import Sequence
from math import ceil

from tempolearn.design.station import RATING_KEYS, KeySettings, Station
from tempolearn.experiment.check.measurements import Finding
from tempolearn.experiment.devices import Devices, KeyEvent, TextEvent
from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    CLEAR,
    KEYCAP,
    MUTED,
    WHITE,
    Box,
    CompositeImage,
    Drawable,
    SceneItem,
    create_disc,
)
from tempolearn.experiment.frame_loop import FrameLoop, filter_mouse_presses
from tempolearn.experiment.screens import Page, create_keycap, create_option
from tempolearn.experiment.text import Text

# A faulty key or mouse sends no event, so each step has a timeout.
TIMEOUT_S = 20
FOOTER = f"If it does not work, wait {TIMEOUT_S} seconds"
GREEN = "#5fd38d"
TARGET_SIZE, TARGET_MARGIN = 110, 80
MAX_KEYS_PER_ROW, KEY_ROW_HEIGHT = 8, 150
RULER_CM = 15
REPLAY_S = 2.5
LETTER_DELAY_S = 0.1


def check_keys(frame_loop: FrameLoop, response_keys: Sequence[str]) -> Finding:
    """Ask for a press of each of `response_keys`, and of the keys that every study uses."""
    expected = list(dict.fromkeys([*response_keys, "space", *RATING_KEYS, "return"]))
    pressed: set[str] = set()
    typed: set[str] = set()
    since, hint = frame_loop.display.now(), FOOTER
    while missing := [name for name in expected if name not in pressed]:
        figure = _create_key_figure(expected, pressed)
        onset = frame_loop.show(
            (SceneItem(Page("Keys\n\nPress each of these keys once.", hint, figure)),)
        )
        for event in frame_loop.iterate_events(since, onset + TIMEOUT_S):
            if isinstance(event, TextEvent):
                typed.add(event.text.lower())
            elif isinstance(event, KeyEvent):
                name = event.name.removeprefix("num_").replace("enter", "return")
                pressed.add(name)
                hint = FOOTER if name in expected else f"That key is called '{name}'"
                break
        else:
            remedy = "Check the keyboard, and [keys] in the station file."
            return Finding("keys", "failed", f"Never arrived: {', '.join(missing)}. {remedy}")
    # Text events come from another queue than key events, and can arrive later.
    late_events = frame_loop.iterate_events(since, frame_loop.display.now() + LETTER_DELAY_S)
    typed |= {event.text.lower() for event in late_events if isinstance(event, TextEvent)}
    letters = {key for key in response_keys if len(key) == 1 and key.isalpha()}
    if typed and (remapped := letters - typed):
        return Finding(
            "keys",
            "failed",
            f"The key called '{min(remapped)}' has another letter in this keyboard layout, so the "
            "instructions would mislead. Choose keys that are where a US keyboard has them.",
        )
    return Finding("keys", "passed", f"All arrived: {', '.join(expected)}.")


def check_corners(frame_loop: FrameLoop) -> Finding:
    right, top = (edge - TARGET_MARGIN for edge in frame_loop.display.canvas.to_layout(1, 1))
    targets = {
        "top left": (-right, top),
        "top right": (right, top),
        "bottom right": (right, -top),
        "bottom left": (-right, -top),
    }
    page = SceneItem(Page("Mouse\n\nClick the yellow spot in each corner, as it comes.", FOOTER))
    frame_loop.display.show_pointer(True)
    stamped = []
    for corner, (x, y) in targets.items():
        onset = frame_loop.show((page, SceneItem(create_disc(TARGET_SIZE, ACCENT, CARD, 6), x, y)))
        clicks = filter_mouse_presses(frame_loop.iterate_events(onset, onset + TIMEOUT_S))
        click = next((c for c in clicks if abs(complex(c.x - x, c.y - y)) <= TARGET_SIZE / 2), None)
        if click is None:
            remedy = "Check the mouse, the screen's number and the system's display scaling."
            return Finding("mouse", "failed", f"No click fell on the {corner} spot. {remedy}")
        stamped.append(click.stamped)
    timing = "by the system" if all(stamped) else "to within one frame"
    return Finding("mouse", "passed", f"All four corners were hit. Clicks are timed {timing}.")


def check_size(frame_loop: FrameLoop, station: Station, windowed: bool) -> Finding:
    canvas, width_cm = frame_loop.display.canvas, station.screen.width_cm
    pixels = f"{canvas.width} × {canvas.height} pixels"
    if windowed or not width_cm:
        reason = "This is a window" if windowed else "Set width_cm to have sizes in degrees"
        return Finding("size", "skipped", f"{pixels}. {reason}.")
    length_cm = min(RULER_CM, int(width_cm / 2))
    bar = Box(length_cm / width_cm * canvas.width / canvas.scale, 26, WHITE)
    question = f"Size\n\nHold a ruler to the white bar. Is it {length_cm} cm long, to within 2 mm?"
    onset = frame_loop.show((_create_question(question, station.keys), SceneItem(bar, 0, -400)))
    is_confirmed = _wait_for_answer(frame_loop, station.keys, onset, onset + 3 * TIMEOUT_S)
    if is_confirmed:
        return Finding("size", "passed", f"{pixels} on {width_cm:g} cm.")
    problem = "No answer came" if is_confirmed is None else f"The bar was not {length_cm} cm long"
    return Finding("size", "failed", f"{problem}. Measure the picture's width for width_cm.")


def check_sound(frame_loop: FrameLoop, devices: Devices, keys: KeySettings) -> Finding:
    remedy = "Check the headphones, the volume, and [sound] in the station file."
    if not (device := devices.metadata.get("sound_device")):
        return Finding("sound", "failed", f"No output could be opened. {remedy}")
    onset = frame_loop.show(
        (_create_question("Sound\n\nDo you hear a sound, clearly but not loudly?", keys),)
    )
    is_heard = None
    while is_heard is None and (now := frame_loop.display.now()) < onset + TIMEOUT_S:
        devices.speaker.play()
        is_heard = _wait_for_answer(frame_loop, keys, onset, now + REPLAY_S)
    if is_heard:
        return Finding("sound", "passed", f"Heard through {device}.")
    return Finding("sound", "failed", f"The sound was not heard through {device}. {remedy}")


def _create_key_figure(names: list[str], pressed: set[str]) -> Drawable:
    """Return a keycap for each name, above an indicator that is lit once it is in `pressed`."""
    row_count = ceil(len(names) / MAX_KEYS_PER_ROW)
    row_length = ceil(len(names) / row_count)
    items = []
    for index, name in enumerate(names):
        row, column = divmod(index, row_length)
        x, y = (column - (row_length - 1) / 2) * 132, ((row_count - 1) / 2 - row) * KEY_ROW_HEIGHT
        label = name.replace("return", "enter")
        wide_keycap = CompositeImage(
            Box(122, 78, KEYCAP, 14, MUTED, 3), (SceneItem(Text(label, 30, width=104)),)
        )
        indicator = create_disc(30, GREEN) if name in pressed else create_disc(30, CLEAR, WHITE, 3)
        items += [
            SceneItem(create_keycap(label) if len(label) == 1 else wide_keycap, x, y + 30),
            SceneItem(indicator, x, y - 40),
        ]
    return CompositeImage(Box(1080, row_count * KEY_ROW_HEIGHT, CLEAR), tuple(items))


def _create_question(text: str, keys: KeySettings) -> SceneItem:
    answers = (
        SceneItem(create_option(keys.left, "Yes"), -150),
        SceneItem(create_option(keys.right, "No"), 150),
    )
    return SceneItem(Page(text, figure=CompositeImage(Box(600, 200, CLEAR), answers)), 0, 40)


def _wait_for_answer(
    frame_loop: FrameLoop, keys: KeySettings, since: float, until: float
) -> bool | None:
    names = (
        event.name
        for event in frame_loop.iterate_events(since, until)
        if isinstance(event, KeyEvent)
    )
    return next((name == keys.left for name in names if name in (keys.left, keys.right)), None)
