"""The sequences of target locations, and their triplet labels."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from serial_reaction_time.settings import Settings
from tempolearn.design import Columns, Factors, Schedule, create_rng

LOCATIONS = (1, 2, 3, 4)
# Indices into the participant's pattern. Each cycle has every transition between two different
# locations once, and the two cycles have no triplet in common.
TRAINING_CYCLE = (2, 3, 1, 2, 0, 1, 0, 3, 2, 1, 3, 0)
TRANSFER_CYCLE = (2, 3, 0, 1, 3, 2, 0, 3, 1, 0, 2, 1)


def list_factor_combinations(settings: Settings) -> list[Factors]:
    """Cross the sequences with the 24 orders of the locations, such as 1243."""
    return [
        {"condition": sequence, "pattern": int("".join(map(str, pattern)))}
        for pattern in permutations(LOCATIONS)
        for sequence in settings.design.sequences
    ]


def build_schedule_tables(settings: Settings, slot: int, factors: Factors) -> dict[str, Columns]:
    """Return the trials of a participant's first session."""
    return _draw_trials(settings, factors, create_rng(settings.seed, slot, "locations"))


def redraw_trials(
    settings: Settings, first: Schedule, get_rng: Callable[[str], np.random.Generator]
) -> dict[str, Columns]:
    """Return new trials for a later session. The pattern is a factor, so it stays the same."""
    return _draw_trials(settings, first.factors, get_rng("locations"))


def _draw_trials(
    settings: Settings, factors: Factors, rng: np.random.Generator
) -> dict[str, Columns]:
    """Return the trials of one session, from arrays of blocks × trials."""
    design = settings.design
    pattern = np.array([int(digit) for digit in str(factors["pattern"])])
    shape = (design.block_count, design.warm_up_trials + design.sequence_trials)
    block, column = np.indices(shape)
    step = column - design.warm_up_trials
    location, trial_type = rng.choice(LOCATIONS, shape), np.where(step < 0, "warm_up", "random")
    if factors["condition"] == "fixed":
        phase = (step + rng.integers(12, size=(design.block_count, 1))) % 12
        is_transfer = block == design.block_count - 2
        cycle = np.where(is_transfer, *np.array([TRANSFER_CYCLE, TRAINING_CYCLE])[:, phase])
        location = np.where(step < 0, location, pattern[cycle])
        trial_type = np.select([step < 0, is_transfer], [trial_type, "transfer"], "pattern")
    elif factors["condition"] == "alternating":
        is_pattern = (step >= 0) & (step % 2 == 0)
        location = np.where(is_pattern, pattern[step // 2 % 4], location)
        trial_type = np.where(is_pattern, "pattern", trial_type)
    triplet = label_triplets(location, pattern, is_fixed=factors["condition"] == "fixed")
    columns = {
        "trial": np.arange(location.size) + 1,
        "epoch": block // design.blocks_per_epoch + 1,
        "block": block + 1,
        "location": location,
        "trial_type": trial_type,
        "triplet": np.where(step < 2, "unscored", triplet),
    }
    return {"srt": {name: values.ravel() for name, values in columns.items()}}


def label_triplets(location: np.ndarray, pattern: np.ndarray, is_fixed: bool) -> np.ndarray:
    """Label each trial by the triplet that it ends. A row's first two labels are meaningless."""
    first, second = np.roll(location, 2, axis=-1), np.roll(location, 1, axis=-1)
    predicted = np.zeros((5, 5), int)  # The frequent third location, by the first and second.
    if is_fixed:
        cycle = pattern[list(TRAINING_CYCLE)]
        predicted[cycle, np.roll(cycle, -1)] = np.roll(cycle, -2)
    else:
        predicted[pattern] = np.roll(pattern, -1)[:, None]
    is_return = location == first
    return np.select(
        [is_return & (location == second), is_return, location == predicted[first, second]],
        ["repetition", "trill", "high"],
        "low",
    )
