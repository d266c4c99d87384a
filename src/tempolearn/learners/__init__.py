"""Trial-level models of sequence learning, fitted to response times through their surprisal."""

from tempolearn.lazy import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__file__)
