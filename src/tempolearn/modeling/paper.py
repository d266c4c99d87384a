"""The records with which a paradigm declares the simulations of a paper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from tempolearn.analysis.report.page import Block
from tempolearn.design.study_settings import MAX_PARTICIPANTS, StudySettings
from tempolearn.modeling.claims import Claim
from tempolearn.modeling.sweep import Arrays, Task

ResultLoader = Callable[[str], Iterator[Arrays]]
"""Given a simulation's name, yields the result of each of its networks."""


@dataclass(frozen=True)
class Simulation:
    """One condition. `run_network(settings, slot)` is called once for each network."""

    run_network: Callable[[Any, int], Arrays]
    settings: StudySettings
    series: int = 0
    """Conditions with the same `series` use the same slots, and hence the same schedules."""

    def create_tasks(self, network_count: int) -> dict[str, Task]:
        """Return a task for each network, keyed by its number from 1."""
        offset = self.series * MAX_PARTICIPANTS
        return {
            str(number): partial(self.run_network, self.settings, offset + number)
            for number in range(1, network_count + 1)
        }


@dataclass(frozen=True)
class ReproductionSection:
    """The output of one part. Each table is written to NAME.csv."""

    blocks: Sequence[Block]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    claims: Sequence[Claim] = ()


@dataclass(frozen=True)
class PaperPart:
    """The simulations that one value of `--only` selects, and their section of the report."""

    title: str
    simulations: Mapping[str, Simulation]
    """Parts share a simulation by giving it the same name."""
    build_section: Callable[[ResultLoader], ReproductionSection]


@dataclass(frozen=True)
class Paper:
    """All parts of a paper."""

    name: str
    title: str
    network_count: int
    """The published number of networks in each condition."""
    introduction: Sequence[Block]
    parts: Mapping[str, PaperPart]
    unavailable: Mapping[str, str] = field(default_factory=dict)
    """For each part that cannot run, a message that names the missing argument."""
