"""Time `read_recording` beside MNE and pymovements, on a simulated hour at 1,000 Hz.

    python benchmarks/gaze_speed.py --peer-python PYTHON_WITH_MNE_AND_PYMOVEMENTS [--eyes 2]

Each step runs in a new process. Times exclude imports, and CPU time counts all threads.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

TIMER = """
import resource, sys, time
{setup}
path, study = sys.argv[1:]
wall, cpu = time.perf_counter(), time.process_time()
{statement}
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak /= 1e6 if sys.platform == "darwin" else 1e3
print(f"{{cpu:.1f}} s CPU, {{wall:.1f}} s wall, {{peak:,.0f}} MB")
"""
OWN_SETUP = "from tempolearn.gaze import measure_gaze, read_recording"
OWN_STEPS = {
    "read_recording": (OWN_SETUP, "read_recording(path).samples"),
    "measure_gaze": (OWN_SETUP, "measure_gaze(study)"),
    "measure_gaze, cached": (OWN_SETUP, "measure_gaze(study)"),
    "export_bids": (
        "from tempolearn.data import export_bids",
        "export_bids(study, study + '-bids')",
    ),
}
PEER_STEPS = {
    "MNE": ("from mne.io import read_raw_eyelink", "read_raw_eyelink(path, verbose='error')"),
    "pymovements": ("from pymovements.gaze import from_asc", "from_asc(path)"),
}


def record_session(path: Path, eye_count: int) -> None:
    """Run 2,160 learning trials, which take an hour, in a new study at `path`."""
    from gaze.eyes import create_screen, create_study

    study = create_study(path, "context", pairs=1080, blocks=4, pairs_per_run=45)
    options = {"rate_hz": 1000, "eyes": ("left", "right")[:eye_count]}
    create_screen("context", options).run(study, task="learning")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="By default the peers are not timed.")
    parser.add_argument("--eyes", type=int, choices=(1, 2), default=1)
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        study = Path(directory, "study")
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as executor:
            executor.submit(record_session, study, arguments.eyes).result()
        (path,) = study.rglob("*.asc")
        print(f"{path.stat().st_size / 1e6:.0f} MB of ASC", flush=True)
        for python, steps in ((sys.executable, OWN_STEPS), (arguments.peer_python, PEER_STEPS)):
            for name, (setup, statement) in steps.items() if python else ():
                command = [
                    python,
                    "-c",
                    TIMER.format(setup=setup, statement=statement),
                    path,
                    study,
                ]
                process = subprocess.run(command, capture_output=True, text=True)
                lines = (process.stderr if process.returncode else process.stdout).splitlines()
                print(f"{name}: {lines[-1] if lines else process.returncode}", flush=True)


if __name__ == "__main__":
    main()
