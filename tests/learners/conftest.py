from dataclasses import replace

import numpy as np
import pytest

from tempolearn.learners import SimulationSettings, create_stream, simulate_response_times


@pytest.fixture(scope="session")
def simulate_stream():
    """Return a function that simulates RTs to pairs whose second items change every 50 pairs."""

    def simulate(learner="bigram", seed=0, parameters=None, pair_count=600, **settings):
        rng = np.random.default_rng(seed)
        first = rng.integers(4, size=pair_count)
        second = 4 + (first + np.arange(pair_count) // 50 % 2) % 4
        stimuli = np.column_stack([first, second]).ravel()
        stream = create_stream(stimuli, block=np.arange(len(stimuli)) // 400)
        times = simulate_response_times(
            learner, stream, rng, parameters, SimulationSettings(**settings)
        )
        return replace(stream, outcome=times)

    return simulate
