"""Which displays a real session accepts."""

from itertools import cycle
from math import floor

import pytest

from tempolearn.experiment.refresh import measure_refresh


def measure_simulated_display(hz, synchronised=True, missing=(0,)):
    clock, period, missed = [0.0], 1 / hz, cycle(missing)

    def flip():
        ticks = floor(clock[0] / period + 1e-9) if synchronised else clock[0] / period
        clock[0] = (ticks + 1 + next(missed)) * period
        return clock[0]

    def sleep(seconds):
        clock[0] += seconds

    return measure_refresh(flip, sleep=sleep)


@pytest.mark.parametrize("hz", [59.94, 75, 144, 360])
def test_regular_refresh_is_accepted(hz):
    assert measure_simulated_display(hz).describe_fault() is None
    assert measure_simulated_display(hz).hz == pytest.approx(hz)


@pytest.mark.parametrize(
    ("refresh", "expected", "remedy"),
    [
        (measure_simulated_display(900, synchronised=False), None, "vertical sync"),
        (measure_simulated_display(60, synchronised=False), None, "vertical sync"),
        (measure_simulated_display(30), None, "60 Hz or more"),
        (measure_simulated_display(60), 144, "station file says 144"),
        (measure_simulated_display(60, missing=(0, 0, 0, 0, 1)), None, "Close other programs"),
    ],
)
def test_refresh_fault_names_remedy(refresh, expected, remedy):
    assert remedy in refresh.describe_fault(expected)
