"""Pair reconstruction: objects are dragged from a bank into slots of two squares."""

from dataclasses import asdict, dataclass
from math import ceil, isnan

from tempolearn.design.schedule import create_rng
from tempolearn.experiment.devices import MouseEvent
from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    WHITE,
    Area,
    Box,
    CompositeImage,
    Scene,
    SceneItem,
)
from tempolearn.experiment.input_queue import DOUBLE_CLICK_S
from tempolearn.experiment.text import Text
from tempolearn.paradigms.context.tables import RECONSTRUCTION_SLOTS
from tempolearn.paradigms.context.tasks.displays import (
    ContextSession,
    create_object_image,
    get_condition_settings,
)

SQUARE_SIZE, OBJECT_SIZE, SLOTS_PER_ROW = 122, 112, 5
BANK_Y, BANK_WIDTH, BANK_HEIGHT, BANK_SPACING, MAX_OBJECTS_IN_ONE_ROW = 420, 1386, 152, 126, 18
FINISH = Area("finish", 540, -462, 330, 84)

# A slot from 1, and the position 1 or 2 in its pair.
Square = tuple[int, int]
SQUARES: dict[Square, Area] = {
    (index + 1, position): Area(
        f"slot_{index + 1}_{position}",
        (index % SLOTS_PER_ROW - 2) * 286 + (position - 1.5) * (SQUARE_SIZE + 4),
        215 - index // SLOTS_PER_ROW * 166,
        SQUARE_SIZE,
        SQUARE_SIZE,
    )
    for index in range(RECONSTRUCTION_SLOTS)
    for position in (1, 2)
}


@dataclass(frozen=True)
class PairRow:
    slot: int
    first: int | None
    second: int | None


@dataclass(frozen=True)
class MoveRow:
    """The new content of a square. `object` is None if the square was emptied."""

    slot: int
    position: int
    object: int | None
    onset: float
    duration: float = 0


@dataclass
class DragState:
    """The objects in the bank and in the squares, and the drag in progress."""

    bank: dict[int, Area]
    object_by_square: dict[Square, int]
    dragged_object: int | None = None
    source_square: Square | None = None

    def start_drag(self, x: float, y: float) -> None:
        square = _find_square(x, y)
        if square is not None and square in self.object_by_square:
            self.source_square, self.dragged_object = square, self.object_by_square[square]
        else:
            numbers = (number for number, area in self.bank.items() if area.contains(x, y))
            self.source_square, self.dragged_object = None, next(numbers, None)

    def end_drag(self, x: float, y: float) -> list[Square]:
        """Drop the object into the square at (x, y) or discard it. Return the changed squares."""
        number, source, target = self.dragged_object, self.source_square, _find_square(x, y)
        self.dragged_object = self.source_square = None
        if number is None or target == source:
            return []
        if source:
            del self.object_by_square[source]
        if target:
            self.object_by_square[target] = number
        return [square for square in (target, source) if square]


def run_reconstruction(session: ContextSession) -> None:
    """Let the participant fill the slots, and save a row for each slot."""
    state, writer = DragState(_create_bank(session), _restore_squares(session)), session.writer
    if not writer.rows["reconstruction"]:
        session.show_instructions("reconstruction")
        _run_drag_loop(session, state)
    for slot in range(writer.rows["reconstruction"] + 1, RECONSTRUCTION_SLOTS + 1):
        first, second = (state.object_by_square.get((slot, position)) for position in (1, 2))
        writer.write("reconstruction", asdict(PairRow(slot, first, second)))


def _run_drag_loop(session: ContextSession, state: DragState) -> None:
    """Apply and save each drag, until the finish button has had two separate clicks."""
    frame_loop, background = session.frame_loop, _create_background(session, state)
    frame_loop.prepare(*(create_object_image(session, each, OBJECT_SIZE) for each in state.bank))
    pointer = (0.0, 0.0)
    finish_time: float | None = None
    shown_scene = _create_scene(session, background, state, pointer, is_confirming=False)
    onset = frame_loop.show(shown_scene)
    while True:
        for event in frame_loop.pop_pending_events(onset):
            if not isinstance(event, MouseEvent):
                continue
            pointer = (event.x, event.y)
            if event.action == "press" and FINISH.contains(*pointer):
                if finish_time is None:
                    finish_time = event.time
                elif event.time > finish_time + DOUBLE_CLICK_S:
                    return
            elif event.action == "press":
                finish_time = None
                state.start_drag(*pointer)
            elif event.action == "release":
                for square in state.end_drag(*pointer):
                    move = MoveRow(*square, state.object_by_square.get(square), event.time)
                    session.writer.write("moves", asdict(move))
        scene = _create_scene(session, background, state, pointer, finish_time is not None)
        if scene == shown_scene:
            frame_loop.refresh()
        else:
            frame_loop.show(shown_scene := scene)


