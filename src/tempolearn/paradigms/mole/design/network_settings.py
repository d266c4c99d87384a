"""The `[network]` section of a mole study."""

from typing import Literal

from pydantic import Field

from tempolearn.design.network_settings import NetworkSettings


class MoleNetwork(NetworkSettings):
    """The networks that `model` trains. These may change at any time."""

    rounds: int = Field(40, ge=1, le=2000)
    """Rounds of 8 games played before the tests: the participant's own, then more like them."""
    games_per_update: Literal[1, 2, 4, 8] = 1
    """1 gives the paper's results at 40 rounds. 8 is how the paper words it, and learns slower."""
    output: Literal["linear", "softmax"] = "linear"
    """What the squared error is taken from: the "linear" outputs or their "softmax"."""
    noise: float = Field(1.0, ge=0, le=100)
    """The standard deviation of the noise on the inputs when a prediction is asked for."""
    noise_at: Literal["probe", "every_step", "whole_game"] = "probe"
    """Noise enters at the "probe" only, anew at "every_step" of the game up to it, or as one
    vector for the "whole_game"."""
    noise_range: Literal["unbounded", "clipped"] = "unbounded"
    """The noisy inputs are "unbounded", or "clipped" to the range 0 to 1."""
    temperature: float = Field(1.0, gt=0, le=1000)
    """Of the softmax that turns two similarities into a choice."""
    draws: int = Field(10, ge=1, le=100)
    """Answers sampled for each probe and each similarity trial."""
