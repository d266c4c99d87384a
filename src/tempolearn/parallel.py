"""Running independent calls on local processes or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from tempolearn.errors import UserError

ResultT = TypeVar("ResultT")

MAX_SUBMITTED_CALLS = 2000  # bounds the results that wait on a cluster
CONNECT_TIMEOUT_S = 10


def count_jobs(jobs: int | None) -> int:
    """Return the number of cores to use. None and -1 mean all, and more than all means all."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise UserError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use all.")
    core_count = joblib.cpu_count()
    return core_count if jobs is None or jobs == -1 else min(jobs, core_count)


def run_on_cluster(calls: Iterable[Callable[[], ResultT]], address: str) -> Iterator[ResultT]:
    """Yield the result of each call as it finishes on the Dask cluster at `address`.

    joblib is not used, since it would size the run by the workers that are up at its start.
    """
    from distributed import Client, as_completed

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at '{address}' ({error}). Give the address that the "
            "scheduler printed, or leave out --scheduler to use this computer."
        ) from error
    with client:
        futures = (client.submit(_run_call, call, pure=False) for call in calls)
        running = as_completed(list(islice(futures, MAX_SUBMITTED_CALLS)), loop=client.loop)
        for future in running:
            running.update(list(islice(futures, 1)))
            yield future.result()


def run_in_batches(
    batches: Sequence[Sequence[Callable[[], ResultT]]], process_count: int, scheduler: str | None
) -> Iterator[tuple[int, list[ResultT]]]:
    """Yield each batch's index and results as it finishes. Each batch computes on one thread.

    Without a `scheduler`, a `process_count` of 1 runs the batches in this process.
    """
    calls = (partial(_run_batch, index, batch) for index, batch in enumerate(batches))
    if scheduler is not None:
        return run_on_cluster(calls, scheduler)
    pool = joblib.Parallel(process_count, "loky", return_as="generator_unordered", max_nbytes=None)
    return pool(joblib.delayed(call)() for call in calls)


def _run_call(call: Callable[[], ResultT]) -> ResultT:
    return call()


def _run_batch(index: int, calls: Sequence[Callable[[], ResultT]]) -> tuple[int, list[ResultT]]:
    with threadpool_limits(1, "blas"):
        return index, [call() for call in calls]
