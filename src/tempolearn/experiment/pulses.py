"""Assigning a scanner's pulses to volumes."""

from dataclasses import dataclass, field
from math import floor

from tempolearn.data.record_types import PulseSummary

MAX_PULSE_ERROR_S = 0.1


@dataclass
class PulseTrain:
    """The pulses of one acquisition. Volumes are counted from 0 at the first pulse.

    Attributes
    ----------
    interval_s
        The repetition time.
    pulses
        The time and the volume of each pulse. The volume of an unexpected pulse is None.
    """

    interval_s: float
    pulses: list[tuple[float, int | None]] = field(default_factory=list)
    last_time: float = 0.0
    last_volume: int = -1

    @property
    def tolerance_s(self) -> float:
        return min(MAX_PULSE_ERROR_S, self.interval_s / 4)

    @property
    def unexpected_count(self) -> int:
        return sum(volume is None for _, volume in self.pulses)

    def add(self, time: float) -> int | None:
        """Store a pulse, and return its volume.

        The volume is counted from the latest expected pulse, so clock drift does not accumulate.
        """
        gap_s = time - self.last_time if self.pulses else self.interval_s
        step = round(gap_s / self.interval_s)
        is_expected = step > 0 and abs(gap_s - step * self.interval_s) <= self.tolerance_s
        if is_expected:
            self.last_time, self.last_volume = time, self.last_volume + step
        self.pulses.append((time, self.last_volume if is_expected else None))
        return self.pulses[-1][1]

    def summarize(self, dummy_count: int, end_time: float) -> PulseSummary:
        """Count the pulses. Each volume up to `end_time`, and up to the last pulse, needs one."""
        overdue_count = floor((end_time - self.last_time - self.tolerance_s) / self.interval_s)
        volumes = range(self.last_volume + max(overdue_count, 0) + 1)
        missing = sorted(set(volumes) - {volume for _, volume in self.pulses})
        span_s = self.last_time - self.pulses[0][0]
        return PulseSummary(
            count=len(self.pulses),
            unexpected_count=self.unexpected_count,
            missing_volumes=[volume - dummy_count + 1 for volume in missing],
            drift_s=round(span_s - self.last_volume * self.interval_s, 4),
        )
