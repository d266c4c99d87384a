"""Settings, and the audited schedules that are made from them before anything runs."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
