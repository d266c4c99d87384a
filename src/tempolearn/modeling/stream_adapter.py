"""The default `NetworkAdapter`: next-stimulus prediction on each participant's stored stream."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from torch import nn

from tempolearn.cell_text import MISSING
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.schedule import Schedule
from tempolearn.errors import UserError
from tempolearn.modeling.adapter import HIDDEN_STATE, NetworkAdapter, RngFactory, Tables
from tempolearn.modeling.lessons import Recipe, encode_one_hot, truncated_lesson
from tempolearn.modeling.networks import Network, NetworkFactory, build_seeded_module, init_uniform
from tempolearn.modeling.training import make_trainer
from tempolearn.paradigm import StreamColumns
from tempolearn.schema import PUBLIC, SURPRISAL, Column, Table

MAX_LABEL_COUNT = 1000


def create_stream_adapter(stream: StreamColumns, table: Table) -> NetworkAdapter:
    """Return the adapter for the stream in `table`.

    Raise `UserError` if the declaration of `table` does not admit a network's rows.
    """
    declared = {column.name: column for column in table.columns}
    if SURPRISAL.name not in declared:
        raise UserError(
            f"The {table.name} table has no surprisal column. "
            "Add tempolearn.schema.SURPRISAL to its columns."
        )
    for name in (stream.stimulus, stream.cue, stream.segment):
        if name and name not in declared:
            raise UserError(f"stream_columns names {name!r}, which the {table.name} table lacks.")
    model = _StreamModel(stream, table)
    for column in table.columns:
        if not (model.is_copied(column) or column.nullable or column.default is not None):
            raise UserError(
                f"The column {column.name!r} of the {table.name} table needs nullable=True, "
                "because a network has no value for it."
            )
    return NetworkAdapter(
        (table.name,),
        model.get_layer_sizes,
        model.select_trials,
        model.train_network,
        period_column=stream.segment,
    )


@dataclass(frozen=True)
class _StreamModel:
    stream: StreamColumns
    table: Table

    def is_copied(self, column: Column) -> bool:
        """Return whether `column` describes the trial, and so belongs in the network's table."""
        stream = self.stream
        if column.name in (*self.table.key, stream.stimulus, stream.cue, stream.segment):
            return True
        is_response = column.name in (stream.response_time, stream.correct, stream.response)
        is_private = column.private != PUBLIC and bool(
            column.private or column.kind == "text" or column.is_timestamp
        )
        return not (is_response or is_private or column.nullable or column.default is not None)

    def get_layer_sizes(self, settings: Any) -> tuple[int, int]:
        """Return the declared sizes. A column that declares no labels counts as two units."""
        names = filter(None, (self.stream.stimulus, self.stream.cue))
        counts = [len(_list_declared_labels(self.table[name])) or 2 for name in names]
        return sum(counts), counts[0]

    def select_trials(self, schedule: Schedule, tables: Mapping[str, pd.DataFrame]) -> Tables:
        trials = tables[self.table.name]
        copied = filter(self.is_copied, self.table.columns)
        stage = trials["stage"].to_numpy() if "stage" in trials else np.zeros(len(trials))
        return {
            self.table.name: {c.name: _to_array(trials[c.name], c) for c in copied}
            | {"row": np.arange(len(trials))},
            "stages": {"stage": stage},
        }

    def train_network(
        self,
        settings: NetworkSettings,
        tables: Tables,
        create_rng: RngFactory,
        factory: NetworkFactory | None,
    ) -> tuple[nn.Module, Tables]:
        """Train in one pass, and score each trial before the update that learns from it."""
        stream, trials = self.stream, tables[self.table.name]
        stimuli = _encode_labels(trials[stream.stimulus], self.table[stream.stimulus])
        inputs = stimuli
        if stream.cue:
            cues = _encode_labels(trials[stream.cue], self.table[stream.cue])
            inputs = np.hstack([stimuli, cues])

        sizes, rng = (inputs.shape[1], stimuli.shape[1]), create_rng("weights")
        network: nn.Module
        if factory:
            network = build_seeded_module(factory, *sizes, rng)
        else:
            network = Network(*sizes, settings.hidden_units, settings.cell)
            init_uniform(network, 0, rng, scope="none")

        # Trial t predicts trial t + 1 if both have a stimulus and share session and segment.
        has_stimulus = stimuli.sum(axis=1) > 0
        has_successor = has_stimulus[:-1] & has_stimulus[1:]
        has_successor &= np.diff(tables["stages"]["stage"]) == 0
        if stream.segment:
            segments, _ = pd.factorize(trials[stream.segment])
            has_successor &= segments[:-1] == segments[1:]
        surprisal = np.full(len(stimuli), np.nan)
        states = np.full((len(stimuli), 1), np.nan, np.float32)
        if len(steps := np.flatnonzero(has_successor)):
            targets, resets = stimuli[steps + 1], np.diff(steps, prepend=-2) > 1
            truncation = getattr(settings, "truncation", 1)
            lesson = truncated_lesson(inputs[steps], targets, resets, truncation)
            trainer = make_trainer(network, Recipe(learning_rate=settings.learning_rate))
            trace = trainer.train(lesson)
            states = states.repeat(trace.hidden.shape[1], axis=1)
            states[steps] = trace.hidden
            log_probabilities = log_softmax(trace.outputs.astype(float), axis=1)
            surprisal[steps + 1] = -log_probabilities[targets == 1]
        return network, {
            self.table.name: trials | {SURPRISAL.name: surprisal, HIDDEN_STATE: states}
        }


def _to_array(cells: pd.Series, column: Column) -> np.ndarray:
    """Return `cells` with a dtype that `numpy.savez` stores without pickling."""
    if column.kind in ("text", "level"):
        return cells.astype(object).fillna(MISSING).to_numpy(str)
    return cells.to_numpy()


def _list_declared_labels(column: Column) -> list:
    """Return the levels of `column`, or the integers within its bounds, or else an empty list."""
    low, high = column.bounds
    if column.kind == "integer" and high - low < MAX_LABEL_COUNT:
        return list(range(int(low), int(high) + 1))
    return [0, 1] if column.kind == "flag" else list(column.levels)


def _encode_labels(values: np.ndarray, column: Column) -> np.ndarray:
    """Return a one-hot row for each of `values`, and a row of zeros for a missing one.

    The units are the declared labels, or else the distinct `values` in sorted order. They never
    depend on other participants, so a withdrawal changes no other network.
    """
    is_present = values != MISSING if values.dtype.kind == "U" else pd.notna(values)
    labels = _list_declared_labels(column) or np.unique(values[is_present]).tolist()
    if len(labels) > MAX_LABEL_COUNT:
        raise UserError(
            f"The column {column.name!r} has {len(labels):,} distinct values in one session; "
            f"the default network takes at most {MAX_LABEL_COUNT:,}."
        )
    indices = pd.Index(labels).get_indexer(pd.Index(values))
    return encode_one_hot(indices, max(len(labels), 1)) * (indices >= 0)[:, None]
