"""`import`, `simulate --learner` and `fit`, run as commands on public and simulated data.

    python benchmarks/learner_commands.py data ASRT_DIRECTORY COMMUNITY_DIRECTORY
    python benchmarks/learner_commands.py recovery
    python benchmarks/learner_commands.py null [PARTICIPANTS]

The directories hold the event files of OpenNeuro ds003401 and ds004094.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from tempolearn.data import Study
from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.learners import compare_learners, summarize_slopes

MAPPINGS = Path(__file__).with_name("mappings")
NO_RECOVERY = ("--simulations", 0)


def run_command(*arguments):
    """Run `tempolearn`. Return its wall and CPU time, and the peak memory of all its processes."""
    start, before, peak = time.perf_counter(), os.times(), 0
    command = [sys.executable, "-m", "tempolearn", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            peak = max(peak, sum(item.memory_info().rss for item in processes))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    return f"{time.perf_counter() - start:.0f} s, {cpu_s:.0f} s of CPU, {peak / 1e6:.0f} MB"


def read_output(study, name):
    return pd.read_csv(study / "derivatives/fit" / f"{name}.csv")


def print_fit(title, study, *options):
    cost = run_command("fit", study, *options)
    fits, tests = read_output(study, "fits"), read_output(study, "comparisons")
    trial_count = read_output(study, "trial_counts").filter(like="_count").sum().sum()
    print(f"\n{title}: {fits['participant_id'].nunique()} participants, {trial_count:,} trials")
    table = fits.groupby("learner", sort=False)[["heldout_r2", "heldout_r2_gain", "slope"]].mean()
    table = table.join(tests.query("reference == 'baseline'").set_index("learner")[["t", "p_holm"]])
    table["slope_p_holm"] = read_output(study, "slopes").set_index("learner")["p_holm"]
    print(f"{table.round(4).to_string()}\n{cost}", flush=True)


def write_shuffled_study(source, out):
    """Copy a `sequence` study, with each participant's RTs permuted among their correct trials."""
    study, rng, participants = Study.open(source), np.random.default_rng(0), []
    for participant_id, rows in study.table("stream").groupby("participant_id"):
        usable = rows.index[rows["response_time"].notna() & (rows["correct"] != 0)]
        rows.loc[usable, "response_time"] = rng.permutation(rows.loc[usable, "response_time"])
        tables = {"stream": rows.drop(columns="participant_id")}
        participants.append(ImportedParticipant(participant_id, tables))
    return write_imported_study(out, study.settings, participants).path


def print_public_data(root, asrt_directory, community_directory):
    for name, source in {"asrt": asrt_directory, "community": community_directory}.items():
        run_command("import", source, "--out", root / name, "--mapping", MAPPINGS / f"{name}.toml")
    print_fit("asrt", root / "asrt")
    shuffled = write_shuffled_study(root / "asrt", root / "shuffled")
    print_fit("asrt, shuffled", shuffled, *NO_RECOVERY)
    print_fit("community", root / "community", *NO_RECOVERY)
    omitted = ("--omit", "recency", "--omit", "repetition")
    print_fit("community, without recency", root / "community", *omitted, *NO_RECOVERY)


def print_recovery(root):
    pair = ("bigram", "latent_context")
    run_command("init", root / "plan", "--paradigm", "context", "--seed", 1)
    for name, other in (pair, pair[::-1]):
        planted = ("--learner", name, "--set", "ms_per_bit=20")
        run_command("simulate", root / "plan", "--n", 200, "--out", root / name, *planted)
        run_command("fit", root / name, "--learner", name, "--learner", other, *NO_RECOVERY)
        fits = read_output(root / name, "fits").set_index(["learner", "participant_id"])
        shares = (fits.loc[name].select_dtypes(float) > fits.loc[other].select_dtypes(float)).mean()
        print(
            f"{name} beats {other} on its own data in {shares['log_evidence']:.1%} by evidence and "
            f"{shares['heldout_r2']:.1%} by held-out R². Population means:"
        )
        population = read_output(root / name, "population").query("term == 'mean'")
        print(population.iloc[:, :8].round(2).to_string(index=False), flush=True)


def print_null_rates(root, participant_count="1000"):
    """Fit one large study without learning, and test it in disjoint cohorts."""
    study = root / "null"
    run_command("init", root / "plan", "--paradigm", "context", "--seed", 1)
    size = ("--n", participant_count)
    run_command("simulate", root / "plan", *size, "--out", study, "--effect", "none")
    print_fit("No learning", study)
    fits = read_output(study, "fits")
    index, ids = pd.factorize(fits["participant_id"])
    for cohort_size in (10, 25):
        outcomes = [
            (
                (compare_learners(cohort).query("reference == 'baseline'")["winner"] != "").any(),
                (summarize_slopes(cohort)["p_holm"] < 0.05).any(),
            )
            for number, cohort in fits.groupby(index // cohort_size)
            if number < len(ids) // cohort_size
        ]
        paired, slope = np.sum(outcomes, axis=0)
        print(
            f"Of {len(outcomes)} cohorts of {cohort_size}, a learner wins the paired test in "
            f"{paired} and the slope test in {slope}."
        )


if __name__ == "__main__":
    parts = {"data": print_public_data, "recovery": print_recovery, "null": print_null_rates}
    with tempfile.TemporaryDirectory() as directory:
        parts[sys.argv[1]](Path(directory), *sys.argv[2:])
