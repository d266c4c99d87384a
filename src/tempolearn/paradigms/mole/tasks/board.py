"""The game board: the positions of its holes, and its drawables."""

from dataclasses import dataclass
from math import cos, hypot, pi, sin
from typing import Literal, NamedTuple

from tempolearn.experiment.devices import MouseEvent
from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    MUTED,
    WHITE,
    Area,
    BackgroundImage,
    Box,
    CompositeImage,
    Drawable,
    ImageFile,
    Scene,
    SceneItem,
    Star,
    create_disc,
)
from tempolearn.experiment.session import Session
from tempolearn.experiment.text import Text
from tempolearn.paradigms.mole.design.settings import HOLES, MoleSettings

MoleSession = Session[MoleSettings]
Phase = Literal["message", "gap", "target", "probe", "similarity"]

PRACTICE_GAME = 0
RING_RADIUS, HOLE_SIZE, TARGET_SIZE, BOARD_Y = 345, 170, 190, -30
# Larger than the hole's radius, so that a click on the edge of the target counts.
CLICK_RADIUS = 100
# Hole 0 is the centre, and the others follow clockwise from the top.
HOLE_POSITIONS = [(0.0, float(BOARD_Y))] + [
    (RING_RADIUS * sin(index * pi / 4), BOARD_Y + RING_RADIUS * cos(index * pi / 4))
    for index in range(HOLES - 1)
]
INTEREST_AREAS = [
    Area(f"hole_{hole}", *position, 2 * CLICK_RADIUS, 2 * CLICK_RADIUS)
    for hole, position in enumerate(HOLE_POSITIONS)
]
HOLE_IMAGE = CompositeImage(
    create_disc(HOLE_SIZE, "#3d2f28", "#8a6f57", 7),
    (SceneItem(create_disc(HOLE_SIZE - 34, "#17110f"), 0, -7),),
)
QUESTION_MARK = Text("?", 110, ACCENT, bold=True)
SELECTION_RING = create_disc(HOLE_SIZE + 14, outline=ACCENT, line=10)
DIGITS = {digit: Text(digit, 46, ACCENT, bold=True) for digit in "0123456789"}
DIGIT_WIDTH, SCORE_Y = 28, 490


class SceneTag(NamedTuple):
    """The columns of the clicks table that describe the scene on the screen."""

    phase: Phase
    games_played: int | None = None
    trial: int | None = None


@dataclass(frozen=True)
class HoleRegion:
    """The disc in which a click counts for `hole`."""

    hole: int

    def contains(self, x: float, y: float) -> bool:
        hole_x, hole_y = HOLE_POSITIONS[self.hole]
        return hypot(x - hole_x, y - hole_y) <= CLICK_RADIUS


HOLE_REGIONS = [HoleRegion(hole) for hole in range(HOLES)]


def find_clicked_hole(click: MouseEvent) -> int | None:
    return next((region.hole for region in HOLE_REGIONS if region.contains(click.x, click.y)), None)


def create_background(
    session: MoleSession, game: int, size: tuple[float, float] | None = None
) -> BackgroundImage:
    """Return the scene image of `game`, which by default fills the screen."""
    return BackgroundImage(session.stimuli[f"scene-{game}"], size)


def create_empty_board(session: MoleSession, game: int) -> SceneItem:
    items = (
        SceneItem(Box(930, 930, "#80808090", 48), 0, BOARD_Y),
        *(SceneItem(HOLE_IMAGE, *position) for position in HOLE_POSITIONS),
        SceneItem(Box(440, 76, CARD, 38), 0, SCORE_Y),
        SceneItem(Text(session.format_text("points"), 32, MUTED, 170), -105, SCORE_Y),
    )
    return SceneItem(CompositeImage(create_background(session, game), items))


def create_target(session: MoleSession, game: int, size: float = TARGET_SIZE) -> ImageFile:
    return ImageFile(session.stimuli[f"target-{game}"], size)


def create_score_display(points: int) -> Scene:
    """Return one item per digit, so that a new score needs no rendering during a game."""
    digits = str(points)
    first_x = 95 - (len(digits) - 1) * DIGIT_WIDTH / 2
    return tuple(
        SceneItem(DIGITS[digit], first_x + index * DIGIT_WIDTH, SCORE_Y)
        for index, digit in enumerate(digits)
    )


def create_reward(points: int, is_bonus: bool = False) -> Drawable:
    size, colour = (250, "#7be08a") if is_bonus else (170, ACCENT)
    label = Text(f"+{points}", size * 0.27, CARD, size * 0.68, bold=True)
    return CompositeImage(Star(size, colour, WHITE), (SceneItem(label),))


def create_probe_display(session: MoleSession) -> SceneItem:
    """Return question marks on the outer holes, and the question over the centre hole."""
    centre, *outer_positions = HOLE_POSITIONS
    items = (
        *(SceneItem(QUESTION_MARK, *position) for position in outer_positions),
        SceneItem(Box(290, 190, CARD, 36), *centre),
        SceneItem(Text(session.format_text("probe"), 44, WHITE, 250, 150, bold=True), *centre),
    )
    return SceneItem(CompositeImage(Box(880, 940), items))
