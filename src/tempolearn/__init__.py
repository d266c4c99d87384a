"""Experiments, statistics and networks for studying how temporal structure is learned."""

from tempolearn.cache_directories import redirect_caches_from_read_only_home

__version__ = "0.2.0"

redirect_caches_from_read_only_home()
