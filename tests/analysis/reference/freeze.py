"""Simulate the reference cohorts, and have R analyse their trials: python freeze.py [COHORT ...]

The trials are kept beside R's results, so the tests need neither R nor an unchanged simulator.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from tempolearn.design import default_settings
from tempolearn.paradigm import get_paradigm
from tempolearn.synthetic import choose_effects
from tempolearn.synthetic.cohort import plan_cohort

REFERENCE_DIRECTORY = Path(__file__).parent
CONTEXT = default_settings("context", 11).changed(design={"pairs": 160, "pairs_per_run": 20})
MOLE = default_settings("mole", 12)
COLUMNS = {
    "learning": ["block", "pair_type", "position", "correct", "response_time"],
    "afc": ["context", "trial_type", "correct", "confidence"],
    "prediction": ["round", "game", "games_played", "trial", "position", "congruence"],
    "similarity": ["trial_type", "correct"],
}
OPEN_CONTEXT = CONTEXT.changed(
    design={
        "conditions": ["unsignaled", "signaled", "tone"],
        "contexts": 3,
        "pairs": 240,
        "blocks": 2,
        "pairs_per_run": [10, 30],
    },
    overrides=[{"condition": "tone", "cue": {"type": "tone"}}],
)
# The columns of the cohorts for the analyses beyond the papers.
FURTHER_COLUMNS = {
    "learning": [*COLUMNS["learning"], "trial", "run", "context"],
    "afc": [*COLUMNS["afc"], "noticed"],
    "game": ["round", "games_played", "trial", "response_time"],
    "prediction": ["games_played", "trial"],
}
COHORTS = {
    "context_unequal": (CONTEXT, [*range(1, 17), 17, 19, 21, 23, 25], "paper", {}),
    "context_one_condition": (CONTEXT, range(1, 16, 2), "paper", {}),
    "mole_paper": (MOLE, range(1, 97), "paper", {"game_spread": 0.25}),
    "mole_null": (MOLE, range(1, 25), "none", {}),  # its fits are singular
    "mole_small": (MOLE, range(1, 8), "paper", {}),
    "context_further": (OPEN_CONTEXT, range(1, 36), "paper", {"switch_cost": 40}),
    "mole_further": (MOLE, range(1, 7), "paper", {"low_rt_growth": 0.5}),
}

for seed, (name, (settings, slots, effect, changes)) in enumerate(COHORTS.items()):
    if name not in (sys.argv[1:] or COHORTS):
        continue
    cohort, rng = plan_cohort(settings, slots), np.random.default_rng(seed)
    simulator = get_paradigm(settings.paradigm).load_simulator()
    tables = simulator.simulate_session(
        cohort, choose_effects(settings.paradigm, effect, changes), rng
    )
    (REFERENCE_DIRECTORY / name).mkdir(exist_ok=True)
    columns = FURTHER_COLUMNS if name.endswith("_further") else COLUMNS
    if "awareness" in tables:
        answers = tables["awareness"].query("question == 'noticed'").set_index("participant_id")
        noticed = (answers["answer"] == "yes").astype(int).rename("noticed")
        tables["afc"] = tables["afc"].join(noticed, on="participant_id")
    for task in sorted(tables.keys() & columns):
        trials = tables[task][["participant_id", *columns[task]]]
        trials = trials.join(
            cohort.participants.filter(["wording" if settings is MOLE else "condition"]),
            on="participant_id",
        )
        trials = trials.assign(
            spoiled=(rng.random(len(trials)) < 0.01) * (task != "afc"),
            source="synthetic",
        ).astype({"spoiled": int})
        trials.to_csv(
            REFERENCE_DIRECTORY / name / f"{task}.csv.gz",
            index=False,
            compression={"method": "gzip", "mtime": 0},
        )
    subprocess.run(["Rscript", "freeze.R", name], cwd=REFERENCE_DIRECTORY, check=True)
