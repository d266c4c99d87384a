"""The columns of a sequence study's table."""

from tempolearn.schema import (
    OPTIONAL,
    RUN,
    SPOILED,
    SURPRISAL,
    Table,
    declare_count,
    declare_flag,
    declare_label,
    declare_response_time,
    declare_seconds,
)

STREAM = Table(
    "stream",
    "A row per stimulus, in the order of presentation.",
    (
        declare_seconds("onset", "The stimulus onset, on the clock of its run.", optional=True),
        declare_seconds("duration", "How long the stimulus was shown.", optional=True),
        declare_count("trial", "The trial's number in the session."),
        RUN,
        declare_count(
            "block",
            "The uninterrupted part of the stream, counted through the session.",
            optional=True,
            default=1,
        ),
        declare_label("stimulus", "The stimulus."),
        declare_label("trial_type", "The kind of trial, which the report compares.", **OPTIONAL),
        declare_label("response", "The response.", **OPTIONAL),
        declare_flag("correct", "The response is correct.", **OPTIONAL),
        declare_response_time("From the onset to the response; n/a without one.", decimals=7),
        SPOILED,
        SURPRISAL,
    ),
)
