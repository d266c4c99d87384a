"""CPU time and peak memory of all of Figures 4 and 5, against those of their training alone.

    python benchmarks/sweep_overhead.py [--models 50]

Each runs in a fresh process on one core, imports included. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile

TRAINING = """
from tempolearn.design import default_settings
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.simulations import prepare_simulation
for bound in INIT_BOUNDS:
    settings = default_settings("context", 1).changed(network={{"init_bound": bound}})
    for slot in range(1, {models} + 1):
        schedule, learner, _ = prepare_simulation(settings, slot)
        learner.learn(schedule.tables["learning"])
"""
FULL_SWEEP = """
from tempolearn.modeling import reproduce_context
reproduce_context({out!r}, "sweep", {models}, seed=1, jobs=1)
"""


def measure_resources(code):
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The run failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=50, help="for each of the 8 bounds")
    models = parser.parse_args().models
    with tempfile.TemporaryDirectory() as out:
        measure_resources(FULL_SWEEP.format(out=f"{out}/warm-up", models=1))  # compiles, if need be
        training = measure_resources(TRAINING.format(models=models))
        everything = measure_resources(FULL_SWEEP.format(out=f"{out}/timed", models=models))
    print(f"training {8 * models} networks: {training[0]:.1f} s, {training[1]:.0f} MB")
    print(f"with tests, lesions, figures and report: {everything[0]:.1f} s, {everything[1]:.0f} MB")
    print(f"ratio {everything[0] / training[0]:.2f}")


if __name__ == "__main__":
    main()