def _find_square(x: float, y: float) -> Square | None:
    return next((square for square, area in SQUARES.items() if area.contains(x, y)), None)


def _create_bank(session: ContextSession) -> dict[int, Area]:
    """Return each object's area in the bank, in an order that is random for each slot."""
    object_count = get_condition_settings(session).design.objects
    rng = create_rng(session.settings.seed, session.schedule.slot, "bank")
    row_count = ceil(object_count / MAX_OBJECTS_IN_ONE_ROW)
    column_count = ceil(object_count / row_count)
    width, height = min(BANK_SPACING, BANK_WIDTH / column_count), BANK_HEIGHT / row_count
    bank = {}
    for index, number in enumerate((rng.permutation(object_count) + 1).tolist()):
        row, column = divmod(index, column_count)
        x, y = (column - (column_count - 1) / 2) * width, ((row_count - 1) / 2 - row) * height
        bank[number] = Area(f"object_{number}", x, BANK_Y + y, width, height)
    return bank


def _restore_squares(session: ContextSession) -> dict[Square, int]:
    """Return the content of the squares after the moves of earlier sittings."""
    moves = session.writer.saved["moves"]
    last_objects = {(move["slot"], move["position"]): move["object"] for move in moves}
    return {square: int(number) for square, number in last_objects.items() if not isnan(number)}


def _create_background(session: ContextSession, state: DragState) -> CompositeImage:
    """Return the static part of the screen: the bank, the empty squares and the hint."""
    empty_square = Box(SQUARE_SIZE, SQUARE_SIZE, "#8c8c8c", 10, "#d8d8d8", 3)
    hint = Text(session.format_text("reconstruction_hint"), 28, WHITE, 1000, 80)
    items = (
        SceneItem(Box(1420, 160, "#8c8c8c", 22, "#d8d8d8", 3), 0, BANK_Y),
        *(_create_bank_object(session, number, area) for number, area in state.bank.items()),
        *(SceneItem(empty_square, area.x, area.y) for area in SQUARES.values()),
        SceneItem(Box(1050, FINISH.height, CARD, 22), -180, FINISH.y),
        SceneItem(hint, -180, FINISH.y),
    )
    return CompositeImage(Box(1440, 1080), items)


def _create_scene(
    session: ContextSession,
    background: CompositeImage,
    state: DragState,
    pointer: tuple[float, float],
    is_confirming: bool,
) -> Scene:
    label = session.format_text("finish_confirm" if is_confirming else "finish")
    button = CompositeImage(
        Box(FINISH.width, FINISH.height, WHITE if is_confirming else ACCENT, 22),
        (SceneItem(Text(label, 32, CARD, 300, bold=True)),),
    )
    items = [SceneItem(background), SceneItem(button, FINISH.x, FINISH.y)]
    items += [
        _create_object(session, number, SQUARES[square].x, SQUARES[square].y)
        for square, number in state.object_by_square.items()
        if square != state.source_square
    ]
    if state.dragged_object:
        if square := _find_square(*pointer):
            highlight = Box(SQUARE_SIZE, SQUARE_SIZE, radius=10, outline=ACCENT, line=6)
            items.append(SceneItem(highlight, SQUARES[square].x, SQUARES[square].y))
        items.append(_create_object(session, state.dragged_object, *pointer))
    return tuple(items)


def _create_bank_object(session: ContextSession, number: int, area: Area) -> SceneItem:
    size = min(area.width, area.height) * OBJECT_SIZE / BANK_SPACING
    return SceneItem(create_object_image(session, number, size), area.x, area.y)


def _create_object(session: ContextSession, number: int, x: float, y: float) -> SceneItem:
    return SceneItem(create_object_image(session, number, OBJECT_SIZE), x, y)
