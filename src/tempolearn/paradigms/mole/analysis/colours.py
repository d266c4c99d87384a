"""The colour of each rule in figures."""

from tempolearn.analysis.plotting import BLUE, GREEN, ORANGE, VERMILION

COLOURS = {"low": BLUE, "high": VERMILION, "high_trial2": ORANGE, "both": GREEN}
