"""Your own torch network in place of the papers' GRU.

    python modeling/own_lstm.py              one LSTM on one schedule of the context study
    python modeling/own_lstm.py STUDY OUT    an LSTM for each participant of either kind of study

After the second, `tempolearn analyze STUDY --networks OUT` sets people beside their LSTMs.
"""

import sys

import numpy as np
import pandas as pd
from torch import nn

from tempolearn.design import default_settings, make_schedule
from tempolearn.modeling import ContextLearner, Questions, model_study
from tempolearn.paradigms.context.analysis import afc_accuracy


class Lstm(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.lstm = nn.LSTM(inputs, 64, batch_first=True)
        self.readout = nn.Linear(64, outputs)

    def forward(self, inputs, state):
        """`inputs` is (sequences, steps, units), and `state` is None at a fresh start."""
        hidden, state = self.lstm(inputs, state)
        return self.readout(hidden), hidden, state


def one_schedule():
    # The gradient goes back 4 steps here, where the paper's goes back 1.
    settings = default_settings("context", seed=1).changed(
        network={"truncation": 4, "learning_rate": 0.01}
    )
    tables = make_schedule(settings, slot=1).tables
    learner = ContextLearner(settings.network, 11, np.random.default_rng(1), factory=Lstm)
    learner.learn(tables["learning"])
    correct = learner.margins(Questions.of(tables["afc"])) > 0
    answers = pd.DataFrame(tables["afc"]).assign(participant_id="LSTM", correct=correct)
    print(afc_accuracy(answers).T.round(2))


def collected_study(study, out):
    networks = model_study(study, out, network=Lstm)
    print(f"LSTMs in {out}: {len(networks.participants())}")


if __name__ == "__main__":
    if len(sys.argv) not in (1, 3):
        sys.exit(__doc__)
    collected_study(*sys.argv[1:]) if sys.argv[1:] else one_schedule()
