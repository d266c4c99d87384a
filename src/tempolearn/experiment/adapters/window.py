"""The PsychoPy window."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from math import floor
from pathlib import Path
from typing import Any, NamedTuple

import psychopy
import pyglet
from psychopy import logging, visual

from tempolearn.design.station import ScreenSettings
from tempolearn.errors import UserError
from tempolearn.experiment.drawables import GREY, Canvas, Drawable, Scene
from tempolearn.experiment.refresh import RefreshMeasurement, measure_refresh

logging.console.setLevel(logging.ERROR)

FONTS = Path(psychopy.__file__).parent / "assets" / "fonts"
PACE_HZ = 60
DISPATCH_INTERVAL_S = 0.002
DISPLAY_LINK_TIMEOUT_S = 2.0
# Enough for the textures of one block. Beyond it, the least recently used are evicted.
MAX_CACHED_DRAWABLES, MAX_CACHED_SCREEN_AREAS = 120, 8


class LoadedTexture(NamedTuple):
    stimulus: Any
    width: int
    height: int


class Window:
    """Shows scenes. Without vertical sync, it paces its refreshes with a timer."""

    def __init__(self, screen: ScreenSettings, windowed: bool, font: Path | None = None) -> None:
        size = (round(screen.window_height * 16 / 9), screen.window_height)
        monitor = _get_monitor(screen.number)
        if windowed and (size[0] > monitor.width or size[1] > monitor.height):
            raise UserError(
                f"[screen] window_height = {screen.window_height} gives a window of {size[0]} × "
                f"{size[1]} pixels, but screen {screen.number} has {monitor.width} × "
                f"{monitor.height}. Lower window_height in the station file."
            )
        self.win = visual.Window(
            size=size,
            fullscr=not windowed,
            screen=screen.number - 1,
            # Fractions of the height mean the same on Retina screens, where pixels do not.
            units="height",
            color=GREY,
            colorSpace="hex",
            allowGUI=windowed,
            checkTiming=False,
            autoLog=False,
            title="tempolearn",
        )
        _remove_inactive_display_link(self.win.backend)
        width, height = map(int, self.win.frameBufferSize)
        regular, bold = FONTS / "NotoSans-Regular.ttf", FONTS / "NotoSans-Bold.ttf"
        self.canvas = Canvas(width, height, font or regular, font or bold)
        self.period = 1 / (screen.refresh_hz or PACE_HZ)
        self._synchronised = False
        self._textures: OrderedDict[Drawable, LoadedTexture] = OrderedDict()
        self._current_scene: Scene | None = None
        self._draw_list: list[tuple[Any, tuple[float, float]]] = []
        self._tick = self.now()
        self.win.winHandle.push_handlers(on_expose=self.repaint)

    def now(self) -> float:
        return float(logging.defaultClock.getTime())

    def measure(self, frame_count: int = 60) -> RefreshMeasurement:
        """Time the refreshes, and follow them from now on if flips wait for them."""
        refresh = measure_refresh(self.win.flip, frame_count)
        self._synchronised = refresh.synchronised
        self.period = refresh.period if refresh.synchronised else self.period
        self.repaint()
        return refresh

    def repaint(self) -> None:
        """Redraw the scene at the next flip, after other code has drawn on the window."""
        self._current_scene = None

    def prepare(self, drawables: Iterable[Drawable]) -> None:
        for drawable in drawables:
            self._load_texture(drawable)

    def flip(self, scene: Scene) -> float:
        changed = scene is not self._current_scene
        if changed:
            self._draw_list = [self._position_texture(*item) for item in scene]
            self._current_scene = scene
        if changed or self._synchronised:
            for stimulus, position in self._draw_list:
                if stimulus.last_position != position:
                    stimulus.pos = stimulus.last_position = position
                stimulus.draw()
        if self._synchronised:
            return float(self.win.flip())
        self._wait_for_tick(changed)
        return float(self.win.flip()) if changed else self.now()

    def show_pointer(self, visible: bool) -> None:
        self.win.mouseVisible = visible

    def close(self) -> None:
        while self._textures:
            self._free_texture(self._textures.popitem()[1].stimulus)
        self.win.close()

    def _wait_for_tick(self, drawn: bool) -> None:
        if drawn:
            self.win.backend.GL.glFinish()
        # Like a real screen, the next tick occurs whether or not a frame is ready for it.
        self._tick += self.period * (floor((self.now() - self._tick) / self.period) + 1)
        # The upper bound ends the wait if the clock steps backwards.
        while 0 < (remaining_s := self._tick - self.now()) <= 2 * self.period:
            time.sleep(min(remaining_s, DISPATCH_INTERVAL_S))
            if remaining_s > 2 * DISPATCH_INTERVAL_S:
                self.win.winHandle.dispatch_events()

    def _position_texture(
        self, drawable: Drawable, x: float, y: float
    ) -> tuple[Any, tuple[float, float]]:
        """Return the stimulus and a position that aligns its pixels with the screen's."""
        texture, canvas = self._load_texture(drawable), self.canvas
        device_x, device_y = canvas.to_device(x, y)
        device_x = round(device_x - texture.width / 2) + texture.width / 2 - canvas.width / 2
        offset_y = canvas.height / 2 - round(device_y - texture.height / 2) - texture.height / 2
        return texture.stimulus, (device_x / canvas.height, offset_y / canvas.height)

    def _load_texture(self, drawable: Drawable) -> LoadedTexture:
        if drawable not in self._textures:
            image = drawable.render(self.canvas)
            size = (image.width / self.canvas.height, image.height / self.canvas.height)
            stimulus = visual.ImageStim(self.win, image, units="height", size=size, autoLog=False)
            stimulus.last_position = None
            # PsychoPy gives each image a buffer for video frames, and never frees it.
            self.win.backend.GL.glDeleteBuffers(1, stimulus._pixbuffID)
            self._textures[drawable] = LoadedTexture(stimulus, *image.size)
            self._evict_textures()
        self._textures.move_to_end(drawable)
        return self._textures[drawable]

    def _evict_textures(self) -> None:
        max_pixel_count = MAX_CACHED_SCREEN_AREAS * self.canvas.width * self.canvas.height
        while len(self._textures) > MAX_CACHED_DRAWABLES or (
            sum(texture.width * texture.height for texture in self._textures.values())
            > max_pixel_count
        ):
            self._free_texture(self._textures.popitem(last=False)[1].stimulus)

    def _free_texture(self, stimulus: Any) -> None:
        """A stimulus refers to itself, so its memory would otherwise wait for a collection."""
        stimulus.clearTextures()
        vars(stimulus).clear()
        self.repaint()


