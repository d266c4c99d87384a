"""The contrasts of a scanned context study, and the jitter and length of its runs."""

import numpy as np
from numpy.typing import NDArray

from tempolearn.design.efficiency import Contrasts, choose_efficient_onsets, compute_efficiency
from tempolearn.design.schedule import Columns
from tempolearn.paradigms.context.design.settings import ContextSettings

JITTER_CANDIDATE_COUNT = 100
CONFIRMATION_S = 0.2
LEARNING_CONTRASTS: Contrasts = {
    "dependent_vs_independent": {"dependent_position_2": 1, "independent_position_2": -1},
    "second_vs_first": {
        f"{pair_type}_position_{position}": weight
        for pair_type in ("dependent", "independent")
        for position, weight in ((1, -0.5), (2, 0.5))
    },
}


def choose_jitter(
    settings: ContextSettings, trials: Columns, candidates_ms: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return, block by block, the most efficient row of `candidates_ms`."""
    chosen = []
    for rows in _list_block_rows(trials):
        onsets = _compute_onsets(settings, candidates_ms[:, rows])
        best = choose_efficient_onsets(onsets, *_describe_events(settings, trials, rows))
        chosen.append(candidates_ms[best, rows])
    return np.concatenate(chosen)


def compute_mean_efficiency(
    settings: ContextSettings, trials: Columns, jitter_ms: NDArray[np.float64]
) -> dict[str, float]:
    """Return each contrast's mean efficiency over the blocks that have its trial types."""
    values: dict[str, list[float]] = {}
    for rows in _list_block_rows(trials):
        onsets = _compute_onsets(settings, jitter_ms[rows])
        efficiencies = compute_efficiency(onsets, *_describe_events(settings, trials, rows))
        for name, value in efficiencies.items():
            values.setdefault(name, []).append(value)
    return {name: float(np.mean(each)) for name, each in values.items()}


def compute_afc_trial_duration(settings: ContextSettings) -> float:
    """Return the fixed length, in seconds, of a scanned 2AFC trial with its fixation."""
    responses_s = 2 * settings.scanner.response_window_s + CONFIRMATION_S
    return settings.timing.ready_ms / 1000 + settings.lead_in_s + responses_s


def _list_block_rows(trials: Columns) -> list[NDArray[np.intp]]:
    return [np.flatnonzero(trials["block"] == block) for block in np.unique(trials["block"])]


def _compute_onsets(
    settings: ContextSettings, jitter_ms: NDArray[np.float64]
) -> NDArray[np.float64]:
    timing = settings.timing
    intervals_ms = timing.stimulus_ms + timing.fixation_ms + jitter_ms
    return (timing.ready_ms + intervals_ms.cumsum(axis=-1) - intervals_ms) / 1000


def _describe_events(settings: ContextSettings, trials: Columns, rows: NDArray[np.intp]) -> tuple:
    """Return the arguments of `compute_efficiency` that follow the onsets."""
    cells = zip(trials["pair_type"][rows], trials["position"][rows], strict=True)
    trial_types = np.array([f"{pair_type}_position_{position}" for pair_type, position in cells])
    return settings.timing.stimulus_ms / 1000, trial_types, LEARNING_CONTRASTS, settings.scanner
