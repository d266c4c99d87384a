"""Learning of both rules in the game's RTs, which the paper does not report.

Trial 2 is the baseline of the high rule: every later first location is in a set that the game's
earlier trials imply, and all of them are reached from the centre. Those later first locations are
the baseline of the low rule, which fixes the second location within the same set.
"""

import numpy as np
import pandas as pd

from tempolearn.analysis.scoring import compute_subset_means, to_float_array
from tempolearn.analysis.stats.classical import t_test
from tempolearn.analysis.stats.results import Result, mark_beyond_paper
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import TRIALS_PER_GAME

RT_RULES = ("low", "high")
TRIAL_CLASSES = {"opening": FIRST_TRIALS[:1], "first": FIRST_TRIALS[1:], "second": SECOND_TRIALS}


def compute_rt_advantages(
    game: pd.DataFrame, prediction: pd.DataFrame, round_count: int
) -> dict[str, pd.DataFrame]:
    """Return each rule's RT advantage as participants × rounds.

    An advantage is 100 times a difference of mean log RTs, which is close to a percentage, so
    practice that speeds all trials by one factor leaves it unchanged. Missed and spoiled trials
    are omitted, and so are probed trials, for which the participant has stopped to predict.
    """
    game = game[np.isin(game["trial"], [*FIRST_TRIALS, *SECOND_TRIALS])]
    rt = to_float_array(game["response_time"])
    log_rt = 100 * np.log(np.where((rt > 0) & ~_select_probed(game, prediction), rt, np.nan))
    subsets = {name: np.isin(game["trial"], trials) for name, trials in TRIAL_CLASSES.items()}
    means = compute_subset_means(game, log_rt, subsets, ("participant_id", "round"))
    advantages = {
        "low": means["first"] - means["second"],
        "high": means["opening"] - means["first"],
    }
    return {
        rule: values.unstack("round").reindex(columns=range(1, round_count + 1)).astype(float)
        for rule, values in advantages.items()
    }


def compute_rt_growth(advantages: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return rt_growth_low and rt_growth_high: least-squares slopes over the rounds with data."""
    slopes = {}
    for rule, values in advantages.items():
        rounds = values * 0 + values.columns.to_numpy(dtype=float)
        centred = rounds.sub(rounds.mean(axis=1), axis=0)
        slopes[f"rt_growth_{rule}"] = (centred * values).sum(axis=1) / (centred**2).sum(axis=1)
    return pd.DataFrame(slopes, dtype=float)


def run_rt_tests(scores: pd.DataFrame) -> list[Result]:
    """Test the growth of each rule's RT advantage against zero."""
    return mark_beyond_paper(
        t_test(
            scores[f"rt_growth_{rule}"],
            0,
            f"rt_growth_{rule}",
            label=f"The growth of the {rule}-level rule's RT advantage, in percent per round,",
        )
        for rule in RT_RULES
    )


def _select_probed(game: pd.DataFrame, prediction: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows of `game` that have a row in `prediction`."""
    codes, participant_ids = pd.factorize(game["participant_id"])
    probe_codes = pd.Index(participant_ids).get_indexer(prediction["participant_id"])

    def encode_keys(trials: pd.DataFrame, participant_codes: np.ndarray) -> np.ndarray:
        games_played, trial = (to_float_array(trials[name]) for name in ("games_played", "trial"))
        return (games_played * TRIALS_PER_GAME + trial) * (
            len(participant_ids) + 1
        ) + participant_codes

    return np.isin(encode_keys(game, codes), encode_keys(prediction, probe_codes))
