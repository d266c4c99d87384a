"""The `sequence` paradigm."""

from pathlib import Path
from typing import NoReturn

from tempolearn.errors import UserError
from tempolearn.paradigm import Paradigm, StreamColumns, TaskSpec
from tempolearn.paradigms.sequence.design.settings import SequenceSettings
from tempolearn.paradigms.sequence.inclusion import INCLUSION_RULES
from tempolearn.paradigms.sequence.tables import STREAM


def refuse_session(*_arguments: object) -> NoReturn:
    raise UserError(
        "The paradigm 'sequence' has no design to run or simulate: it holds data from other "
        "software. Make such a study with `tempolearn import`."
    )


PARADIGM = Paradigm(
    name="sequence",
    title="Sequence learning",
    settings_type=SequenceSettings,
    tasks=(TaskSpec("stream", (STREAM,), refuse_session),),
    list_factor_combinations=refuse_session,
    build_schedule_tables=refuse_session,
    redraw_trials=refuse_session,
    instructions_path=Path(__file__).with_name("instructions.toml"),
    inclusion_rules=INCLUSION_RULES,
    stream_columns=StreamColumns("stream", "stimulus", response="response"),
    analyzer=f"{__package__}.analysis.analyzer:ANALYZER",
    is_import_only=True,
)
