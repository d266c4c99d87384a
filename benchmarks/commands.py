"""Every batch command and its Python call, on three sizes of study. Prints a Markdown table.

    python benchmarks/commands.py [context|mole] [SIZE ...] [--only COMMAND ...]

Cold is a command's first run after installing, with empty caches of compiled code and fonts. Warm
is any later run. The Python call is timed in a process that has made it once before.
`status, first` has no cached verdicts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from itertools import count
from pathlib import Path

import psutil

from tempolearn.analysis import analyze, export_ratings
from tempolearn.data import (
    Study,
    export_bids,
    import_study,
    merge_studies,
    rename_participant,
    study_status,
    withdraw_participant,
)
from tempolearn.data.files import STATUS_CACHE_FILE, list_directory_ids
from tempolearn.learners import fit
from tempolearn.modeling import model_study
from tempolearn.synthetic import simulate

# Near the papers' sizes, but not their numbers, so that no default gets special treatment.
DESIGNS = {"context": {"pairs": 840, "blocks": 3, "pairs_per_run": 35}, "mole": {"rounds": 9}}
CACHES = ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")


def list_jobs(study, cohort, n, create_path):
    """Return by name two untimed functions: for the command's arguments, and for the same call."""
    first_id = list_directory_ids(cohort)[0]

    def create_merge_target():
        target = simulate(study, 1, create_path(), seed=2)
        rename_participant(target, "001", "first")
        return target.path

    def copy_cohort():
        return shutil.copytree(cohort, create_path(), ignore=shutil.ignore_patterns("derivatives"))

    def clear_status_cache():
        (cohort / STATUS_CACHE_FILE).unlink(missing_ok=True)
        return cohort

    @cache
    def export_cohort():
        export_bids(cohort, dataset := create_path())
        return dataset

    jobs = {
        "simulate": (
            lambda: ["simulate", study.path, "--n", n, "--out", create_path()],
            lambda: partial(simulate, study, n, create_path()),
        ),
        "status, first": (
            lambda: ["status", clear_status_cache()],
            lambda: partial(study_status, clear_status_cache()),
        ),
        "status": (lambda: ["status", cohort], lambda: partial(study_status, cohort)),
        "merge": (
            lambda: ["merge", create_merge_target(), cohort],
            lambda: partial(merge_studies, create_merge_target(), cohort),
        ),
        "export": (
            lambda: ["export", cohort, "--out", create_path()],
            lambda: partial(export_bids, cohort, create_path()),
        ),
        "import": (
            lambda: ["import", export_cohort(), "--out", create_path()],
            lambda: partial(import_study, export_cohort(), create_path()),
        ),
        "withdraw --erase": (
            lambda: ["withdraw", copy_cohort(), first_id, "--erase"],
            lambda: partial(withdraw_participant, copy_cohort(), first_id, erase=True),
        ),
        "analyze": (lambda: ["analyze", cohort], lambda: partial(analyze, cohort)),
        "fit": (lambda: ["fit", cohort], lambda: partial(fit, cohort)),
        "model": (
            lambda: ["model", cohort, "--out", create_path()],
            lambda: partial(model_study, cohort, create_path()),
        ),
    }
    if study.paradigm == "context":
        jobs["ratings export"] = (
            lambda: ["ratings", "export", delete_rating_sheets(cohort)],
            lambda: partial(export_ratings, delete_rating_sheets(cohort)),
        )
    return jobs


def delete_rating_sheets(cohort):
    for sheet in cohort.glob("ratings/*.xlsx"):
        sheet.unlink()
    return cohort


def time_command(arguments, caches):
    """Return the wall time in seconds and the peak memory in megabytes."""
    env = os.environ | {name: str(caches / name) for name in CACHES}
    env["PYTENSOR_FLAGS"] = f"base_compiledir={caches / 'pytensor'}"
    start, peak = time.perf_counter(), 0
    argv = [sys.executable, "-m", "tempolearn", *map(str, arguments)]
    process = psutil.Popen(argv, env=env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, peak / 1e6


def time_call(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(paradigm, sizes, command_names, directory):
    counter = count()

    def create_path():
        return directory / str(next(counter))

    print(f"--help: {time_command(['--help'], directory)[0]:.2f} s")
    print(
        f"init: {time_command(['init', create_path(), '--paradigm', paradigm], directory)[0]:.2f} s"
    )
    study, rows = Study.create(create_path(), paradigm, 1, design=DESIGNS[paradigm]), {}
    for n in sizes:
        for name, (arguments, prepare_call) in list_jobs(
            study, simulate(study, n, create_path()).path, n, create_path
        ).items():
            if command_names and name.split()[0].strip(",") not in command_names:
                continue
            caches = directory / f"caches-{name}".replace(" ", "-")
            if name not in rows:
                rows[name] = [f"{time_command(arguments(), caches)[0]:.1f}"]
                prepare_call()()
            wall, peak = time_command(arguments(), caches)
            rows[name].append(f"{wall:.1f} / {time_call(prepare_call()):.2f} / {peak:.0f}")
            print(name, n, rows[name][-1], file=sys.stderr, flush=True)
    print(
        f"| {paradigm} | cold, n = {sizes[0]} | " + " | ".join(f"n = {n:,}" for n in sizes) + " |"
    )
    print("| --- " * (len(sizes) + 2) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("paradigm", nargs="?", choices=DESIGNS)
    parser.add_argument("sizes", nargs="*", type=int, default=[6, 100, 1000])
    parser.add_argument("--only", nargs="+", default=[], metavar="COMMAND")
    options = parser.parse_args()
    for paradigm in [options.paradigm] if options.paradigm else DESIGNS:
        with tempfile.TemporaryDirectory() as temporary_directory:
            main(paradigm, options.sizes, options.only, Path(temporary_directory))
