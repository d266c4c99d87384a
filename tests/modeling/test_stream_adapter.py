"""The default network of a paradigm that has `stream_columns` and no adapter."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from tempolearn.data import Study
from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.schedule import Schedule, create_rng
from tempolearn.errors import UserError
from tempolearn.modeling import Network, load_network, model_study
from tempolearn.modeling.networks import init_uniform
from tempolearn.modeling.stream_adapter import create_stream_adapter
from tempolearn.paradigm import StreamColumns, get_paradigm
from tempolearn.schema import SURPRISAL, Column, Table, declare_count, declare_flag
from tempolearn.synthetic import simulate

STREAM = StreamColumns("stream", "syllable")
COLUMNS = (
    declare_count("trial", ""),
    declare_count("block", ""),
    Column("syllable", "text", "", nullable=True),
)
TABLE = Table("stream", "", (*COLUMNS, SURPRISAL))
LABELS = ["bi", "ku", "ñá"]
RNG_FACTORY = partial(create_rng, 1, 1)


def train_on_stream(syllables, blocks=1, **settings):
    trials = pd.DataFrame({"trial": range(len(syllables)), "block": blocks, "syllable": syllables})
    adapter = create_stream_adapter(STREAM, TABLE)
    tables = adapter.select_trials(Schedule(1, {}, {}), {"stream": trials})
    settings = NetworkSettings(hidden_units=20, **settings)
    network, tables = adapter.train_network(settings, tables, RNG_FACTORY, None)
    return network, tables["stream"]["surprisal"]


def test_surprisal_and_weights_match_stock_torch():
    indices, blocks = np.random.default_rng(0).integers(3, size=200), np.arange(200) // 70
    network, surprisal = train_on_stream(np.take(LABELS, indices), blocks)

    reference = init_uniform(Network(3, 3, 20), 0, RNG_FACTORY("weights"), "none")
    optimiser = torch.optim.Adam(reference.parameters(), 0.001)
    expected, state = np.full(200, np.nan), None
    for trial in range(1, 200):
        if blocks[trial] != blocks[trial - 1]:
            state = None
            continue
        hidden, state = reference.hidden(torch.eye(3)[indices[trial - 1]][None], state)
        loss = nn.CrossEntropyLoss()(reference.readout(hidden)[0], torch.tensor(indices[trial]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        expected[trial], state = loss.item(), state.detach()
    np.testing.assert_allclose(surprisal, expected, atol=1e-5)
    torch.testing.assert_close(network.state_dict(), reference.state_dict(), atol=1e-5, rtol=0)


def test_surprisal_is_independent_of_later_trials():
    first, second = (train_on_stream(LABELS * 20 + [last] * 9)[1] for last in LABELS[:2])
    np.testing.assert_array_equal(first[:60], second[:60])
    assert first[60] != second[60]


def test_network_learns_second_order_dependency():
    _, surprisal = train_on_stream(["bi", "ku", "bi", "ñá"] * 400)
    assert surprisal[-100:].max() < 0.1


@pytest.mark.parametrize(
    ("syllables", "blocks", "expected_missing"),
    [
        (["bi", "ku", None, "bi", "ku"], 1, [0, 2, 3]),
        (["bi", "ku"], [1, 2], [0, 1]),
        ([None, None], 1, [0, 1]),
    ],
)
def test_trial_without_predecessor_has_no_surprisal(syllables, blocks, expected_missing):
    _, surprisal = train_on_stream(syllables, blocks)
    assert np.flatnonzero(np.isnan(surprisal)).tolist() == expected_missing


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (COLUMNS, "schema.SURPRISAL"),
        (TABLE.columns[:2] + TABLE.columns[3:], "names 'syllable'"),
        ((*TABLE.columns, declare_flag("correct", "")), "'correct' .* nullable=True"),
        ((*TABLE.columns, Column("comment", "text", "")), "'comment' .* nullable=True"),
    ],
)
def test_adapter_rejects_unsuitable_table(columns, message):
    with pytest.raises(UserError, match=message):
        create_stream_adapter(STREAM, replace(TABLE, columns=columns))


def test_paradigm_without_stream_or_adapter_is_rejected():
    paradigm = replace(get_paradigm("mole"), network_adapter=None, stream_columns=None)
    with pytest.raises(UserError, match="network_adapter or stream_columns"):
        paradigm.load_network_adapter()


@pytest.mark.parametrize(
    ("name", "factory"), [("context", None), ("mole", None), ("mole", Network)]
)
def test_model_study_uses_default_adapter(name, factory, tmp_path, monkeypatch):
    design = {"rounds": 2} if name == "mole" else {}
    study = simulate(Study.create(tmp_path / "design", name, 1, design=design), 2, tmp_path / "in")
    paradigm = replace(get_paradigm(name), network_adapter=None)
    monkeypatch.setattr(Study, "definition", paradigm)
    networks = model_study(study, tmp_path / "out", network=factory, jobs=1)

    stream = paradigm.stream_columns
    trials, copied = networks.table(stream.table), ["participant_id", "trial", stream.stimulus]
    pd.testing.assert_frame_equal(trials[copied], study.table(stream.table)[copied])
    assert trials["response_time"].isna().all()
    is_first = ~trials.duplicated(["participant_id", stream.segment])
    assert (trials["surprisal"].isna() == is_first).all()
    network = load_network(networks.derivatives / "model" / "networks" / "sub-001.pt")
    assert network.cell == "gru"
    low, high = paradigm.tables[stream.table][stream.stimulus].bounds
    assert network.output_size == high - low + 1


def test_default_adapter_trains_on_imported_data(tmp_path, monkeypatch):
    design = Study.create(tmp_path / "design", "context", 1)
    trials = simulate(design, 1, tmp_path / "cohort").table("learning").iloc[:100, 1:]

    def import_trials(name, frame):
        participants = [ImportedParticipant(key, {"learning": frame}) for key in ("a", "b")]
        return write_imported_study(tmp_path / name, design.settings, participants)

    study = import_trials("imported", trials)
    monkeypatch.setattr(Study, "definition", replace(get_paradigm("context"), network_adapter=None))
    surprisal = model_study(study, tmp_path / "out", jobs=1).table("learning")["surprisal"]
    first, second = surprisal.to_numpy().reshape(2, 100)[:, 1:]
    assert (first > 0).all()
    assert not np.allclose(first, second)
    partial = model_study(
        import_trials("partial", trials.drop(columns="block")), tmp_path / "other"
    )
    assert partial.table("learning")["surprisal"].isna().sum() == 2
