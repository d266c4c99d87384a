"""Networks that answer the same schedules as people, and the simulations of both papers."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
