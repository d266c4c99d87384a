"""Naming sets of networks by their architecture."""

from collections.abc import Sequence

from tempolearn.data.network_sets import format_settings_label
from tempolearn.data.provenance import BUILT_IN_MODULE, NetworkProvenance


def format_architecture(provenance: NetworkProvenance) -> str:
    """Return the cell and its size, such as `gru-150`, or the class name of a user's module."""
    if provenance.module != BUILT_IN_MODULE:
        return provenance.module.split()[0]
    parts = [provenance.network.get(name) for name in ("cell", "hidden_units")]
    return "-".join(map(str, parts)) if all(parts) else "networks"


def name_network_sets(provenances: Sequence[NetworkProvenance]) -> list[str]:
    """Return a unique name for each set.

    A name is the architecture, followed by the settings in which the sets differ, and by a number
    if that is still ambiguous.
    """
    settings = [
        {key: value for key, value in each.network.items() if key not in ("cell", "hidden_units")}
        | {"seed": each.seed}
        for each in provenances
    ]
    names = []
    for provenance, own in zip(provenances, settings, strict=True):
        varying = {
            key: value
            for key, value in own.items()
            if any(other.get(key, value) != value for other in settings)
        }
        parts = (format_architecture(provenance), format_settings_label(varying))
        names.append("_".join(filter(None, parts)))
    return [
        f"{name}_{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]
