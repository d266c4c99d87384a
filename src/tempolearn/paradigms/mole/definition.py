"""The `Paradigm` definition of the whack-a-mole study."""

from pathlib import Path

from tempolearn.paradigm import Paradigm, StreamColumns, TaskSpec
from tempolearn.paradigms.mole.design.audit import audit_schedule
from tempolearn.paradigms.mole.design.rules import SECOND_TRIALS
from tempolearn.paradigms.mole.design.schedule import (
    build_schedule_tables,
    draw_trials,
    list_factor_combinations,
)
from tempolearn.paradigms.mole.design.settings import MoleSettings
from tempolearn.paradigms.mole.inclusion import INCLUSION_RULES
from tempolearn.paradigms.mole.stimuli import STIMULI
from tempolearn.paradigms.mole.tables import FACTORS, TABLES

TABLE_BY_NAME = {table.name: table for table in TABLES}

PARADIGM = Paradigm(
    name="mole",
    title="Whack-a-mole with rules at two timescales",
    settings_type=MoleSettings,
    tasks=(
        TaskSpec(
            "practice",
            (TABLE_BY_NAME["practice"],),
            f"{__package__}.tasks.rounds:run_practice",
            frozenset({"mouse", "sound"}),
            role="practice",
            accuracy_column="hit",
        ),
        TaskSpec(
            "game",
            (TABLE_BY_NAME["game"], TABLE_BY_NAME["prediction"]),
            f"{__package__}.tasks.rounds:run_rounds",
            frozenset({"mouse", "sound"}),
            has_cue=lambda table, row: table == "prediction" or row["trial"] in SECOND_TRIALS,
        ),
        TaskSpec(
            "similarity",
            (TABLE_BY_NAME["similarity"], TABLE_BY_NAME["clicks"]),
            f"{__package__}.tasks.similarity:run_similarity",
            frozenset({"mouse"}),
        ),
    ),
    list_factor_combinations=list_factor_combinations,
    build_schedule_tables=build_schedule_tables,
    instructions_path=Path(__file__).with_name("instructions.toml"),
    factor_columns=FACTORS,
    audit_schedule=audit_schedule,
    summarize_design=f"{__package__}.design.summary:summarize_design",
    redraw_trials=draw_trials,
    stimuli=STIMULI,
    inclusion_rules=INCLUSION_RULES,
    stream_columns=StreamColumns(
        "game", "location", correct=None, segment="games_played", cue="game"
    ),
    choice_task=f"{__package__}.choices:CHOICE_TASK",
    list_gaze_targets=f"{__package__}.gaze:list_gaze_targets",
    timing_rules={
        "practice": f"{__package__}.timing_rules:find_mistimed_targets",
        "game": f"{__package__}.timing_rules:find_spoiled_game_trials",
        "prediction": f"{__package__}.timing_rules:find_spoiled_probes",
    },
    simulator=f"{__package__}.synthetic.responses:SIMULATOR",
    analyzer=f"{__package__}.analysis.analyzer:ANALYZER",
    network_adapter=f"{__package__}.modeling.adapter:NETWORK_ADAPTER",
    show_welcome=f"{__package__}.tasks.rounds:show_welcome",
    record_click=f"{__package__}.tasks.clicks:record_click",
    reproduction=f"{__package__}.modeling.reproduce:reproduce_mole",
)
