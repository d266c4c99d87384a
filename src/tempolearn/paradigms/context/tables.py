"""The columns of the context study's tables."""

from dataclasses import replace

from tempolearn.paradigms.context.design.feasibility import MAX_OBJECTS
from tempolearn.paradigms.context.design.scanner import LEARNING_CONTRASTS
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS
from tempolearn.schema import (
    CHOICE_PROBABILITY,
    DRAW,
    DROPPED_FRAMES,
    NETWORKS_ONLY,
    ONSET_ERROR,
    OPTIONAL,
    PUBLIC,
    RESUMED,
    SCHEDULED_ONLY,
    SITTING,
    SPOILED,
    SURPRISAL,
    Column,
    Table,
    declare_count,
    declare_flag,
    declare_level,
    declare_onset_and_duration,
    declare_response_time,
    declare_seconds,
)

SIDES = {"left": "on the left", "right": "on the right"}
RECONSTRUCTION_SLOTS = 20
MARKERS = {"x": "×", "plus": "+"}
LOCATIONS = {
    "up": "above the centre",
    "right": "right of it",
    "down": "below it",
    "left": "left of it",
}
QUESTIONS = {
    "noticed": "were there any predictable patterns (yes or no)",
    "patterns": "describe the patterns",
    "rules": "describe any rules for what came next",
}

TRIAL = declare_count("trial", "The trial's number in this task.")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
CONTEXT = declare_level(
    "context",
    "The set of pairs in force.",
    {label: f"comes {rank}" for label, rank in zip(CONTEXT_LABELS, ORDINALS, strict=True)},
)
STREAM_TIMES = declare_onset_and_duration(
    "The screen refresh that showed the object", "How long it was shown."
)
STREAM = (
    declare_count("object", "The object shown.", MAX_OBJECTS),
    declare_level("location", "Where it was shown.", LOCATIONS),
    declare_level("marker", "The mark on it.", MARKERS),
    declare_level(
        "response", "The mark reported by the first key of the trial.", MARKERS, nullable=True
    ),
    declare_flag(
        "correct", "The response names the marker; n/a without a response.", nullable=True
    ),
    declare_response_time("From the onset to that key."),
    DROPPED_FRAMES,
    ONSET_ERROR,
    SITTING,
    RESUMED,
    SPOILED,
)

FACTORS = (
    declare_level("x_side", "The response key that means ×.", SIDES, **OPTIONAL),
    declare_level(
        "border_a",
        "Context A's cue, if there are two contexts and a cue is shown.",
        {
            "white": "the first colour (white by default), scene, tone or position",
            "black": "the second colour (black by default), scene, tone or position",
        },
        **OPTIONAL,
    ),
)

TABLES = (
    Table(
        "practice", "Practice of the ×/+ task, on other objects.", (*STREAM_TIMES, TRIAL, *STREAM)
    ),
    Table(
        "learning",
        "The stream of objects, with the ×/+ task.",
        (
            *STREAM_TIMES,
            TRIAL,
            declare_count("block", "The learning block."),
            declare_count(
                "run", "The run of one context, counted over the whole stream.", **OPTIONAL
            ),
            CONTEXT,
            declare_count(
                "pair",
                "The pair, by its first object. Independent pairs come first.",
                MAX_OBJECTS,
                **OPTIONAL,
            ),
            declare_level(
                "pair_type",
                "Whether the pair's second object depends on the context.",
                {"independent": "the same in all contexts", "dependent": "differs by context"},
            ),
            declare_count("position", "The object's position in its pair.", 2),
            *STREAM,
            declare_flag(
                "regular",
                "0 where another object replaced the pair's second one. Only in a study with a "
                "transition_probability below 1.",
                **SCHEDULED_ONLY,
            ),
            declare_level(
                "cued_context",
                "The context whose cue was shown. Only in a study with a cue validity below 1.",
                {**{label: f"{label}'s cue" for label in CONTEXT_LABELS}, "none": "no cue"},
                **SCHEDULED_ONLY,
            ),
            declare_seconds(
                "fixation",
                "The planned gap after the object. Only in a study with jitter.",
                optional=True,
                scheduled_only=True,
            ),
            SURPRISAL,
            declare_count(
                "predicted",
                "The object that a network expected most.",
                MAX_OBJECTS,
                **NETWORKS_ONLY,
            ),
        ),
        condition_columns=("pair_type", "position"),
        contrasts=LEARNING_CONTRASTS,
    ),
    Table(
        "afc",
        "The two-alternative forced choice test, with confidence.",
        (
            *declare_onset_and_duration(
                "The screen refresh that showed the first object", "Until the rating."
            ),
            TRIAL,
            CONTEXT,
            declare_level(
                "trial_type",
                "What the lure is.",
                {
                    "independent": "any other second object, for an independent pair",
                    "direct": "the cue's partner in another context",
                    "indirect": "a second object that never follows the cue",
                },
            ),
            Column(
                "lead_in",
                "text",
                "The objects before the cue, separated by spaces.",
                private=PUBLIC,
            ),
            declare_count("cue", "The first object of the tested pair.", MAX_OBJECTS),
            declare_count("target", "Its partner in this context.", MAX_OBJECTS),
            declare_count("lure", "The other option.", MAX_OBJECTS),
            declare_level("target_side", "Where the target was.", SIDES),
            declare_count("choice", "The object chosen.", MAX_OBJECTS, nullable=True),
            declare_flag("correct", "The choice is the target.", nullable=True),
            declare_response_time("From the options' onset to the choice."),
            declare_count("confidence", "From 1 (guessing) to 4 (certain).", 4, nullable=True),
            declare_seconds(
                "choice_onset",
                "The options' onset, from the session's start.",
                optional=True,
                is_session_time=True,
            ),
            declare_response_time(
                "From the scale's onset to the rating.", "confidence_time", optional=True
            ),
            DROPPED_FRAMES,
            SITTING,
            RESUMED,
            SPOILED,
            CHOICE_PROBABILITY,
            DRAW,
        ),
        key=("trial", "draw"),
        condition_columns=("trial_type",),
    ),
    Table(
        "awareness",
        "What the participant says they noticed.",
        (
            declare_level("question", "The question asked.", QUESTIONS),
            Column(
                "answer",
                "text",
                "The answer as typed.",
                nullable=True,
                public_where=("question", "noticed"),
                presence_flag="answered",
            ),
            declare_flag(
                "answered", "An answer was given, so that even n/a is what was typed.", **OPTIONAL
            ),
            declare_response_time(
                "From the question's onset to the finished answer.", optional=True
            ),
            SITTING,
            RESUMED,
            replace(SPOILED, description="An interruption is in response_time. The answer counts."),
        ),
        key=("question",),
    ),
    Table(
        "reconstruction",
        "The pairs that the participant built, a row per slot.",
        (
            declare_count("slot", "The slot, in reading order.", RECONSTRUCTION_SLOTS),
            declare_count("first", "The object in its left square.", MAX_OBJECTS, nullable=True),
            declare_count("second", "The object in its right square.", MAX_OBJECTS, nullable=True),
            SITTING,
        ),
        key=("slot",),
    ),
    Table(
        "moves",
        "Each change to a square during pair reconstruction.",
        (
            *declare_onset_and_duration("The mouse button's release", "Always 0."),
            declare_count("slot", "The slot, in reading order.", RECONSTRUCTION_SLOTS),
            declare_count("position", "Its left (1) or right (2) square.", 2),
            declare_count(
                "object",
                "The object put there; n/a when it was emptied.",
                MAX_OBJECTS,
                nullable=True,
            ),
            SITTING,
        ),
        key=(),
    ),
)
