"""Synthetic participants of the mole paradigm."""
