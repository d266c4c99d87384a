"""The eye tracker as tasks use it, with task times."""

from collections.abc import Collection, Sequence

from tempolearn.experiment.devices import Tracker, TrialRow
from tempolearn.experiment.drawables import Area
from tempolearn.experiment.frame_loop import FrameLoop


class TaskTracker:
    """Forwards to `tracker`, converting task times to display times.

    The columns in `time_columns` are not sent as variables, because the tracker has its own clock.
    """

    def __init__(
        self, tracker: Tracker, frame_loop: FrameLoop, time_columns: Collection[str]
    ) -> None:
        self._tracker, self._frame_loop, self._time_columns = tracker, frame_loop, time_columns
        self._is_calibrated = False
        self.is_recording = False

    def start_recording(self, label: str) -> None:
        """Start a block, after a calibration or, from the second block on, a drift check."""
        self.stop_recording()
        with self._frame_loop.expect_delay():
            if self._is_calibrated:
                self._tracker.check_drift()
            else:
                self._tracker.calibrate()
            self._is_calibrated = self.is_recording = True
            self._tracker.start_recording(label)

    def stop_recording(self) -> None:
        """End the block that is being recorded, if there is one."""
        if self.is_recording:
            self.is_recording = False
            with self._frame_loop.expect_delay():
                self._tracker.stop_recording()

    def start_trial(self, label: str, areas: Sequence[Area]) -> None:
        """Open a trial, directly before the flip of its onset."""
        self._tracker.start_trial(label, areas)

    def mark(self, event: str, task_time: float) -> None:
        """Record that `event` occurred at `task_time`."""
        self._tracker.mark(event, self._frame_loop.clock.to_display_time(task_time))

    def set_variables(self, variables: TrialRow) -> None:
        """Queue the known part of the open trial's row."""
        self._tracker.set_variables(self._drop_time_columns(variables))

    def end_trial(self, variables: TrialRow) -> None:
        """Close the open trial with its row."""
        self._tracker.end_trial(self._drop_time_columns(variables))

    def _drop_time_columns(self, row: TrialRow) -> TrialRow:
        return {name: value for name, value in row.items() if name not in self._time_columns}
