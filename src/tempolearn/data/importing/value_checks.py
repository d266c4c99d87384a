"""Notes on imported columns without values, and on labels that may be misspelt."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from tempolearn.data.importing.conversion import Arrays
from tempolearn.data.importing.plan import TablePlan

MAX_LABEL_COUNT = 10_000


@dataclass
class ValueInventory:
    """The columns that have values in one table, and the labels of its label columns."""

    plan: TablePlan
    filled_names: set[str] = field(default_factory=set)
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add_rows(self, columns: Arrays) -> None:
        for name, column in self.plan.trial_columns.items():
            if name in columns and len(values := columns[name][pd.notna(columns[name])]):
                self.filled_names.add(name)
                if column.is_label and len(self.labels[name]) < MAX_LABEL_COUNT:
                    self.labels[name].update(values)

    def list_notes(self) -> Iterator[str]:
        plan = self.plan
        for name, header in plan.mapping.columns.items():
            # An export has every column, under its own name, whether or not it was recorded.
            is_needed = name != header or (plan.stream and name == plan.response_time_name)
            if name in plan.trial_columns and name not in self.filled_names and is_needed:
                yield f"'{header}' is empty in every row of {plan.table.name}, so {name} is n/a."
        for name, labels in self.labels.items():
            spellings: dict[str, str] = {}
            for label in sorted(labels):
                key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
                if (first := spellings.setdefault(key, label)) != label:
                    yield (
                        f"{name} has both '{first}' and '{label}'. If they are the same, add "
                        f'values.{name} = {{ "{first}" = "{label}" }} under [{plan.section}].'
                    )
                    break
