"""The input of a learner: trials to learn from, frozen trials and probability queries."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from tempolearn.learners.stream import Stream


@dataclass(frozen=True, eq=False)
class Events:
    """Stimuli whose predictive probabilities are requested, in order.

    A frozen event moves the learner along the sequence but changes nothing that it has learned.
    A query changes nothing at all. The history of event `i`, which is the stimuli since the last
    reset, is `shown[history_start[i]:history_stop[i]]`.
    """

    stimulus_count: int
    shown: NDArray[np.int64]
    stimulus: NDArray[np.int64]
    cue: NDArray[np.int64]
    is_frozen: NDArray[np.bool_]
    is_query: NDArray[np.bool_]
    history_start: NDArray[np.int64]
    history_stop: NDArray[np.int64]

    @property
    def is_learned(self) -> NDArray[np.bool_]:
        return ~(self.is_frozen | self.is_query)

    def get_previous(self, lag: int) -> NDArray[np.int64]:
        """Return the stimulus `lag` trials back, or `stimulus_count` if a reset intervenes."""
        index = self.history_stop - lag
        previous = self.shown[np.maximum(index, 0)]
        return np.where(index >= self.history_start, previous, self.stimulus_count)

    def select(self, indices: NDArray[np.int64]) -> "Events":
        """Return the events at `indices`, with their histories unchanged."""
        names = [field.name for field in fields(self)][2:]
        return replace(self, **{name: getattr(self, name)[indices] for name in names})


def build_events(stream: Stream) -> Events:
    """Return one learned event for each trial of `stream`."""
    index = np.arange(stream.trial_count)
    return Events(
        stimulus_count=stream.stimulus_count,
        shown=stream.stimulus,
        stimulus=stream.stimulus,
        cue=np.zeros_like(index) if stream.cue is None else stream.cue,
        is_frozen=np.zeros(stream.trial_count, dtype=bool),
        is_query=np.zeros(stream.trial_count, dtype=bool),
        history_start=np.maximum.accumulate(np.where(stream.is_reset, index, 0)),
        history_stop=index,
    )
