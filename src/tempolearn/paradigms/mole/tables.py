"""The columns of the whack-a-mole study's tables."""

from typing import Any

from tempolearn.schema import (
    CHOICE_PROBABILITY,
    DRAW,
    DROPPED_FRAMES,
    ONSET_ERROR,
    OPTIONAL,
    RESUMED,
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
)

# Missing only where a scanner run's time limit passed without an answer.
TIME_LIMITED: dict[str, Any] = {"nullable": True, "integer_if_complete": True}
ROUND = declare_count("round", "The round of play.")
GAME = declare_count("game", "Which scene and target.", 8)
GAMES_PLAYED = declare_count("games_played", "Games so far in the session, this one included.")
HIGH_RULE = declare_count("high_rule", "Which set of four holes fills the game's first half.", 2)
LOW_RULE = declare_count("low_rule", "Which second hole follows each first hole.", 2)
POINTS = Column("points", "integer", "Points won by this row.", nullable=True, optional=True)
PLAY_TIMES = declare_onset_and_duration(
    "The screen refresh that showed the target", "Until the trial's end."
)
PLAY = (
    Column(
        "location", "integer", "0 is the centre; 1 to 8 go clockwise from the top.", bounds=(0, 8)
    ),
    declare_flag("hit", "The target's hole was clicked within the time limit.", nullable=True),
    declare_response_time("From the onset to the click on that hole; n/a if the trial was missed."),
    POINTS,
    Column("misclicks", "integer", "Clicks elsewhere during the trial.", **OPTIONAL),
    DROPPED_FRAMES,
    ONSET_ERROR,
    SITTING,
    RESUMED,
    SPOILED,
)

FACTORS = (
    declare_count(
        "group", "The counterbalancing group, which gives each game its rules.", **OPTIONAL
    ),
    declare_count(
        "wording", "Similarity by when and where (1), or by sequence (2).", 2, **OPTIONAL
    ),
)

TABLES = (
    Table(
        "practice",
        "The practice game, with random locations.",
        (*PLAY_TIMES, declare_count("trial", "The trial's number."), *PLAY),
    ),
    Table(
        "game",
        "Each appearance of the target.",
        (
            *PLAY_TIMES,
            ROUND,
            GAME,
            GAMES_PLAYED,
            HIGH_RULE,
            LOW_RULE,
            declare_count("trial", "The trial's number in its game.", 27),
            *PLAY,
            SURPRISAL,
        ),
        key=("games_played", "trial"),
        condition_columns=("high_rule", "low_rule"),
    ),
    Table(
        "prediction",
        "The probes that ask where the target will come next.",
        (
            *declare_onset_and_duration(
                "The screen refresh that showed the question marks", "Until the answer."
            ),
            ROUND,
            GAME,
            GAMES_PLAYED,
            declare_count("high_rule", HIGH_RULE.description, 2, **OPTIONAL),
            declare_count("low_rule", LOW_RULE.description, 2, **OPTIONAL),
            declare_count("trial", "The game trial that is predicted.", 27),
            declare_count(
                "position", "Its position in the pair: 1 tests the high rule, 2 the low.", 2
            ),
            declare_count("target", "The hole where the target then came.", 8),
            declare_count("choice", "The hole chosen.", 8, **TIME_LIMITED),
            declare_level(
                "congruence",
                "How the choice fits the rule that is tested.",
                {
                    "congruent": "in the right set (position 1), or the target (position 2)",
                    "opposite": "what the other rule predicts",
                    "neither": "what neither low rule predicts",
                },
                nullable=True,
            ),
            declare_response_time("From the onset to the click."),
            POINTS,
            SITTING,
            RESUMED,
            SPOILED,
            CHOICE_PROBABILITY,
            DRAW,
        ),
        key=("games_played", "trial", "draw"),
        condition_columns=("position",),
    ),
    Table(
        "similarity",
        "Which of two games is more like a third.",
        (
            *declare_onset_and_duration(
                "The screen refresh that showed the three games", "Until the answer."
            ),
            declare_count("trial", "The trial's number."),
            declare_level(
                "trial_type",
                "Which rules differ from the reference's, in the target and in the other option.",
                {
                    "attention": "the target is the reference itself",
                    "same_vs_both": "none against both",
                    "same_vs_low": "none against the low rule",
                    "same_vs_high": "none against the high rule",
                    "high_vs_both": "the high rule against both",
                    "low_vs_both": "the low rule against both",
                    "low_vs_high": "the low rule against the high rule",
                },
            ),
            declare_count("reference", "The game at the top.", 8),
            declare_count("left", "The game on the left.", 8),
            declare_count("right", "The game on the right.", 8),
            declare_count("target", "The option that trial_type names first.", 8, **OPTIONAL),
            declare_count("choice", "The game chosen.", 8, **TIME_LIMITED),
            declare_flag(
                "correct",
                "The choice is the target. In low_vs_high it shares the high rule.",
                **TIME_LIMITED,
            ),
            declare_response_time("From the onset to the click."),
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
        "clicks",
        "Every click of the session, wherever it fell.",
        (
            *declare_onset_and_duration("The mouse button's press", "Always 0."),
            declare_level(
                "phase",
                "What the screen showed.",
                {
                    "target": "a game trial, up to its time-out",
                    "gap": "the empty board before a trial",
                    "probe": "a prediction probe",
                    "similarity": "the similarity task",
                    "message": "instructions, an intro slide or a total",
                },
            ),
            Column(
                "games_played", "integer", "The game in the session; 0 is practice.", **OPTIONAL
            ),
            declare_count("trial", "The trial that was running or about to.", nullable=True),
            Column("x", "number", "Right of the centre, on a screen 1,080 high.", units="pixel"),
            Column("y", "number", "Above the centre, on a screen 1,080 high.", units="pixel"),
            declare_flag(
                "stamped", "The system timed the click; otherwise a frame did.", **OPTIONAL
            ),
            Column("hole", "integer", "The hole clicked, if any.", bounds=(0, 8), nullable=True),
            SITTING,
        ),
        key=(),
    ),
)
