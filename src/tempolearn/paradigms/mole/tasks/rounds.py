"""The practice game and the rounds, with their intro slides, totals and breaks."""

from collections import Counter
from itertools import groupby
from operator import attrgetter

from tempolearn.data.session_plan import list_sessions
from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    WHITE,
    Box,
    CompositeImage,
    Scene,
    SceneItem,
    create_disc,
)
from tempolearn.experiment.screens import Page
from tempolearn.experiment.text import Text
from tempolearn.paradigms.mole.tasks.board import (
    PRACTICE_GAME,
    MoleSession,
    create_background,
    create_target,
)
from tempolearn.paradigms.mole.tasks.game import Game, ProbeTrial, TargetTrial


def show_welcome(session: MoleSession) -> None:
    """Explain the game, with the practice game's target as the figure."""
    figure, backdrop = create_target(session, PRACTICE_GAME), _create_backdrop(session)
    session.show_instructions("welcome", figure, backdrop, hit_points=session.settings.points.hit)


def run_practice(session: MoleSession) -> None:
    """Run the remaining trials of the practice game, which has no probes."""
    session.show_instructions("practice", None, _create_backdrop(session))
    game = Game(session, "practice", PRACTICE_GAME, games_played=0)
    with session.record_block("practice"):
        _show_intro(game, progress_text="")
        game.run_trials(TargetTrial.from_rows(session.list_remaining_trials("practice")), {})


def run_rounds(session: MoleSession) -> None:
    """Run the remaining games, with a break after each round but the last."""
    round_count, backdrop = session.settings.design.rounds, _create_backdrop(session)
    trials = TargetTrial.from_rows(session.list_remaining_trials("game"))
    probes = ProbeTrial.from_rows(session.list_remaining_trials("prediction"))
    points_by_game = _sum_saved_points(session)
    _show_game_instructions(session, backdrop)
    for round_number, round_trials in groupby(trials, key=attrgetter("round")):
        progress = {"round": round_number, "rounds": round_count}
        with session.record_block(f"round {round_number}"):
            games = groupby(round_trials, key=attrgetter("games_played", "game"))
            for (games_played, number), game_trials in games:
                game = Game(session, "game", number, games_played, points_by_game[games_played])
                _show_intro(game, session.format_text("intro_progress", **progress))
                game.run_trials(
                    list(game_trials),
                    {probe.trial: probe for probe in probes if probe.games_played == games_played},
                )
                points_by_game[games_played] = game.points
                _show_total(game, points_by_game.total())
        if round_number < round_count:
            total = f"{points_by_game.total():,}"
            session.show_instructions("break", None, backdrop, total=total, **progress)


def _show_game_instructions(session: MoleSession, backdrop: Scene) -> None:
    settings, design = session.settings, session.settings.design
    has_similarity = any("similarity" in each.tasks for each in list_sessions(settings))
    session.show_instructions(
        "game",
        None,
        backdrop,
        similarity_trials=design.similarity_trials if has_similarity else 0,
        probes=design.probe_count,
        prediction_points=settings.points.prediction if design.probe_count else 0,
    )


def _sum_saved_points(session: MoleSession) -> Counter[int]:
    """Return the points of earlier sittings, by `games_played`."""
    points: Counter[int] = Counter()
    for row in (*session.writer.saved["game"], *session.writer.saved["prediction"]):
        points[row["games_played"]] += int(row["points"])
    return points


def _create_backdrop(session: MoleSession) -> Scene:
    """Return the practice game's scene, so that no real game is seen for longer than another."""
    return (SceneItem(create_background(session, PRACTICE_GAME)),)


def _show_intro(game: Game, progress_text: str) -> None:
    session = game.session
    heading = Text(session.format_text("intro"), 84, WHITE, bold=True, outline=CARD)
    prompt = Text(session.format_text("start"), 30, ACCENT, 840)
    items = (
        SceneItem(create_disc(560, "#ffffff70"), 0, 10),
        SceneItem(create_target(session, game.number, 460), 0, 10),
        SceneItem(heading, 0, 400),
        SceneItem(Box(900, 130 if progress_text else 84, CARD, 32), 0, -410),
        SceneItem(Text(progress_text, 32, WHITE, 840), 0, -385),
        SceneItem(prompt, 0, -433 if progress_text else -410),
    )
    slide = CompositeImage(create_background(session, game.number), items)
    game.prepare_drawables()
    session.wait_for_continue((SceneItem(slide),), accept_click=True)


def _show_total(game: Game, total_points: int) -> None:
    session = game.session
    heading = session.format_text("game_over", points=f"{game.points:,}")
    total = session.format_text("total", total=f"{total_points:,}")
    figure = Text(total, 64, ACCENT, 1000, bold=True)
    page = Page(f"{heading}\n\n", session.format_text("next"), figure)
    scene = (SceneItem(create_background(session, game.number)), SceneItem(page))
    session.wait_for_continue(scene, accept_click=True)
