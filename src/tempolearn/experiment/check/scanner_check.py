"""The check of the scanner's button box and pulse key."""

from tempolearn.design.station import ScannerInputSettings
from tempolearn.experiment.check.measurements import Finding
from tempolearn.experiment.check.prompts import FOOTER, TIMEOUT_S
from tempolearn.experiment.devices import KeyEvent
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.experiment.screens import Page


def check_scanner(frame_loop: FrameLoop, settings: ScannerInputSettings) -> Finding:
    """Ask for each button in turn, which also tests their order, and then for a pulse."""
    steps = {
        f"Press button {n}, counted from the left": k for n, k in enumerate(settings.buttons, 1)
    }
    steps["Send a pulse from the scanner or its interface"] = settings.pulse_key
    for request, expected in steps.items():
        onset = frame_loop.show((SceneItem(Page(f"Scanner\n\n{request}.", FOOTER)),))
        events = frame_loop.iterate_events(onset, onset + TIMEOUT_S)
        names = (e.name.removeprefix("num_") for e in events if isinstance(e, KeyEvent))
        name = next((n for n in names if n == expected or n != settings.pulse_key), None)
        if name != expected:
            arrived = f"'{name}'" if name else "nothing"
            return Finding(
                "scanner",
                "failed",
                f"{request}: {arrived} arrived, and the station file has '{expected}'.",
            )
    return Finding("scanner", "passed", f"All arrived: {', '.join(steps.values())}.")
