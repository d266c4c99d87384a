"""The `Paradigm` definition of the context study."""

from pathlib import Path

from tempolearn.paradigm import Paradigm, StreamColumns, TaskSpec
from tempolearn.paradigms.context.design.audit import audit_schedule
from tempolearn.paradigms.context.design.schedule import (
    build_schedule_tables,
    draw_trials,
    list_factor_combinations,
)
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.inclusion import INCLUSION_RULES
from tempolearn.paradigms.context.stimuli import STIMULI
from tempolearn.paradigms.context.tables import FACTORS, QUESTIONS, RECONSTRUCTION_SLOTS, TABLES

TABLE_BY_NAME = {table.name: table for table in TABLES}

PARADIGM = Paradigm(
    name="context",
    title="Context-dependent statistical learning",
    settings_type=ContextSettings,
    tasks=(
        TaskSpec(
            "practice",
            (TABLE_BY_NAME["practice"],),
            f"{__package__}.tasks.learning:run_practice",
            role="practice",
        ),
        TaskSpec(
            "learning",
            (TABLE_BY_NAME["learning"],),
            f"{__package__}.tasks.learning:run_learning",
            frozenset({"sound"}),
            has_cue=lambda table, row: row["position"] == 2,
        ),
        TaskSpec(
            "afc", (TABLE_BY_NAME["afc"],), f"{__package__}.tasks.afc:run_afc", frozenset({"sound"})
        ),
        TaskSpec(
            "awareness",
            (TABLE_BY_NAME["awareness"],),
            f"{__package__}.tasks.awareness:run_awareness",
            frozenset({"mouse"}),
            role="supplementary",
            row_count=len(QUESTIONS),
        ),
        TaskSpec(
            "reconstruction",
            (TABLE_BY_NAME["reconstruction"], TABLE_BY_NAME["moves"]),
            f"{__package__}.tasks.reconstruction:run_reconstruction",
            frozenset({"mouse"}),
            role="supplementary",
            row_count=RECONSTRUCTION_SLOTS,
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
    quick_settings={"network": {"likelihood_networks": 1}},
    inclusion_rules=INCLUSION_RULES,
    stream_columns=StreamColumns("learning", "object", response="response"),
    choice_task=f"{__package__}.choices:CHOICE_TASK",
    list_gaze_targets=f"{__package__}.gaze:list_gaze_targets",
    timing_rules={
        "practice": f"{__package__}.timing_rules:find_spoiled_stream_trials",
        "learning": f"{__package__}.timing_rules:find_spoiled_learning_trials",
        "afc": f"{__package__}.timing_rules:find_spoiled_afc_trials",
    },
    simulator=f"{__package__}.synthetic.responses:SIMULATOR",
    analyzer=f"{__package__}.analysis.analyzer:ANALYZER",
    network_adapter=f"{__package__}.modeling.adapter:NETWORK_ADAPTER",
    reproduction=f"{__package__}.modeling.reproduce:reproduce_context",
)
