"""The similarity task: which of two games is more like the reference game above them."""

from dataclasses import dataclass

from tempolearn.experiment.components.choice import Option, wait_for_choice
from tempolearn.experiment.components.feedback import show_scene
from tempolearn.experiment.components.trials import ScheduledTrial
from tempolearn.experiment.drawables import (
    ACCENT,
    WHITE,
    Area,
    Box,
    CompositeImage,
    Drawable,
    SceneItem,
)
from tempolearn.experiment.screens import create_banner
from tempolearn.paradigms.mole.design.settings import GAMES
from tempolearn.paradigms.mole.tasks.board import (
    MoleSession,
    SceneTag,
    create_background,
    create_target,
)

IMAGE_WIDTH, IMAGE_HEIGHT = 624, 351
REFERENCE_AREA = Area("reference", 0, 150, IMAGE_WIDTH, IMAGE_HEIGHT)
LEFT_AREA = Area("left", -360, -290, IMAGE_WIDTH, IMAGE_HEIGHT)
RIGHT_AREA = Area("right", 360, -290, IMAGE_WIDTH, IMAGE_HEIGHT)
OPTIONS = [Option(area, area=area) for area in (LEFT_AREA, RIGHT_AREA)]
SELECTION_FRAME = Box(IMAGE_WIDTH + 24, IMAGE_HEIGHT + 24, radius=12, outline=ACCENT, line=12)
CONFIRMATION_S, BLANK_S = 0.2, 0.25


@dataclass(frozen=True)
class SimilarityTrial(ScheduledTrial):
    trial: int
    reference: int
    left: int
    right: int
    target: int


@dataclass(frozen=True)
class SimilarityOutcome:
    onset: float
    duration: float
    choice: int | None = None
    correct: bool | None = None
    response_time: float | None = None


def run_similarity(session: MoleSession) -> None:
    """Run the remaining triads, with the participant's wording of the question."""
    wording = session.schedule.factors["wording"]
    session.show_instructions(f"similarity_{wording}")
    question = create_banner(session.format_text(f"similarity_question_{wording}"), 34)
    images = (_create_game_image(session, game) for game in range(1, GAMES + 1))
    session.frame_loop.prepare(SELECTION_FRAME, *images)
    with session.record_block("similarity"):
        for trial in SimilarityTrial.from_rows(session.list_remaining_trials("similarity")):
            _run_trial(session, trial, SceneItem(question, 0, 450))


def _run_trial(session: MoleSession, trial: SimilarityTrial, heading: SceneItem) -> None:
    tag = SceneTag("similarity", trial=trial.trial)
    game_by_area = {REFERENCE_AREA: trial.reference, LEFT_AREA: trial.left, RIGHT_AREA: trial.right}
    images = (
        SceneItem(_create_game_image(session, game), area.x, area.y)
        for area, game in game_by_area.items()
    )
    scene = (heading, *images)
    show_scene(session, (heading,), BLANK_S, tag=tag)
    session.label_stimulus("similarity", trial.cells)
    session.tracker.start_trial(f"similarity {trial.trial}", list(game_by_area))
    onset = session.frame_loop.show(scene, stimulus=True, tag=tag)
    session.tracker.mark("onset", onset)

    response = wait_for_choice(session, OPTIONS, onset, session.response_window_s)
    if response is None:
        outcome = SimilarityOutcome(onset, session.response_window_s)
        session.end_trial("similarity", trial.create_row(outcome))
        return
    area = response.value
    outcome = SimilarityOutcome(
        onset=onset,
        duration=response.response_time,
        choice=game_by_area[area],
        correct=game_by_area[area] == trial.target,
        response_time=response.response_time,
    )
    session.end_trial("similarity", trial.create_row(outcome))
    selection = SceneItem(SELECTION_FRAME, area.x, area.y)
    show_scene(session, (*scene, selection), CONFIRMATION_S, tag=tag)


def _create_game_image(session: MoleSession, game: int) -> Drawable:
    size = (IMAGE_WIDTH, IMAGE_HEIGHT)
    frame = Box(*size, outline=WHITE, line=4)
    items = (SceneItem(create_target(session, game, 250)), SceneItem(frame))
    return CompositeImage(create_background(session, game, size), items)
