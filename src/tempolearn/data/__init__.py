"""The study directory: its tables, and how they are written, read, checked, merged and exported."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