def _get_monitor(number: int) -> Any:
    """Return the pyglet screen that PsychoPy opens for `number`, counted from 1.

    Raise UserError if there is none, where PsychoPy would fall back to the first screen.
    """
    monitors = pyglet.canvas.get_display().get_screens()
    if number > len(monitors):
        raise UserError(
            f"[screen] number = {number} in the station file, but this computer has "
            f"{len(monitors)} screen{'s' * (len(monitors) != 1)}. Connect the screen and extend "
            "the desktop to it (mirrored screens count as one), or correct the number."
        )
    return monitors[number - 1]


def _remove_inactive_display_link(backend: Any) -> None:
    """Stop flips from waiting for a macOS display link that never calls back.

    PsychoPy installs the handler before it calls an API of macOS 14. On older versions that call
    fails, and each flip would wait forever. Without the handler, a flip waits for vertical sync.
    """
    if (handler := getattr(backend, "refreshEventHandlerMacOS", None)) is None:
        return
    handler.frameLock = True
    deadline = time.monotonic() + DISPLAY_LINK_TIMEOUT_S
    while handler.frameLock and time.monotonic() < deadline:
        backend.winHandle.dispatch_events()
        time.sleep(DISPATCH_INTERVAL_S)
    if handler.frameLock:
        del backend.refreshEventHandlerMacOS
