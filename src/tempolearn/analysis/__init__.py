"""Scores, statistics, figures, reports and power, for people and networks alike."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
