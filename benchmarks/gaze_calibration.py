"""Measure how often each gaze test is significant, with and without planted effects.

    python benchmarks/gaze_calibration.py context --cohorts 200
    python benchmarks/gaze_calibration.py mole --cohorts 20 --planted

A few short sessions give the tracker's real messages. Each simulated participant gets a new eye on
one of them, whose ASC file is written, read, aligned, measured and scored as in `analyze`. An eye
without effects still looks around before onsets, and prefers some locations. Its pupil responds to
every stimulus, so `gaze_pupil` is never a null test.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from gaze.eyes import create_eye, create_screen, create_study

from tempolearn.analysis.gaze.statistics import list_contrasts, run_gaze_tests, score_gaze
from tempolearn.analysis.stats.results import build_results_table
from tempolearn.gaze.participant import measure_session
from tempolearn.testing.simulated_gaze import write_simulated_recording

SESSION_COUNT = 24
PLANTED_EFFECTS = {"anticipation": 0.4, "latency_gain_ms": 30, "pupil_gain": 0.02}
# Small designs in which each contrast still has enough trials.
DESIGNS = {
    "context": {"blocks": 1},
    "mole": {"rounds": 1, "games_per_round": 6, "last_round_probes": 1},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paradigm", choices=list(DESIGNS))
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--size", type=int, default=6, choices=range(2, SESSION_COUNT + 1))
    parser.add_argument("--planted", action="store_true")
    arguments = parser.parse_args()
    paradigm, options = arguments.paradigm, {"rate_hz": 100}
    rng, results, sessions = np.random.default_rng(1), [], []
    with TemporaryDirectory() as directory:
        study = create_study(Path(directory, "study"), paradigm, **DESIGNS[paradigm])
        table_name = study.definition.stream_columns.table
        for participant_id in (f"sub-{number}" for number in range(SESSION_COUNT)):
            screen = create_screen(paradigm, options)
            screen.run(study, participant_id, task=table_name)
            rows = study.table(table_name, participant_id)
            sessions.append((participant_id, rows, *screen.logs.popitem()))
        options |= PLANTED_EFFECTS if arguments.planted else {}
        for _ in range(arguments.cohorts):
            scores = []
            for index in rng.choice(SESSION_COUNT, arguments.size, replace=False):
                participant_id, rows, path, log = sessions[index]
                eye = create_eye(paradigm, seed=int(rng.integers(2**32)), **options)
                write_simulated_recording(path, log, eye)
                trials = measure_session(study, participant_id, 1, table_name, rows).trials
                scores.append(score_gaze(trials))
            results += run_gaze_tests(pd.DataFrame(scores), list_contrasts(trials))
    table = build_results_table(results).dropna(subset="p")
    summary = table.assign(significant=table["p"] < 0.05).groupby("test", sort=False)
    print(summary.agg({"p": "count", "estimate": ["mean", "sem"], "significant": "mean"}).round(4))


if __name__ == "__main__":
    main()
