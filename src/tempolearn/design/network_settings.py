"""The `[network]` section of `study.toml`."""

from typing import Literal

from pydantic import Field

from tempolearn.design.toml_files import SettingsSection

MAX_HIDDEN_UNITS = 2048


class NetworkSettings(SettingsSection):
    """The networks that `model` trains. These may change at any time."""

    cell: Literal["gru", "rnn", "feedforward"] = "gru"
    """The hidden layer: "gru", "rnn" (tanh, without gates) or "feedforward" (without memory)."""
    hidden_units: int = Field(150, ge=2, le=MAX_HIDDEN_UNITS)
    """The size of the hidden layer."""
    learning_rate: float = Field(0.001, gt=0, le=1)
    """The optimiser's step size."""
