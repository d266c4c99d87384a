"""Check `import` against the published figures of three public data sets, and time it.

    python benchmarks/importing.py DATA_DIRECTORY
    python benchmarks/importing.py --participants 100 1000

DATA_DIRECTORY has the subdirectories asrt, community and builder; see docs/importing.md. Each
timing is the CPU time of a fresh process, without its imports, beside a plain pandas script.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from tempolearn.data import Study, import_study
from tempolearn.data.importing.mapping import load_mapping

MAPPINGS = Path(__file__).with_name("mappings")
TRIAL_COUNT = 1600


def import_with_pandas(source, out, mapping_path):
    """Select, rename, number and write each participant's rows, without any validation."""
    mapping = load_mapping(mapping_path).tables["stream"]
    headers = {*mapping.columns.values(), *mapping.required_columns}
    frames = []
    for path in sorted(source.glob(mapping.files[0])):
        frame = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",", usecols=headers)
        frame = frame.dropna(subset=list(mapping.required_columns))
        columns = {name: frame[header] for name, header in mapping.columns.items()}
        frames.append(pd.DataFrame({"participant_id": path.name.split("_")[0]} | columns))
    out.mkdir()
    for participant_id, trials in pd.concat(frames).groupby("participant_id"):
        times = trials["response_time"] / (1000 if mapping.response_time_unit == "ms" else 1)
        trials = trials.assign(trial=range(1, len(trials) + 1), response_time=times)
        trials.to_csv(out / f"{participant_id}.csv", index=False, na_rep="n/a")


def measure_call(function, *arguments):
    """Return the CPU seconds of the call, and the process's peak memory in MB."""
    start = time.process_time()
    function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def compare_speed(label, source, out, mapping_path):
    figures = []
    for function, target in ((import_study, out), (import_with_pandas, out.with_suffix(".plain"))):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(
                measure_call, function, source, target, mapping_path
            ).result()
        figures.append(f"{function.__name__} {seconds:.2f} s, {peak:.0f} MB")
    print(f"{label}: {'; '.join(figures)}")


def check_public_data(data_directory, work_directory):
    studies = {}
    for name in ("asrt", "community", "builder"):
        out = work_directory / name
        compare_speed(name, data_directory / name, out, MAPPINGS / f"{name}.toml")
        studies[name] = Study.open(out)
    from tempolearn.analysis import analyze

    for name, study in studies.items():
        trials = study.table("stream")
        print(f"{name}: {trials['participant_id'].nunique()} participants, {len(trials):,} trials")
    effect = analyze(studies["asrt"]).statistics.set_index("test").loc["type_effect"]
    test = f"t({effect.df:.0f}) = {effect.statistic:.2f}"
    print(f"asrt: {effect.label} is {effect.estimate:.2f} ms, {test}")
    times = studies["builder"].table("stream").groupby("participant_id")["response_time"]
    print(times.agg(["size", "count", "median"]).round(6))


def check_scaling(participant_count, work_directory):
    """Time simulated data in a file per participant, and in one file."""
    rng, source = np.random.default_rng(0), work_directory / f"source-{participant_count}"
    (source / "separate").mkdir(parents=True)
    with (source / "all.csv").open("w") as joined:
        for number in range(participant_count):
            columns = {
                "participant_id": number,
                "block": np.arange(TRIAL_COUNT) // 100,
                "stimulus": rng.integers(1, 9, TRIAL_COUNT),
                "correct": rng.binomial(1, 0.95, TRIAL_COUNT),
                "response_time": rng.lognormal(-0.8, 0.3, TRIAL_COUNT).round(4),
            }
            text = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")
            (source / "separate" / f"{number}.csv").write_text(text)
            joined.write(text.partition("\n")[2] if number else text)
    for index, pattern in enumerate(("separate/*.csv", "all.csv")):
        lines = ['paradigm = "sequence"', 'source = "synthetic"', "[tables.stream]"]
        lines += [f'files = "{pattern}"', *(f'columns.{name} = "{name}"' for name in columns)]
        (mapping_path := source / "mapping.toml").write_text("\n".join(lines))
        out = work_directory / f"study-{participant_count}-{index}"
        compare_speed(f"{participant_count:,} participants, {pattern}", source, out, mapping_path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, nargs="?")
    parser.add_argument("--participants", type=int, nargs="*", default=[])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for count in arguments.participants:
            check_scaling(count, Path(directory))
        if arguments.data_directory:
            check_public_data(arguments.data_directory, Path(directory))
