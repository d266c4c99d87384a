"""Synthetic participants, for `simulate` and `power`."""

import numpy as np
import pandas as pd
from pydantic import Field

from serial_reaction_time.settings import Settings
from tempolearn.synthetic import Cohort, Effects, Simulator


class ResponseEffects(Effects):
    """The defaults are plausible for young adults. Replace them with estimates from your pilot."""

    learning_ms: float = Field(12, ge=-100, le=100)
    """RT on low- minus high-probability triplets, averaged over epochs. It grows linearly."""
    learning_sd_ms: float = Field(6, ge=0, le=100)
    """The SD of that difference between participants."""
    practice_ms: float = Field(40, ge=0, le=200)
    """The fall in RT from the first block to the last."""
    rt_noise: float = Field(0.18, ge=0, le=1)
    """The SD of log RT between trials."""
    accuracy: float = Field(0.94, ge=0, le=1)
    """The proportion of trials whose first key press is correct."""


def simulate_session(
    cohort: Cohort, effects: ResponseEffects, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return every table. Participants in the random condition have nothing to learn."""
    assert isinstance(cohort.settings, Settings)
    trials, design = cohort.tables["srt"], cohort.settings.design
    trait_rng = cohort.get_trait_rng("participant", rng)  # The same values in every session.
    learning_ms = trait_rng.normal(effects.learning_ms, effects.learning_sd_ms, len(cohort))
    learning_ms *= cohort.participants["condition"].to_numpy() != "random"
    growth = 2 * trials["epoch"] / (design.epochs + 1)
    rt_ms = (
        cohort.repeat_per_trial("srt", trait_rng.lognormal(np.log(380), 0.1, len(cohort)))
        - effects.practice_ms * (trials["block"] - 1) / max(design.block_count - 1, 1)
        - cohort.repeat_per_trial("srt", learning_ms) * growth * (trials["triplet"] == "high")
    ).clip(lower=100) * rng.lognormal(0, effects.rt_noise, len(trials))
    if "response_time" in trials:  # from `simulate --learner`
        rt_ms = 1000 * trials["response_time"]
    correct = rng.random(len(trials)) < effects.accuracy
    other_location = (trials["location"] + rng.integers(3, size=len(trials))) % 4 + 1
    duration = (rt_ms + 300 * ~correct) / 1000
    interval_s = cohort.settings.timing.response_stimulus_ms / 1000
    trials = trials.assign(
        onset=cohort.compute_onsets("srt", duration + interval_s),
        duration=duration,
        response=np.where(correct, trials["location"], other_location),
        correct=correct.astype(int),
        response_time=rt_ms / 1000,
    )
    answers = {"participant_id": cohort.participants.index, "answer": "(simulated) No."}
    return {"srt": trials, "awareness": pd.DataFrame(answers)}


SIMULATOR = Simulator(ResponseEffects, {"learning_ms": 0, "learning_sd_ms": 0}, simulate_session)
