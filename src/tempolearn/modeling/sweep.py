"""Running many networks: on every core or a Dask cluster, and resumably.

Each task seeds itself and computes on one thread, so the numbers do not depend on the worker.
"""

import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from numbers import Integral
from pathlib import Path

import joblib
import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from tempolearn.modeling.arguments import require_type
from tempolearn.parallel import count_jobs, run_on_cluster
from tempolearn.progress import track_progress
from tempolearn.text_files import rename_atomically

Arrays = dict[str, np.ndarray]
Task = Callable[[], Arrays]

# Threads start immediately and share one torch, but contend for the GIL between kernel calls.
# More cores than this are shared among a few processes, each of which costs 0.3 GB.
MAX_THREADS = MAX_PROCESSES = 4


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on `jobs` cores (None is all), or on the Dask cluster at `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None
    threads: bool = True  # False for tasks that use torch's global generator

    def __post_init__(self) -> None:
        require_type("jobs", self.jobs, Integral | None, "an integer or None")
        require_type("scheduler", self.scheduler, str | None, "the address of a Dask scheduler")
        count_jobs(self.jobs)

    def run(self, tasks: Mapping[str, Task]) -> Generator[tuple[str, Arrays], None, None]:
        """Yield each task's name and result as it finishes."""
        if self.scheduler is not None:
            calls = (partial(_run_task, *item) for item in tasks.items())
            yield from run_on_cluster(calls, self.scheduler)
            return
        jobs = min(count_jobs(self.jobs), len(tasks))
        if self.threads and jobs <= MAX_THREADS:
            yield from _run_on_threads(tasks.items(), jobs)
            return
        processes = min(jobs, MAX_PROCESSES) if self.threads else jobs
        pool = joblib.Parallel(processes, "loky", return_as="generator_unordered")
        for results in pool(_create_batches(tasks, jobs, processes)):
            yield from results


def _run_on_threads(
    tasks: Iterable[tuple[str, Task]], threads: int
) -> Iterator[tuple[str, Arrays]]:
    with _limit_to_one_thread():
        pool = joblib.Parallel(threads, "threading", return_as="generator_unordered")
        yield from pool(joblib.delayed(_run_task)(*item) for item in tasks)


def _run_batch(tasks: list[tuple[str, Task]], threads: int) -> list[tuple[str, Arrays]]:
    return list(_run_on_threads(tasks, threads))


def _create_batches(tasks: Mapping[str, Task], jobs: int, processes: int) -> Iterator:
    """Yield calls for worker processes, each with one task per thread of that process."""
    pending = iter(tasks.items())
    for threads in cycle((jobs + k) // processes for k in range(processes)):
        if not (batch := list(islice(pending, threads))):
            return
        yield joblib.delayed(_run_batch)(batch, threads)


def run_sweep(
    tasks: Mapping[str, Task], directory: Path, workers: Workers, description: str = "Training"
) -> Iterator[Arrays]:
    """Run the tasks without a result in `directory`, then read all results lazily, in order.

    A task's name is the path of its result, relative to `directory` and without a suffix.
    """
    directory.mkdir(parents=True, exist_ok=True)
    pending = {name: task for name, task in tasks.items() if not _is_saved(directory, name)}
    if pending:
        with closing(workers.run(pending)) as finished:
            for name, result in track_progress(finished, description, len(pending)):
                path = directory / f"{name}.npz"
                temporary_path = path.with_name("draft.npz")
                np.savez(temporary_path, **result)  # type: ignore[arg-type]
                rename_atomically(temporary_path, path)
    return (_read_result(directory / f"{name}.npz") for name in tasks)


def is_complete(tasks: Mapping[str, Task], directory: Path) -> bool:
    return all(_is_saved(directory, name) for name in tasks)


def _is_saved(directory: Path, name: str) -> bool:
    """Return whether the result is complete. A power failure can leave a truncated file."""
    return zipfile.is_zipfile(directory / f"{name}.npz")


def _read_result(path: Path) -> Arrays:
    with np.load(path) as saved:
        return dict(saved)


def _run_task(name: str, task: Task) -> tuple[str, Arrays]:
    with _limit_to_one_thread():
        return name, task()


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _limit_to_one_thread() -> Iterator[None]:
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _get_threadpool_controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(thread_count)
