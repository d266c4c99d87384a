"""The columns that a session stores."""

from tempolearn import schema
from tempolearn.schema import Column, Table, declare_count, declare_flag, declare_level

TRIAL_TYPES = {
    "warm_up": "a random location at the start of a block",
    "pattern": "a location that the trained sequence determines",
    "random": "a random location",
    "transfer": "a location of the untrained fixed sequence",
}
TRIPLETS = {
    "high": "a triplet that is frequent in the trained sequence",
    "low": "an infrequent triplet that is neither a trill nor a repetition",
    "trill": "a triplet such as 2-1-2",
    "repetition": "a triplet such as 2-2-2",
    "unscored": "a warm-up trial, or one of the two trials after the warm-up",
}
TRIALS = Table(
    "srt",
    "A row per target.",
    (
        *schema.declare_onset_and_duration("The target's onset", "Until the correct key press."),
        declare_count("trial", "The trial number."),
        declare_count("epoch", "The epoch number."),
        declare_count("block", "The block number, counted across epochs."),
        declare_count("location", "The target's location, from the left.", maximum=4),
        declare_level("trial_type", "What determined the location.", TRIAL_TYPES),
        declare_level("triplet", "This location with the two before it.", TRIPLETS),
        declare_count("response", "The location of the first key.", maximum=4, nullable=True),
        declare_flag("correct", "The first key was the target's.", nullable=True),
        schema.declare_response_time("From the target's onset to the first key press."),
        schema.ONSET_ERROR,
        schema.DROPPED_FRAMES,
        schema.SITTING,
        schema.RESUMED,
        schema.SPOILED,
        schema.SURPRISAL,
    ),
    condition_columns=("triplet",),
)
AWARENESS = Table(
    "awareness",
    "The question after the last block.",
    (Column("answer", "text", "The regularity that the participant noticed.", nullable=True),),
    key=(),
)
PATTERN = declare_count("pattern", "The order of locations behind the sequence, such as 1243.")
