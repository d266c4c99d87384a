import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tempolearn
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.modeling.checkpoints import open_checkpoint_directory
from tempolearn.modeling.sweep import Workers, run_sweep
from tempolearn.paradigms.context.modeling.simulations import train_and_analyze
from tempolearn.paradigms.mole.modeling.simulations import measure_trajectories

# At a bound of 1.4 training is chaotic, so the smallest difference between workers would show.
CHAOTIC = default_settings("context", 12).changed(network={"init_bound": 1.4})
TASKS = {f"context-{n}": partial(train_and_analyze, CHAOTIC, n) for n in range(1, 6)}
TASKS["mole"] = partial(measure_trajectories, default_settings("mole", 12), 1, [2])


@pytest.fixture(scope="module")
def single_core_results(tmp_path_factory):
    return list(run_sweep(TASKS, tmp_path_factory.mktemp("sweep"), Workers(1)))


@pytest.mark.parametrize("jobs", [2, 5], ids=["threads", "threads in two processes"])
def test_results_are_independent_of_job_count(jobs, single_core_results, tmp_path, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr("tempolearn.modeling.sweep.MAX_PROCESSES", 2)
    np.testing.assert_equal(list(run_sweep(TASKS, tmp_path, Workers(jobs))), single_core_results)


def test_dask_results_match_single_core(single_core_results, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    monkeypatch.setattr("tempolearn.parallel.MAX_SUBMITTED_CALLS", 2)
    private = {"host": "127.0.0.1", "dashboard_address": None}
    private["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **private) as cluster:
        results = list(run_sweep(TASKS, tmp_path, Workers(scheduler=cluster.scheduler_address)))
        with Client(cluster) as client:
            ran = client.run(lambda dask_worker: dask_worker.state.executed_count)
    np.testing.assert_equal(results, single_core_results)
    assert sum(ran.values()) == len(TASKS)


def test_sweep_rejects_invalid_scheduler_address(tmp_path):
    with pytest.raises(UserError, match="No Dask scheduler answers at 'nonsense://here'"):
        run_sweep(TASKS, tmp_path, Workers(scheduler="nonsense://here"))


def test_resume_reruns_only_missing_or_truncated_results(tmp_path):
    ran = []

    def task(n):
        ran.append(n)
        if len(ran) == 4:
            raise KeyboardInterrupt
        return {"n": np.array(n)}

    tasks = {str(n): partial(task, n) for n in range(5)}
    with pytest.raises(KeyboardInterrupt):
        run_sweep(tasks, tmp_path, Workers(1))
    (tmp_path / "1.npz").write_bytes((tmp_path / "1.npz").read_bytes()[:40])
    assert [result["n"] for result in run_sweep(tasks, tmp_path, Workers(1))] == [0, 1, 2, 3, 4]
    assert ran == [0, 1, 2, 3, 1, 3, 4]


def test_checkpoint_directory_rejects_other_runs(tmp_path):
    def claim(out="run", **changes):
        return open_checkpoint_directory(
            tmp_path / out, {"command": "a", "seed": 1, "people": None} | changes
        )

    with claim(), pytest.raises(UserError, match="Another run is writing"), claim():
        pass
    with claim(people="added later"):
        pass
    for changes, message in (
        ({"people": "added later", "seed": 2}, "seed was 1 and is now 2"),
        ({"people": "others"}, "people was added later and is now others"),
        ({"command": "b"}, "it was `a`"),
        ({"out": "."}, "holds other data"),
    ):
        with pytest.raises(UserError, match=message), claim(**changes):
            pass


def test_kernel_is_cached_for_read_only_install(tmp_path):
    """A file in the place of __pycache__ stops even an administrator, as permissions would not."""
    package = tmp_path / "site" / "tempolearn"
    shutil.copytree(
        Path(tempolearn.__file__).parent,
        package,
        ignore=shutil.ignore_patterns("__pycache__", "assets"),
    )
    (package / "modeling" / "kernel" / "__pycache__").touch()
    (package / "modeling" / "kernel" / "example.py").write_text(
        "from .compiling import jit_entry_point\n"
        "@jit_entry_point\ndef double(x):\n    return 2 * x\n",
        encoding="utf-8",
    )
    code = "from tempolearn.modeling.kernel.example import double as f\n"
    code += "print(f(2), len(f.stats.cache_hits))"

    def run(home):
        environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(home))
        environment["PYTHONPATH"] = str(package.parent)
        return subprocess.check_output([sys.executable, "-c", code], env=environment).split()

    assert [run(tmp_path / "home"), run(tmp_path / "home")] == [[b"4", b"0"], [b"4", b"1"]]
    with (package / "modeling" / "kernel" / "cells.py").open("a", encoding="utf-8") as source:
        source.write("# edited\n")
    assert run(tmp_path / "home") == [b"4", b"0"]
    assert run(package / "errors.py")[0] == b"4"  # no home to write to either
