"""Synthetic participants of the context paradigm."""
