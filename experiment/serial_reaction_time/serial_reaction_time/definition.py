"""The object that the entry point names."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from serial_reaction_time import schedule
from serial_reaction_time.settings import Settings
from serial_reaction_time.tables import AWARENESS, PATTERN, TRIALS
from tempolearn.paradigm import InclusionRules, Paradigm, StreamColumns, TaskSpec


def apply_inclusion_rules(
    settings: Settings, tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return each participant's accuracy, and a reason for each one below the minimum."""
    trials, minimum = tables["srt"].query("spoiled == 0"), settings.inclusion.accuracy
    accuracy = trials.groupby("participant_id")["correct"].mean().rename("accuracy")
    reasons = accuracy[accuracy < minimum].map(lambda a: f"{a:.1%} correct (needs {minimum:.0%})")
    return accuracy.to_frame(), {"accuracy": reasons}


PARADIGM = Paradigm(
    name="serial_reaction_time",
    title="Serial reaction time",
    settings_type=Settings,
    tasks=(
        TaskSpec(
            "srt",
            (TRIALS,),
            f"{__package__}.tasks:run_blocks",
            has_cue=lambda table, row: row["triplet"] != "unscored",
            response_key_count=4,
        ),
        TaskSpec(
            "awareness",
            (AWARENESS,),
            f"{__package__}.tasks:ask_awareness",
            role="supplementary",
            row_count=1,
        ),
    ),
    list_factor_combinations=schedule.list_factor_combinations,
    build_schedule_tables=schedule.build_schedule_tables,
    redraw_trials=schedule.redraw_trials,
    instructions_path=Path(__file__).with_name("instructions.toml"),
    factor_columns=(PATTERN,),
    inclusion_rules=InclusionRules(("srt",), apply_inclusion_rules, {"accuracy": "Correct trials"}),
    stream_columns=StreamColumns("srt", "location", response="response"),
    list_gaze_targets=f"{__package__}.gaze:list_gaze_targets",
    simulator=f"{__package__}.synthetic:SIMULATOR",
    analyzer=f"{__package__}.analysis:ANALYZER",
)
