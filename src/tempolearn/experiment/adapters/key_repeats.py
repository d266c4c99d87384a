"""Distinguishing a held key's auto-repeat from a new press. pyglet's text events do not."""

from collections.abc import Hashable


class RepeatDetector:
    """An output is a repeat if it equals the previous one and its key was not released since.

    This holds whether a press is reported before its text (Windows, X11) or after it (macOS).
    """

    def __init__(self) -> None:
        self._keys_down: list[int] = []
        self._last_output: Hashable = None

    def press_key(self, symbol: int) -> None:
        if symbol in self._keys_down:
            self._keys_down.remove(symbol)
        self._keys_down.append(symbol)

    def release_key(self, symbol: int) -> None:
        # The key that was pressed last continues to repeat when an earlier one is released.
        if symbol not in self._keys_down[:-1]:
            self._last_output = None
        if symbol in self._keys_down:
            self._keys_down.remove(symbol)

    def is_repeat(self, output: Hashable) -> bool:
        """Register `output`, a text or a caret motion, and return whether it is a repeat."""
        previous, self._last_output = self._last_output, output
        return output == previous
