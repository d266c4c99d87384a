"""Times status, merge and export beside what a lab's own script would do, in CPU seconds.

    python benchmarks/plain_scripts.py [PARTICIPANTS ...]

The scripts read the same tables with pandas, copy the directories, and save each table as TSV. They
check nothing.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tempolearn.data import Study, export_bids, merge_studies, study_status
from tempolearn.data.participants_file import write_participants
from tempolearn.synthetic import simulate


def measure_cpu_time(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def copy_first_participant(study, path):
    """Copy `study` with only its first participant, as the target of a merge."""
    participants = study.participants()
    other_ids = set(participants["participant_id"][1:])
    shutil.copytree(study.path, path, ignore=lambda _, names: other_ids & set(names))
    write_participants(path, study.paradigm, participants[:1])
    return path


def read_with_pandas(study):
    for name in study.definition.inclusion_rules.table_names:
        pd.concat(map(pd.read_csv, study.path.glob(f"sub-*/beh/*task-{name}_*.csv")))


def convert_with_pandas(study, output_directory):
    output_directory.mkdir()
    for path in study.path.glob("sub-*/beh/*.csv"):
        pd.read_csv(path).to_csv(
            output_directory / f"{path.stem}.tsv", sep="\t", index=False, na_rep="n/a"
        )


def run_benchmark(paradigm, participant_count, directory):
    study = simulate(
        Study.create(directory / "design", paradigm, 11), participant_count, directory / "study"
    )
    target = copy_first_participant(study, directory / "target")
    jobs = {
        "status": (lambda: study_status(study.path), lambda: read_with_pandas(study)),
        "status again": (lambda: study_status(study.path), lambda: read_with_pandas(study)),
        "merge": (
            lambda: merge_studies(target, study.path),
            lambda: shutil.copytree(study.path, directory / "copy"),
        ),
        "export": (
            lambda: export_bids(study.path, directory / "bids"),
            lambda: convert_with_pandas(study, directory / "tsv"),
        ),
    }
    for name, (command, script) in jobs.items():
        command_s, script_s = measure_cpu_time(command), measure_cpu_time(script)
        print(f"{paradigm}, {participant_count}, {name}: {command_s:.2f} against {script_s:.2f}")


if __name__ == "__main__":
    for paradigm in ("context", "mole"):
        for participant_count in map(int, sys.argv[1:] or [100]):
            with tempfile.TemporaryDirectory() as scratch:
                run_benchmark(paradigm, participant_count, Path(scratch))
