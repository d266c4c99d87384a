"""The check of the trigger port."""

from contextlib import closing

from tempolearn.design.station import TriggerSettings
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.trigger_ports import open_trigger_port
from tempolearn.experiment.check.measurements import Finding
from tempolearn.experiment.check.prompts import FOOTER, TIMEOUT_S
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.experiment.screens import Page

# Each line alone and then all together, so that a recording shows a faulty or swapped wire.
TEST_CODES = (1, 2, 4, 8, 16, 32, 64, 128, 255)
INTERVAL_S = 0.1


def check_triggers(frame_loop: FrameLoop, settings: TriggerSettings) -> Finding:
    """Send `TEST_CODES`. A marker stream is first given `TIMEOUT_S` for a recorder to subscribe."""
    (output,), listed = settings.outputs.values(), ", ".join(map(str, TEST_CODES))
    try:
        port = open_trigger_port(settings)
    except UserError as error:
        return Finding("triggers", "failed", str(error))
    with closing(port):
        page = Page(f"Triggers\n\nThe recording of {output} should show {listed}.", FOOTER)
        deadline = frame_loop.show((SceneItem(page),)) + TIMEOUT_S
        while (
            port.get_failure() and not port.reconnect() and frame_loop.clock.get_time() < deadline
        ):
            frame_loop.refresh()
        for code in TEST_CODES:
            for value in (code, 0) if port.holds_code else (code,):
                port.send(value)
                frame_loop.wait_until(frame_loop.clock.get_time() + INTERVAL_S)
        if failure := port.get_failure():
            return Finding("triggers", "failed", f"{output} failed: {failure}.")
    return Finding("triggers", "passed", f"{output} accepted {listed}. Compare with the recording.")
