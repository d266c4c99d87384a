"""Effects that the paper does not report. They are 0 by default, and change no other draw."""

import numpy as np
import pandas as pd

SWITCH_COST_PAIRS = 5


def select_switch_cost_trials(learning: pd.DataFrame) -> np.ndarray:
    """Return a mask of the dependent second items in the first pairs after a context switch."""
    run, row = learning["run"].to_numpy(), np.arange(len(learning))
    run_start = np.maximum.accumulate(np.where(np.diff(run, prepend=0) != 0, row, 0))
    is_target = (learning["position"] == 2) & (learning["pair_type"] == "dependent")
    return is_target.to_numpy() & (run > 1) & (row - run_start < 2 * SWITCH_COST_PAIRS)


def apply_explicit_knowledge(
    afc: pd.DataFrame, aware_ids: pd.Series, proportion: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `afc` with `proportion` of the dependent trials of `aware_ids` set to correct."""
    is_known = (
        afc["participant_id"].isin(aware_ids)
        & (afc["trial_type"] != "independent")
        & (rng.spawn(1)[0].random(len(afc)) < proportion)
    )
    return afc.assign(
        correct=afc["correct"].mask(is_known, 1), choice=afc["choice"].mask(is_known, afc["target"])
    )
