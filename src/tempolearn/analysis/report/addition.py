"""What a further analysis adds to a study's report and files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from tempolearn.analysis.report.page import ReportSection
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import Result


@dataclass(frozen=True)
class ReportAddition:
    """The output of a further analysis. The default adds nothing.

    Attributes
    ----------
    sections
        Shown after the paradigm's sections.
    results
        Appended to statistics.csv.
    tables
        Each is written to `tables/NAME.csv`.
    methods
        Paragraphs for the Methods section.
    warnings
        Shown at the top of the report, and printed by the command.
    """

    sections: Sequence[ReportSection] = ()
    results: Sequence[Result] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    methods: Sequence[str] = ()
    warnings: Sequence[str] = ()


ReportExtension: TypeAlias = Callable[[ScoredSample[Any]], ReportAddition]
"""A further analysis. `analyze` calls it once, after the paradigm's tests; `power` does not."""
