"""Scores, tests and figures of the whack-a-mole study."""
