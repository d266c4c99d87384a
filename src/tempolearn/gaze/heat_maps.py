"""Histograms of gaze positions, in coordinates that participants and screens share."""

from dataclasses import dataclass

import numpy as np

from tempolearn.gaze.recording import FloatArray
from tempolearn.gaze.signals import ComplexArray

BEFORE_ONSET, AFTER_ONSET = "before the onset", "after the onset"


@dataclass(frozen=True)
class HeatMapGrid:
    """Bins over ±`half_width` and ±`half_height`. As on the screen, y increases downward."""

    half_width: float
    half_height: float
    column_count: int
    row_count: int

    def count_positions(self, positions: ComplexArray) -> FloatArray:
        """Return rows × columns of counts. Positions outside the grid, or NaN, are not counted."""
        valid = positions[~np.isnan(positions)]
        limits = [(-self.half_height, self.half_height), (-self.half_width, self.half_width)]
        shape = (self.row_count, self.column_count)
        return np.histogram2d(valid.imag, valid.real, shape, limits)[0]


# In screen heights from the centre.
SCREEN_GRID = HeatMapGrid(2 / 3, 1 / 2, 80, 60)
# The target is at x = 1, and the alternative at x = -1.
CONTRAST_GRID = HeatMapGrid(8 / 3, 2, 64, 48)


def to_screen_units(positions: ComplexArray, size: tuple[int, int]) -> ComplexArray:
    """Convert pixels on a screen of `size` to the coordinates of `SCREEN_GRID`."""
    return (positions - complex(*size) / 2) / size[1]


def to_contrast_units(positions: ComplexArray, target: complex, other: complex) -> ComplexArray:
    """Shift, rotate and scale pixels to the coordinates of `CONTRAST_GRID`."""
    return (2 * positions - target - other) / (target - other)
