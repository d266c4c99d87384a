"""Counterbalancing: which rules each game has in each group."""

import numpy as np
from numpy.typing import NDArray

from tempolearn.paradigms.mole.design.settings import GAMES

# A digit per game: 1 is H1L1, 2 is H1L2, 3 is H2L1 and 4 is H2L2. Found by simulated annealing:
# two games share a rule in 6 or 8 groups and both rules in 2 or 3, the nearest that 16 allows.
SIXTEEN_GROUPS = """
    43213412 34131224 12423341 21234143 14342231 22341314 43412132 11224433
    23144123 32231441 14312324 31344212 42121433 31423124 24432311 43113242
"""


def get_rule_conditions(group_count: int) -> NDArray[np.int64]:
    """Return groups × games, 0 to 3: twice the high rule plus the low rule, each counted from 0."""
    if group_count == 16:
        return np.array([[int(digit) - 1 for digit in row] for row in SIXTEEN_GROUPS.split()])
    # Number the games in three bits. A rule is the parity of some of those bits, and each of the
    # seven ways to pick them serves once as the high rule, once as the low and once as their sum.
    masks = [1, 2, 4, 3, 6, 7, 5]
    parity = [np.array([(game & mask).bit_count() % 2 for game in range(GAMES)]) for mask in masks]
    return np.array(
        [(2 * parity[k] + parity[(k + 1) % 7]) ^ flip for k in range(7) for flip in range(4)]
    )
