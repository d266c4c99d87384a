"""The last screen of a sitting, which hides the desktop until the assistant is present."""

from contextlib import suppress

from tempolearn.experiment.clock import TaskClock
from tempolearn.experiment.devices import Devices, KeyEvent
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import FrameLoop, SessionAbortedError, WindowClosedError
from tempolearn.experiment.screens import Page

UNATTENDED_TIMEOUT_S = 10


def wait_for_assistant(devices: Devices, page: Page) -> None:
    """Show `page` until Escape is pressed three times. No other input closes the window."""
    frame_loop = _create_frame_loop(devices)
    frame_loop.show_pointer(True)
    while True:
        try:
            for _ in frame_loop.iterate_events(frame_loop.show((SceneItem(page),))):
                pass
        except WindowClosedError:
            continue
        except (SessionAbortedError, KeyboardInterrupt):
            return


def wait_for_timeout(devices: Devices, page: Page) -> None:
    """Show `page` for `UNATTENDED_TIMEOUT_S`, or until the space bar is pressed."""
    frame_loop = _create_frame_loop(devices)
    with suppress(SessionAbortedError, KeyboardInterrupt):
        onset = frame_loop.show((SceneItem(page),))
        for event in frame_loop.iterate_events(onset, onset + UNATTENDED_TIMEOUT_S):
            if isinstance(event, KeyEvent) and event.name == "space":
                return


def _create_frame_loop(devices: Devices) -> FrameLoop:
    clock = TaskClock(devices.display.now, devices.get_reference_time)
    return FrameLoop(devices.display, devices.inputs, clock=clock)
