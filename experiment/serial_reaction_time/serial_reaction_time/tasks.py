"""What the participant sees and does."""

from itertools import groupby
from operator import itemgetter

import pandas as pd

from serial_reaction_time.settings import Settings
from tempolearn import experiment
from tempolearn.experiment import Area, Box, CompositeImage, SceneItem, Session, create_disc

AREAS = [Area(f"location_{index + 1}", 240 * index - 360, 0, 200, 200) for index in range(4)]
CIRCLE, TARGET = create_disc(180, experiment.WHITE, experiment.BLACK, 5), create_disc(120, "black")
CIRCLES = tuple(SceneItem(CIRCLE, area.x) for area in AREAS)
BLOCK_DELAY_S = 1.0


def run_blocks(session: Session[Settings]) -> None:
    """Run the remaining trials, with feedback after each block."""
    keys, frame_loop = session.response_keys, session.frame_loop
    interval_s = session.settings.timing.response_stimulus_ms / 1000
    session.show_instructions("srt_instructions", _create_key_figure(keys))
    for block, trials in groupby(session.list_remaining_trials("srt"), itemgetter("block")):
        frame_loop.prepare(TARGET)
        due_time = frame_loop.show(CIRCLES) + BLOCK_DELAY_S
        for trial in trials:
            index = trial["location"] - 1
            scene = (*CIRCLES, SceneItem(TARGET, AREAS[index].x))
            onset = session.start_trial(scene, due_time, AREAS)
            first = last = session.wait_for_response(onset)
            while last.name != keys[index]:
                last = session.wait_for_response(onset)
            frame_loop.show(CIRCLES)
            due_time = last.time + interval_s
            outcome = {
                "response": keys.index(first.name) + 1,
                "correct": first.name == keys[index],
                "response_time": first.time - onset,
            }
            session.end_trial("srt", trial | outcome)
        _show_feedback(session, block)


def ask_awareness(session: Session[Settings]) -> None:
    """Ask for a typed description of the sequence."""
    text, hint, empty_hint = (
        session.texts[f"awareness_{n}"] for n in ("question", "hint", "empty_hint")
    )
    response = experiment.ask_text_question(
        session, experiment.TextQuestion(text, hint, empty_hint)
    )
    session.write_trial("awareness", {"answer": response.value})


def _show_feedback(session: Session[Settings], block: int) -> None:
    trials = pd.DataFrame(session.list_saved_trials("srt")).query(f"block == {block}")
    session.show_instructions(
        "srt_feedback",
        block=block,
        blocks=session.settings.design.block_count,
        accuracy=round(100 * trials["correct"].mean()),
        milliseconds=round(1000 * trials["response_time"].mean()),
    )


def _create_key_figure(keys: tuple[str, ...]) -> CompositeImage:
    circles = [SceneItem(create_disc(90, experiment.WHITE), area.x / 2, 50) for area in AREAS]
    keycaps = map(experiment.create_keycap, keys)
    labels = [SceneItem(cap, area.x / 2, -55) for cap, area in zip(keycaps, AREAS, strict=True)]
    target = SceneItem(create_disc(60, experiment.BLACK), AREAS[1].x / 2, 50)
    return CompositeImage(Box(480, 200), (*circles, target, *labels))
