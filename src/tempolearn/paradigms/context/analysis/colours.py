"""The colour of each context and trial type in figures."""

from tempolearn.analysis.plotting import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION

COLOURS = {
    "A": ORANGE,
    "B": GREEN,
    "C": BLUE,
    "D": VERMILION,
    "E": SKY,
    "F": "#999933",
    "independent": GREY,
    "dependent": BLUE,
    "direct": PURPLE,
    "indirect": SKY,
}
