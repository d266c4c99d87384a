"""Inspection of a scene, for scripted participants and assertions."""

from collections.abc import Iterator
from typing import TypeVar

from tempolearn.experiment.drawables import CompositeImage, Scene, SceneItem
from tempolearn.experiment.screens import Page
from tempolearn.experiment.text import Text

DrawableT = TypeVar("DrawableT")


def flatten_scene(scene: Scene) -> Iterator[SceneItem]:
    """Yield every item of a scene, and after each `CompositeImage` the items inside it.

    Parameters
    ----------
    scene
        The scene, as `ScriptedParticipant.react` receives it.

    Yields
    ------
    SceneItem
        A drawable with its position on the screen, in layout pixels.
    """
    for item in scene:
        yield item
        drawable, x, y = item
        if isinstance(drawable, CompositeImage):
            for child, child_x, child_y in flatten_scene(drawable.items):
                yield SceneItem(child, x + child_x, y + child_y)


def find_drawables(
    scene: Scene, drawable_type: type[DrawableT]
) -> list[tuple[DrawableT, float, float]]:
    """Return the drawables of one type in a scene, in drawing order.

    Parameters
    ----------
    scene
        The scene. Composite images are searched too.
    drawable_type
        A class such as `Page`, `Text` or `ImageFile`.

    Returns
    -------
    list of (drawable, x, y)
        Each drawable with its position on the screen, in layout pixels.
    """
    return [
        (drawable, x, y)
        for drawable, x, y in flatten_scene(scene)
        if isinstance(drawable, drawable_type)
    ]


def get_scene_text(scene: Scene) -> str:
    """Return the text that a scene shows, without the footer and figure of a `Page`.

    Parameters
    ----------
    scene
        The scene. Composite images are searched too.

    Returns
    -------
    str
        The text of each `Text` and `Page` in drawing order, joined by spaces.
    """
    return " ".join(
        drawable.text for drawable, *_ in flatten_scene(scene) if isinstance(drawable, Text | Page)
    )
