"""Whack-a-mole with rules at two timescales."""
