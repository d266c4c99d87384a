"""The `[network]` section of a context study."""

from typing import Literal

from pydantic import Field

from tempolearn.design.network_settings import NetworkSettings


class ContextNetwork(NetworkSettings):
    """The networks that `model` trains. These may change at any time."""

    init_bound: float = Field(0.6, gt=0, le=10)
    """Weights start uniform between minus and plus this. 0.6 matched people best in the paper."""
    init_scope: Literal["all", "hidden", "none"] = "all"
    """Where init_bound applies: "all" weights, which gives the paper's results, or the "hidden"
    layer's, as the paper words it, or "none". Other weights start as torch starts them."""
    epochs: int = Field(1, ge=1, le=1000)
    """Passes through the participant's stream. Surprisal comes from the first."""
    truncation: int = Field(1, ge=1, le=2000)
    """Steps between two updates, which is also how far back the gradient goes."""
    likelihood_networks: int = Field(3, ge=0, le=100)
    """Networks per init bound and participant, for the likelihood of the participant's 2AFC
    choices. More is steadier and slower. 0 leaves the likelihood out and is 20 times as fast."""
