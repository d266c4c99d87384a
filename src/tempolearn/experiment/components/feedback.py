"""Scenes and messages that stay on the screen for a fixed time."""

from math import inf
from typing import Any

from tempolearn.errors import UserError
from tempolearn.experiment.drawables import Scene, SceneItem
from tempolearn.experiment.session import Session
from tempolearn.experiment.text import Text

MESSAGE_SIZE = 56


def show_scene(
    session: Session[Any], scene: Scene, duration_s: float, *, tag: object = None
) -> float:
    """Show a scene, and return when the next scene is due.

    Parameters
    ----------
    session
        The running session.
    scene
        The scene. It is not a stimulus, so the photodiode patch stays dark.
    duration_s
        The time until the next scene, which is rounded to refreshes.
    tag
        Passed to the paradigm's `record_click` with each click on this scene.

    Returns
    -------
    float
        The onset, in task time.

    Raises
    ------
    UserError
        If `duration_s` is negative or not a finite number.
    """
    if not (isinstance(duration_s, int | float) and 0 <= duration_s < inf):
        raise UserError(f"duration_s must be a finite number of 0 or more; got {duration_s!r}.")
    onset = session.frame_loop.show(scene, tag=tag)
    session.frame_loop.wait_until(onset + duration_s)
    return onset


def show_message(session: Session[Any], text: str, duration_s: float) -> float:
    """Show one large line in the centre, such as a trial's feedback.

    Parameters
    ----------
    session
        The running session.
    text
        The message.
    duration_s
        The time until the next scene, which is rounded to refreshes.

    Returns
    -------
    float
        The onset, in task time.

    Raises
    ------
    UserError
        If `text` is not a string, or `duration_s` is negative or not a finite number.
    """
    if not isinstance(text, str):
        raise UserError(f"text must be a string; got {text!r}.")
    return show_scene(session, (SceneItem(Text(text, MESSAGE_SIZE, bold=True)),), duration_s)
