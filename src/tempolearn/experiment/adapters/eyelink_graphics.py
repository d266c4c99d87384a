"""SR Research's calibration screens, drawn in the session's window."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy
from psychopy import logging
from psychopy.hardware import keyboard

from tempolearn.experiment.adapters.window import Window


class CalibrationScreens:
    def __init__(self, link: Any, window: Window) -> None:
        self._window, win = window, window.win
        logging.console.setLevel(logging.ERROR)  # Importing the graphics silences the log.
        with self.use_window():
            # Its beeps would open a second stream on the sound card.
            self.graphics = EyeLinkCoreGraphicsPsychoPy(link, win, disableAudio=True)
        width, height = map(int, win.clientSize)
        if width < window.canvas.width:
            self.graphics.fixMacRetinaDisplay()
        self.canvas = replace(window.canvas, width=width, height=height)
        """The tracker's pixels, which on a Retina screen are twice the framebuffer's in size."""

    @contextmanager
    def use_window(self) -> Iterator[None]:
        """Set pixel units, then restore the window and discard the calibration's key presses."""
        win = self._window.win
        units, is_pointer_visible = win.units, win.mouseVisible
        win.units = "pix"
        try:
            yield
        finally:
            win.clearAutoDraw()
            win.units, win.mouseVisible = units, is_pointer_visible
            keyboard.Keyboard().clearEvents()
            self._window.repaint()
