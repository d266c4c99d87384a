"""The stream of objects with the ×/+ task, and its practice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from tempolearn.experiment.components.choice import Option, find_choice
from tempolearn.experiment.components.feedback import show_message
from tempolearn.experiment.devices import Event
from tempolearn.experiment.drawables import CLEAR, Box, CompositeImage, Drawable, Scene, SceneItem
from tempolearn.experiment.screens import create_keycap
from tempolearn.experiment.text import Text
from tempolearn.paradigms.context.tasks.cues import Cue, create_cue
from tempolearn.paradigms.context.tasks.displays import (
    FIXATION,
    ContextSession,
    Marker,
    compute_next_deadline,
    compute_offset_deadline,
    get_condition_settings,
)
from tempolearn.paradigms.context.tasks.stream_display import (
    StreamTrial,
    create_trial_scene,
    list_interest_areas,
)

FEEDBACK_S = 0.7
FEEDBACK_BY_CORRECT = {None: "practice_slow", True: "practice_right", False: "practice_wrong"}
MARKER_SYMBOLS = {"x": "×", "plus": "+"}


@dataclass(frozen=True)
class StimulusTiming:
    onset: float
    duration: float
    onset_error: float


@dataclass(frozen=True)
class MarkerResponse:
    """The response to a trial's marker. Every field is None if there was no response."""

    response: Marker | None = None
    correct: bool | None = None
    response_time: float | None = None


@dataclass(frozen=True)
class PreparedStream:
    """Trials, each with its cue and its rendered scene."""

    trials: list[StreamTrial]
    cues: list[Cue]
    scenes: list[Scene]


def run_practice(session: ContextSession) -> None:
    """Show the remaining practice objects at the real pace, each followed by feedback."""
    session.show_instructions("keys", _create_key_figure(session))
    session.show_instructions("practice")
    delay_s = get_condition_settings(session).timing.fixation_ms / 1000
    for trial in StreamTrial.from_rows(session.list_remaining_trials("practice")):
        stream = _prepare_stream(session, [trial], "practice")
        (response,) = _run_stream(session, "practice", stream, delay_s)
        feedback = session.format_text(FEEDBACK_BY_CORRECT[response.correct])
        show_message(session, feedback, FEEDBACK_S)


def run_learning(session: ContextSession) -> None:
    """Run the remaining blocks, with a break after each but the last."""
    settings = get_condition_settings(session)
    block_count, delay_s = settings.design.blocks, settings.timing.ready_ms / 1000
    trials = StreamTrial.from_rows(session.list_remaining_trials("learning"))
    key_figure = _create_key_figure(session)
    session.show_instructions("learning", key_figure, blocks=block_count)
    for block, block_trials in groupby(trials, key=attrgetter("block")):
        stream = _prepare_stream(session, list(block_trials), "object")
        with session.record_block(f"block {block}"):
            _run_stream(session, "learning", stream, delay_s)
        if block < block_count:
            session.show_instructions("break", key_figure, block=block, blocks=block_count)


def _prepare_stream(
    session: ContextSession, trials: list[StreamTrial], image_prefix: str
) -> PreparedStream:
    """Render the scenes of `trials` during fixation."""
    frame_loop = session.frame_loop
    frame_loop.show(FIXATION)
    with frame_loop.expect_delay():
        cues = [create_cue(session, trial.cued_context or trial.context) for trial in trials]
        scenes = [
            create_trial_scene(session, trial, cue, image_prefix)
            for trial, cue in zip(trials, cues, strict=True)
        ]
    frame_loop.prepare(*{item.drawable for scene in scenes for item in scene})
    return PreparedStream(trials, cues, scenes)


def _run_stream(
    session: ContextSession, table: str, stream: PreparedStream, delay_s: float
) -> list[MarkerResponse]:
    """Show `stream` at a fixed pace after `delay_s` of fixation, and return the responses.

    A key does not end a trial. The first key before the next onset counts, so each row is written
    after that onset.
    """
    frame_loop, tracker = session.frame_loop, session.tracker
    timing = get_condition_settings(session).timing
    stimulus_s = timing.stimulus_ms / 1000
    trials, cues, scenes = stream.trials, stream.cues, stream.scenes

    def start_trial(index: int) -> float:
        trial, cue = trials[index], cues[index]
        session.label_stimulus(table, trial.cells)
        tracker.start_trial(f"{table} {trial.trial}", list_interest_areas(session, trial, cue))
        onset = frame_loop.show(scenes[index], stimulus=True)
        cue.play_tone(session)
        return onset

    start = frame_loop.show(cues[0].fixation_scene)
    deadline = (start if session.run_origin is None else session.run_origin) + delay_s
    frame_loop.wait_until(deadline)
    previous_dropped_frames = frame_loop.dropped_frames
    onset = start_trial(0)
    responses = []
    for next_index, trial in enumerate(trials, start=1):
        tracker.mark("onset", onset)
        fixation_scene = cues[next_index - 1].fixation_scene
        offset = frame_loop.show(
            fixation_scene, at=compute_offset_deadline(session, deadline, onset, stimulus_s)
        )
        tracker.mark("offset", offset)
        stimulus = StimulusTiming(onset, duration=offset - onset, onset_error=onset - deadline)
        tracker.set_variables(trial.create_row(stimulus))

        fixation_s = trial.fixation or timing.fixation_ms / 1000
        deadline = compute_next_deadline(session, deadline, offset, stimulus_s, fixation_s)
        response = _find_response(session, trial, onset, frame_loop.iterate_events(onset, deadline))
        row = trial.create_row(stimulus, response)
        tracker.set_variables(row)
        frame_loop.wait_until(deadline)
        row = {**row, "dropped_frames": frame_loop.dropped_frames - previous_dropped_frames}
        previous_dropped_frames = frame_loop.dropped_frames

        # The tracker's trial ends before the next onset, and the response window one frame later.
        session.end_tracker_trial(table, row)
        is_last = next_index == len(trials)
        next_onset = frame_loop.show(fixation_scene) if is_last else start_trial(next_index)
        if response.response is None:
            late_events = frame_loop.iterate_events_through(onset, next_onset)
            response = _find_response(session, trial, onset, late_events)
        session.write_trial(table, {**row, **vars(response)})
        responses.append(response)
        onset = next_onset
    return responses


def _find_response(
    session: ContextSession, trial: StreamTrial, onset: float, events: Iterator[Event]
) -> MarkerResponse:
    """Consume `events` up to the first response key, and score it."""
    choice = find_choice(events, _list_marker_options(session), onset)
    if choice is None:
        return MarkerResponse()
    session.tracker.mark("response", choice.time)
    return MarkerResponse(choice.value, choice.value == trial.marker, choice.response_time)


def _list_marker_options(session: ContextSession) -> list[Option[Marker]]:
    """Return the markers of the left and the right key."""
    left_key, right_key = session.keys.left, session.keys.right
    if session.schedule.factors["x_side"] == "left":
        return [Option("x", (left_key,)), Option("plus", (right_key,))]
    return [Option("plus", (left_key,)), Option("x", (right_key,))]


def _create_key_figure(session: ContextSession) -> Drawable:
    items = []
    for x, option in zip((-150, 150), _list_marker_options(session), strict=True):
        items += [
            SceneItem(Text(MARKER_SYMBOLS[option.value], 96, bold=True), x, 50),
            SceneItem(create_keycap(option.keys[0]), x, -48),
        ]
    return CompositeImage(Box(500, 200, CLEAR), tuple(items))
