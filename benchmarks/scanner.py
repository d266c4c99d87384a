"""nilearn recovers effects that are planted in simulated BOLD, from an exported session.

python benchmarks/scanner.py    # needs nilearn
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import make_first_level_design_matrix, run_glm
from scipy.signal import fftconvolve, lfilter
from scipy.stats import gamma

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rig.scanner import ButtonBoxParticipant, Operator

from tempolearn.data import Study, export_bids
from tempolearn.data.design_description import describe_design
from tempolearn.design import make_schedule
from tempolearn.learners import fit
from tempolearn.testing import SimulatedScreen

INTERVAL_S, DUMMY_COUNT, VOLUME_COUNT, VOXEL_COUNT, STEP_S = 1.5, 4, 716, 500, 0.01
CONDITION_EFFECT, SURPRISAL_EFFECT, NOISE_SD, AUTOCORRELATION = 0.5, 0.2, 0.3, 0.3


def simulate_signal(onsets, amplitudes):
    """Return the BOLD response to objects of 1.2 s at each volume, without nilearn's code."""
    neural, times = np.zeros(round(VOLUME_COUNT * INTERVAL_S / STEP_S)), np.arange(0, 32, STEP_S)
    for onset, amplitude in zip(onsets, amplitudes, strict=True):
        neural[round(onset / STEP_S) : round((onset + 1.2) / STEP_S)] += amplitude
    hrf = gamma.pdf(times, 6) - gamma.pdf(times, 16) / 6
    return fftconvolve(neural, hrf / hrf.sum())[: len(neural) : round(INTERVAL_S / STEP_S)]


def build_design(events):
    volume_times = np.arange(VOLUME_COUNT) * INTERVAL_S
    return make_first_level_design_matrix(volume_times, events, "spm", high_pass=1 / 128)


def main(directory):
    scanner = {"repetition_time_s": INTERVAL_S, "dummy_volumes": DUMMY_COUNT}
    study = Study.create(
        directory / "study", "context", seed=1, sessions=[{"tasks": ["learning"]}], scanner=scanner
    )
    start = time.process_time()
    plan = pd.DataFrame(make_schedule(study.settings, 1).tables["learning"])
    print(
        f"A schedule takes {time.process_time() - start:.2f} s.", *describe_design(study.settings)
    )
    operator = Operator(ButtonBoxParticipant(), INTERVAL_S, VOLUME_COUNT + DUMMY_COUNT)
    screen = operator.screen = SimulatedScreen(operator)
    print(screen.run(study))
    fit(study, "bigram", population=[], simulations=0)
    export_bids(study, directory / "bids", learner="bigram")

    # The brain follows the screen and the scanner's own pulses, not the exported onsets.
    plan["shown"] = [onset for onset, scene in screen.shown_scenes if len(scene) == 5]
    rng, totals = np.random.default_rng(1), {}
    paths = sorted((directory / "bids/sub-1/func").glob("*.tsv"))
    for path, first_pulse, (_, block) in zip(
        paths, operator.first_pulse_times, plan.groupby("block"), strict=True
    ):
        events = pd.read_csv(path, sep="\t")
        bits = events["learner_surprisal"] - events["learner_surprisal"].mean()
        is_planted = ((block["pair_type"] == "dependent") & (block["position"] == 2)).to_numpy()
        onsets = block["shown"] - first_pulse - DUMMY_COUNT * INTERVAL_S
        amplitudes = 1 + CONDITION_EFFECT * is_planted + SURPRISAL_EFFECT * bits
        signals = [simulate_signal(onsets, each) for each in (amplitudes, np.ones(len(onsets)))]
        noise = rng.normal(0, NOISE_SD, (VOLUME_COUNT, 2 * VOXEL_COUNT))
        bold = np.repeat(signals, VOXEL_COUNT, axis=0).T + lfilter(
            [1], [1, -AUTOCORRELATION], noise, 0
        )

        conditions = events[["onset", "duration", "trial_type"]].assign(modulation=1.0)
        modulated = conditions.assign(trial_type="surprisal", modulation=bits)
        design = build_design(pd.concat([conditions, modulated]))
        description = json.loads(path.with_suffix(".json").read_bytes())["ScannerRun"]
        contrast = description["Contrasts"]["dependent_vs_independent"]
        model = run_glm(bold, design.to_numpy())
        for name, weights in {"condition": contrast, "surprisal": {"surprisal": 1}}.items():
            result = compute_contrast(*model, [weights.get(c, 0) for c in design], "t")
            totals[name] = totals[name] + result if name in totals else result

        plain = build_design(conditions)
        vector = np.array([contrast.get(column, 0) for column in plain])
        print(
            f"{path.name}: onset error {np.abs(events['onset'] - onsets.to_numpy()).max():.5f} s; "
            f"efficiency {description['DesignEfficiency']['dependent_vs_independent']:.2f}, and "
            f"{1 / (vector @ np.linalg.inv(plain.T @ plain) @ vector):.2f} from nilearn's design"
        )
    for name, planted in {"condition": CONDITION_EFFECT, "surprisal": SURPRISAL_EFFECT}.items():
        effects = totals[name].effect_size().reshape(2, -1).mean(axis=1) / len(paths)
        rates = (totals[name].p_value() < 0.05).reshape(2, -1).mean(axis=1)
        print(
            f"{name}: planted {planted}, found {effects[0]:.3f}, p < .05 in {rates[0]:.1%} of "
            f"voxels. Null voxels: {effects[1]:.3f}, {rates[1]:.1%}."
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
