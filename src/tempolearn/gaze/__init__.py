"""Eye tracker recordings, their alignment to trials, and gaze measures."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
