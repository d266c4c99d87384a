"""How a sweep scales from one core to all, and that its numbers stay the same.

    python benchmarks/sweep_scaling.py [--models 25]

It times the sweep behind Figures 4 and 5 by the clock, so it needs an idle machine.
"""

import argparse
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np

from tempolearn.design import default_settings
from tempolearn.modeling.paper import Simulation
from tempolearn.modeling.sweep import Workers, run_sweep
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.simulations import train_and_analyze


def time_sweep(models, jobs):
    settings, tasks = default_settings("context", 1), {}
    for series, bound in enumerate(INIT_BOUNDS):
        bounded = settings.changed(network={"init_bound": bound})
        for name, task in (
            Simulation(train_and_analyze, bounded, series).create_tasks(models).items()
        ):
            tasks[f"{bound}-{name}"] = task
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        results = run_sweep(tasks, Path(directory), Workers(jobs))
        seconds = time.perf_counter() - start
        return seconds, [np.append(each["accuracy"], each["measures"]) for each in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=25, help="for each of the 8 bounds")
    models, cores = parser.parse_args().models, joblib.cpu_count()
    time_sweep(1, 1)  # loads the compiled kernel
    runs = [(time_sweep(models, 1), time_sweep(models, cores)) for _ in range(2)]
    one, every = (min(pair[side][0] for pair in runs) for side in (0, 1))
    same = all(np.array_equal(a[1], b[1]) for a, b in runs)
    print(f"{8 * models} networks: {one:.1f} s on 1 core, {every:.1f} s on {cores}")
    print(f"speed-up {one / every:.2f}×; the same numbers: {same}")


if __name__ == "__main__":
    main()
