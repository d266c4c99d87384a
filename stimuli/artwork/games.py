"""Map each game to its scene and target drawing functions, and render them."""

from artwork import props
from artwork.canvas import Canvas
from artwork.characters import animals, storybook
from artwork.scenes import camp, deserts, mountain_and_cave, pool, woods
from PIL import Image

GAMES = {
    "1": (deserts.draw_skull_plateau, storybook.draw_skull),
    "2": (woods.draw_forest_temple, storybook.draw_fairy),
    "3": (deserts.draw_pyramid_oasis, animals.draw_camel),
    "4": (woods.draw_cherry_grove, storybook.draw_cherry_blossom),
    "5": (mountain_and_cave.draw_snowy_temple, storybook.draw_yeti),
    "6": (woods.draw_mushroom_terraces, storybook.draw_mushroom),
    "7": (mountain_and_cave.draw_crystal_cave, animals.draw_bat),
    "8": (camp.draw_encampment, animals.draw_dragon),
    "practice": (pool.draw_swimming_pool, animals.draw_goldfish),
}


def render_scene(game: str, width: int) -> Image.Image:
    draw_scene, _ = GAMES[game]
    canvas = Canvas(0, 0, props.WIDTH, props.HEIGHT)
    draw_scene(canvas)
    props.draw_gridlines(canvas)
    return canvas.rasterise(width).convert("RGB")


def render_target(game: str, width: int) -> Image.Image:
    _, draw_target = GAMES[game]
    canvas = Canvas(-206, -206, 412, 412)
    with canvas.add_border():
        draw_target(canvas)
    return canvas.rasterise(width)
