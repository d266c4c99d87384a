"""Expanding a grid of `[network]` settings into the sets of a sweep."""

from collections.abc import Collection, Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

from tempolearn.data.network_sets import format_settings_label
from tempolearn.data.provenance import BUILT_IN_ONLY_SETTINGS
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError

MAX_SET_COUNT = 200  # Each set holds an open lock file, and macOS allows 256 open files.


def change_network_settings(
    settings: StudySettings, changes: Mapping[str, Any], has_custom_module: bool
) -> NetworkSettings:
    """Return `settings.network` with `changes`. Raise `UserError` if one is invalid or unused."""
    if has_custom_module and (unused := [n for n in changes if n in BUILT_IN_ONLY_SETTINGS]):
        raise UserError(f"{unused[0]} applies only to the built-in network, not to `network`.")
    values = {k: v.item() if isinstance(v, np.generic) else v for k, v in changes.items()}
    return settings.changed(network=values).network


def expand_grid(
    settings: StudySettings, grid: Mapping[str, Any], has_custom_module: bool
) -> dict[str, NetworkSettings]:
    """Return the settings of each distinct combination in `grid`, by directory name."""
    axes = {
        name: list(values)
        if isinstance(values, Collection) and not isinstance(values, str)
        else [values]
        for name, values in sorted(grid.items())
    }
    set_count = prod(map(len, axes.values())) if axes else 0
    if not 1 <= set_count <= MAX_SET_COUNT:
        raise UserError(
            f"A sweep must have 1 to {MAX_SET_COUNT} combinations of settings; got {set_count:,}."
        )
    sets = {}
    for values in product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        network = change_network_settings(settings, changes, has_custom_module)
        sets[format_settings_label({name: getattr(network, name) for name in axes})] = network
    return sets
