"""The whack-a-mole study's exclusion rules."""

from collections.abc import Mapping
from itertools import groupby

import pandas as pd

from tempolearn.paradigm import InclusionRules
from tempolearn.paradigms.mole.design.settings import MoleSettings


def apply_inclusion_rules(
    settings: MoleSettings, tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return each participant's measures over unspoiled trials, and the failures by rule."""
    game, similarity, limits = tables["game"], tables["similarity"], settings.inclusion
    checks = similarity[similarity["trial_type"] == "attention"]
    is_timed_out = checks["correct"].isna() & bool(settings.scanner.repetition_time_s)
    passed = checks["correct"].mask(is_timed_out, 0).where(checks["spoiled"] == 0)
    no_response = game["response_time"].isna().astype(float).where(game["spoiled"] == 0)
    silent_game = no_response.groupby([game["participant_id"], game["games_played"]]).min() == 1
    attention = passed.groupby(checks["participant_id"]).mean()
    is_all_spoiled = checks["spoiled"].groupby(checks["participant_id"]).min() == 1
    missed = no_response.groupby(game["participant_id"]).mean()
    silent = silent_game.groupby("participant_id").apply(_count_longest_run)
    measures = pd.DataFrame({"attention": attention, "missed": missed, "silent_games": silent})
    return measures, {
        # Imported data may lack `correct`, and then passes.
        "attention": attention[(attention < limits.attention) | is_all_spoiled].map(
            lambda value: (
                "every attention check is spoiled"
                if pd.isna(value)
                else f"passed {value:.1%} of attention checks (needs {limits.attention:.0%})"
            )
        ),
        "missed": missed[~(missed <= limits.missed)].map(
            lambda value: (
                "every game trial is spoiled"
                if pd.isna(value)
                else f"missed {value:.1%} of trials (at most {limits.missed:.0%})"
            )
        ),
        "silent_games": silent[silent >= limits.silent_games].map(
            lambda value: f"no response in {value:.0f} games in a row"
        ),
    }


def _count_longest_run(flags: pd.Series) -> int:
    return max((len(list(run)) for flag, run in groupby(flags.tolist()) if flag), default=0)


INCLUSION_RULES = InclusionRules(
    ("game", "similarity"),
    apply_inclusion_rules,
    {"attention": "Attention checks passed", "missed": "Trials missed"},
    {"missed": 1, "silent_games": 1000},
)
