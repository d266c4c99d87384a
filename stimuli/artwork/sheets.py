"""Contact sheets of the packaged stimuli, created with the image functions that a session uses."""

import numpy as np
from PIL import Image

from tempolearn import stimuli
from tempolearn.paradigms.context.stimuli import find_object_images, find_practice_images
from tempolearn.paradigms.mole.stimuli import ASSET_DIRECTORY


def create_context_sheet() -> Image.Image:
    """Return a grid of 15 objects and 4 practice objects with markers, and 5 scrambled discs."""
    paths = find_object_images(None, 15) + find_practice_images(None)
    objects = [stimuli.load_image(path, 300) for path in paths]
    tiles = [stimuli.add_marker(image, "plus" if i % 2 else "x") for i, image in enumerate(objects)]
    rng = np.random.default_rng(1)
    tiles += [stimuli.scramble_phase(objects[i], 257, rng) for i in (0, 3, 6, 9, 12)]
    return _arrange_tiles(tiles, 6, (310, 310))


def create_mole_sheet() -> Image.Image:
    """Return a grid of the scenes with their targets: games 1 to 8, then the practice game."""
    tiles = []
    for game in (*range(1, 9), "practice"):
        tile = stimuli.load_scene(ASSET_DIRECTORY / f"scene-{game}.jpg", (608, 342))
        target = stimuli.load_image(ASSET_DIRECTORY / f"target-{game}.png", 170)
        tile.alpha_composite(target, (219, 160))
        tiles.append(tile)
    return _arrange_tiles(tiles, 3, (616, 350))


def _arrange_tiles(
    tiles: list[Image.Image], column_count: int, cell_size: tuple[int, int]
) -> Image.Image:
    width, height = cell_size
    sheet = Image.new("RGB", (column_count * width, len(tiles) // column_count * height), "grey")
    for index, tile in enumerate(tiles):
        row, column = divmod(index, column_count)
        left = column * width + (width - tile.width) // 2
        sheet.paste(tile, (left, row * height + (height - tile.height) // 2), tile)
    return sheet
