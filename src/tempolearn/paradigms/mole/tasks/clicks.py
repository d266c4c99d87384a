"""The table of every click of a session."""

from dataclasses import dataclass

from tempolearn.experiment.devices import MouseEvent
from tempolearn.paradigms.mole.tasks.board import MoleSession, SceneTag, find_clicked_hole


@dataclass(frozen=True)
class ClickCells:
    x: float
    y: float
    hole: int | None
    onset: float
    stamped: bool
    duration: float = 0


def record_click(session: MoleSession, click: MouseEvent, tag: SceneTag | None) -> None:
    """Save `click` with the `tag` of the scene that was on the screen."""
    tag = tag or SceneTag("message")
    hole = find_clicked_hole(click) if tag.games_played is not None else None
    cells = ClickCells(round(click.x, 1), round(click.y, 1), hole, click.time, click.stamped)
    session.writer.write("clicks", tag._asdict() | vars(cells))
    session.tracker.mark("click", click.time)
