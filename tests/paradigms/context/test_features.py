from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import pdist

from tempolearn.errors import UserError
from tempolearn.paradigms.context.modeling.features import (
    compute_principal_components,
    load_object_features,
)

FEATURES = np.random.default_rng(0).normal(size=(11, 600)).round(4)
FRAME = pd.DataFrame(FEATURES)
NAMED = FRAME.add_prefix("f").set_axis([f"objet é{n}" for n in range(11)]).rename_axis("name")
# The layers of torchvision's checkpoint, with its classifier.
ALEXNET = {
    "features.0": (64, 3, 11, 11),
    "features.3": (192, 64, 5, 5),
    "features.6": (384, 192, 3, 3),
    "features.8": (256, 384, 3, 3),
    "features.10": (256, 256, 3, 3),
    "classifier.1": (4096, 9216),
    "classifier.4": (4096, 4096),
    "classifier.6": (1000, 4096),
}


def test_components_preserve_distances_at_any_scale():
    codes = compute_principal_components(FEATURES)
    assert codes.shape == (11, 11)
    assert not codes[:, -1].any()
    ratios = pdist(codes) / pdist(FEATURES)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-5)
    np.testing.assert_allclose(compute_principal_components(FEATURES * 100 + 5), codes, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME.to_csv(index=False),
        FRAME.to_csv(index=False, header=False, sep=" "),
        NAMED.to_csv(sep=";", decimal=","),
        "ResNet features\n\n" + NAMED.to_csv(sep="\t", lineterminator="\r\n") + "\t\t\n",
        FRAME.set_axis(range(1, 12)).add_prefix("V").to_csv(quoting=2),
    ],
    ids=["pandas", "header", "savetxt", "semicolons", "title", "R"],
)
def test_feature_table_formats_are_read(text, tmp_path):
    (tmp_path / "features.csv").write_bytes(text.encode("cp1252"))
    np.testing.assert_allclose(load_object_features(tmp_path / "features.csv", 11), FEATURES)


def test_arrays_are_flattened(tmp_path):
    np.save(tmp_path / "maps.npy", FEATURES.reshape(11, 6, 10, 10))
    np.testing.assert_array_equal(load_object_features(str(tmp_path / "maps.npy"), 11), FEATURES)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("short.csv", NAMED[:10].to_csv(), "a row for each of the 11 objects"),
        ("turned.csv", NAMED.T.to_csv(), "601 rows"),
        (
            "gap.csv",
            NAMED.replace(FEATURES[2, 0], None).to_csv(),
            "row 4, column 2: '' is not a number",
        ),
        ("twins.csv", NAMED.iloc[[0, *range(10)]].to_csv(), "Two objects have the same features"),
        ("empty.csv", "", "0 rows"),
        ("text.npy", "hello", "numpy.save"),
    ],
    ids=lambda value: value[:10],
)
def test_invalid_feature_file_is_rejected(name, text, message, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        load_object_features(tmp_path / name, 11)


def test_alexnet_loads_torchvision_checkpoint(monkeypatch):
    generator, weights = torch.Generator().manual_seed(0), {}
    for layer, shape in ALEXNET.items():
        weights[f"{layer}.weight"] = torch.empty(shape).uniform_(-0.05, 0.05, generator=generator)
        weights[f"{layer}.bias"] = torch.zeros(shape[0])
    weights["classifier.4.bias"][:5] = -1e9
    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", lambda *_, **__: weights)
    features = load_object_features("AlexNet", 11)
    assert features.shape == (11, 4096)
    assert not features[:, :5].any()
    assert features[:, 5:].any(axis=1).all()


def test_alexnet_download_error_names_cache_directory(monkeypatch):
    def raise_url_error(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", raise_url_error)
    with pytest.raises(UserError, match=r"Put that file in .*checkpoints"):
        load_object_features("alexnet", 11)
