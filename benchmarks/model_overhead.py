"""The time of context `model` against that of its networks' training alone, on up to 4 cores.

    python benchmarks/model_overhead.py [--participants 100]

Training alone is the kernel's CPU time inside the same run, divided by the number of cores. The
wall-clock ratio needs an idle machine; the ratio of CPU times does not. Imports are not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

import joblib

from tempolearn.data import Study
from tempolearn.modeling import model_study
from tempolearn.modeling.kernel import loops
from tempolearn.synthetic import simulate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--participants", type=int, default=100)
    participant_count = parser.parse_args().participants
    # With more cores, `model` uses processes, in which the kernel would not be timed.
    jobs = min(joblib.cpu_count(), 4)
    train_stream, durations = loops.train_stream, []

    def time_training(*arguments):
        start = time.thread_time()
        train_stream(*arguments)
        durations.append(time.thread_time() - start)

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        design = Study.create(directory / "design", "context", 1)
        warm_up = simulate(design, 1, directory / "one")
        model_study(warm_up, directory / "warm-up", settings={"likelihood_networks": 0})
        cohort = simulate(design, participant_count, directory / "cohort")
        time_training.signatures = train_stream.signatures
        loops.train_stream = time_training
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        model_study(cohort, directory / "networks", jobs=jobs)
        wall, cpu = time.perf_counter() - wall_start, time.process_time() - cpu_start
    training = sum(durations)
    print(f"training {len(durations):,} networks: {training:.1f} CPU s")
    print(f"model: {cpu:.1f} CPU s, ratio {cpu / training:.2f}")
    print(f"model on {jobs} cores: {wall:.1f} s, ratio {wall * jobs / training:.2f}")


if __name__ == "__main__":
    main()
