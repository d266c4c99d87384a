"""Perceptual features of the objects: from AlexNet, another image model, or a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from tempolearn.data.study import Study
from tempolearn.data.tabular.reader import parse_numbers
from tempolearn.data.tabular.sheets import LIMIT_MB, read_matrix
from tempolearn.errors import UserError
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.stimuli import find_valid_object_images, has_background_cue
from tempolearn.stimuli.images import load_image

MAX_ROWS = 100
ALEXNET_WEIGHTS = "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"
IMAGE_SIZE = 224
IMAGENET_MEAN, IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SCREEN_GREY = (128, 128, 128, 255)

Features = str | Path | np.ndarray


def load_object_features(
    source: Features, object_count: int, study: Study | None = None
) -> np.ndarray:
    """Return a row of features per object. Image models use the objects of `study`, if given.

    `source` is "alexnet", "hf:" and a model's name on Hugging Face, a file, or the array itself.
    """
    name = "the array" if isinstance(source, np.ndarray) else str(source)
    if isinstance(source, np.ndarray):
        features = source
    elif name.lower() == "alexnet":
        features = extract_alexnet_features(_find_images(study, object_count))
    elif name.startswith("hf:"):
        features = extract_hub_features(name[3:], _find_images(study, object_count))
    else:
        features = read_features(Path(source))
    if features.ndim < 2 or len(features) != object_count:
        raise UserError(
            f"The features in {name} have the shape {features.shape}. "
            f"They need a row for each of the {object_count} objects."
        )
    features = features.reshape(object_count, -1)
    if features.dtype.kind not in "biuf" or not np.isfinite(features).all():
        raise UserError(f"The features in {name} must all be finite numbers.")
    if len(np.unique(features, axis=0)) < object_count:
        raise UserError(
            f"Two objects have the same features in {name}. No network can tell them apart."
        )
    return features.astype(float)


def compute_principal_components(features: np.ndarray) -> np.ndarray:
    """Return one component per object, scaled so that rows have a mean length of 1.

    That is the length of a one-hot code, so the image model's own scale does not matter. Centring
    leaves the last component empty.
    """
    from sklearn.decomposition import PCA

    object_count = len(features)
    component_count = min(object_count - 1, features.shape[1])
    scores = np.zeros((object_count, object_count))
    scores[:, :component_count] = PCA(component_count, svd_solver="full").fit_transform(features)
    return (scores / np.linalg.norm(scores, axis=1).mean()).astype(np.float32)


def _find_images(study: Study | None, object_count: int) -> list[Path]:
    if study is None:
        return find_valid_object_images(None, object_count)
    assert isinstance(study.settings, ContextSettings)
    skip_backgrounds = has_background_cue(study.settings)
    return find_valid_object_images(study.stimuli_directory, object_count, skip_backgrounds)


def read_features(path: Path) -> np.ndarray:
    """Read a .npy array, or a table with a row per object and optional headers and labels."""
    if not path.is_file():
        raise UserError(f"--features: {path} is not a file, nor alexnet or hf:MODEL.")
    if path.suffix.lower() == ".npy":
        if path.stat().st_size > LIMIT_MB * 1e6:
            raise UserError(f"{path} is larger than the limit of {LIMIT_MB} MB.")
        try:
            return np.load(path)
        except (ValueError, EOFError) as error:
            raise UserError(f"{path} is not an array of numbers saved by numpy.save.") from error

    cells = read_matrix(path, MAX_ROWS)
    if len(cells) < 2:
        raise UserError(f"{path} has {len(cells)} rows. It needs a row for each object.")
    numbers = parse_numbers(cells.to_numpy().ravel()).reshape(cells.shape)
    first_row, columns = _find_data_region(numbers)
    if len(invalid_cells := np.argwhere(np.isnan(numbers[first_row:]) & columns)):
        row, column = invalid_cells[0] + (first_row, 0)
        location = f"{path}, row {cells.index[row]}, column {column + 1}"
        raise UserError(f"{location}: {cells.iat[row, column]!r} is not a number.")
    return numbers[first_row:, columns]


def _find_data_region(numbers: np.ndarray) -> tuple[int, np.ndarray]:
    """Return the first row below any title and header, and a mask of the non-label columns."""
    columns = ~np.isnan(numbers[len(numbers) // 2 :]).all(axis=0)
    first_row = 0
    while first_row < len(numbers) - 1 and _is_label_sequence(numbers[first_row, columns][1:]):
        first_row += 1
    columns[0] &= not _is_label_sequence(np.sort(numbers[first_row:, 0]))
    return first_row, columns


def _is_label_sequence(values: np.ndarray) -> bool:
    """Return whether `values` are all non-numeric, or are consecutive row or column numbers."""
    counts = len(values) > 2 and values[0] in (0, 1, 2) and (np.diff(values) == 1).all()
    return bool(counts or (len(values) and np.isnan(values).all()))


def build_alexnet() -> nn.Sequential:
    """Build AlexNet up to its last hidden layer (fc7), with torchvision's parameter names."""
    layers: list[nn.Module] = []
    for shape, pooled in (
        ((3, 64, 11, 4, 2), True),
        ((64, 192, 5, 1, 2), True),
        ((192, 384, 3, 1, 1), False),
        ((384, 256, 3, 1, 1), False),
        ((256, 256, 3, 1, 1), True),
    ):
        layers += [nn.Conv2d(*shape), nn.ReLU(), *[nn.MaxPool2d(3, 2)] * pooled]
    dense = [
        part
        for size in (256 * 6 * 6, 4096)
        for part in (nn.Dropout(), nn.Linear(size, 4096), nn.ReLU())
    ]
    model = nn.Sequential()
    model.add_module("features", nn.Sequential(*layers))
    model.add_module("flatten", nn.Flatten())
    model.add_module("classifier", nn.Sequential(*dense))
    return model.eval()


def extract_alexnet_features(images: Sequence[Path]) -> np.ndarray:
    """Return the 4,096 fc7 activations of ImageNet AlexNet, whose weights are downloaded once."""
    try:
        weights = torch.hub.load_state_dict_from_url(
            ALEXNET_WEIGHTS, map_location="cpu", check_hash=True, weights_only=True
        )
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"AlexNet's weights could not be fetched from {ALEXNET_WEIGHTS} ({error}). Put that "
            f"file in {Path(torch.hub.get_dir()) / 'checkpoints'}, or give --features a file."
        ) from error
    with torch.device("meta"):
        model = build_alexnet()
    model.load_state_dict({name: weights[name] for name in model.state_dict()}, assign=True)
    with torch.no_grad():
        return model(_load_pixels(images)).numpy()


def extract_hub_features(name: str, images: Sequence[Path]) -> np.ndarray:
    """Return the pooled last layer of an image model with ImageNet's input, such as a ResNet."""
    from transformers import AutoModel

    try:
        with torch.no_grad():
            output = AutoModel.from_pretrained(name).eval()(pixel_values=_load_pixels(images))
        return output.pooler_output.numpy()
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UserError(f"'{name}' cannot be used as an image model: {error}") from error


def _load_pixels(images: Sequence[Path]) -> torch.Tensor:
    """Return the normalised images on the task's grey background, without their markers."""
    screen = Image.new("RGBA", (IMAGE_SIZE, IMAGE_SIZE), SCREEN_GREY)
    shown = np.array([Image.alpha_composite(screen, load_image(p, IMAGE_SIZE)) for p in images])
    standard = (shown[..., :3] / 255 - IMAGENET_MEAN) / IMAGENET_SD
    return torch.tensor(standard, dtype=torch.float32).permute(0, 3, 1, 2)
