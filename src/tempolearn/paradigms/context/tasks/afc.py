"""The 2AFC test: some pairs and a cue, a choice, and a confidence rating."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from tempolearn.experiment.components.buttons import ButtonQuestion, create_rating_scale
from tempolearn.experiment.components.choice import Option, Response, wait_for_choice
from tempolearn.experiment.components.feedback import show_scene
from tempolearn.experiment.components.trials import ScheduledTrial
from tempolearn.experiment.drawables import Area, Scene, SceneItem
from tempolearn.experiment.screens import create_keycap, create_question_heading
from tempolearn.paradigms.context.design.scanner import CONFIRMATION_S, compute_afc_trial_duration
from tempolearn.paradigms.context.design.settings import OPTION_X
from tempolearn.paradigms.context.tasks.cues import Cue, create_cue
from tempolearn.paradigms.context.tasks.displays import (
    ContextSession,
    compute_next_deadline,
    compute_offset_deadline,
    create_object_image,
    get_condition_settings,
)

CONFIDENCE_LEVELS = range(1, 5)


@dataclass(frozen=True)
class AfcTrial(ScheduledTrial):
    trial: int
    context: str
    lead_in: str
    cue: int
    target: int
    lure: int
    target_side: Literal["left", "right"]

    @property
    def left_and_right(self) -> tuple[int, int]:
        return (self.target, self.lure) if self.target_side == "left" else (self.lure, self.target)


@dataclass(frozen=True)
class AfcOutcome:
    onset: float
    duration: float
    choice: int | None
    correct: bool | None
    response_time: float | None
    confidence: int | None
    choice_onset: float
    confidence_time: float | None
    dropped_frames: int


@dataclass(frozen=True)
class LeadInTiming:
    onset: float
    options_deadline: float
    previous_dropped_frames: int


def run_afc(session: ContextSession) -> None:
    """Run the remaining trials of the 2AFC test."""
    keys = session.keys
    labels = [session.format_text(f"confidence_{level}") for level in CONFIDENCE_LEVELS]
    scale = create_rating_scale(session.format_text("confidence_question"), labels)
    trial_s = compute_afc_trial_duration(get_condition_settings(session))
    text_name = "scanner_afc" if session.is_scanned else "afc"
    session.show_instructions(text_name, left_key=keys.left.upper(), right_key=keys.right.upper())
    with session.record_block("afc"):
        start = session.run_origin
        for trial in AfcTrial.from_rows(session.list_remaining_trials("afc")):
            _run_trial(session, trial, scale, start)
            if start is not None:
                start += trial_s
                session.frame_loop.wait_until(start)


def _run_trial(
    session: ContextSession, trial: AfcTrial, scale: ButtonQuestion[int], start: float | None
) -> None:
    """Run a trial. In a scanner run its fixation begins at `start`, and each phase has a limit."""
    frame_loop, tracker = session.frame_loop, session.tracker
    context_cue = create_cue(session, trial.context)
    choice_scene = _create_choice_scene(session, trial, context_cue)
    frame_loop.show(context_cue.fixation_scene)
    frame_loop.prepare(*(item.drawable for item in (*choice_scene, *scale.create_scene())))
    lead_in = _show_lead_in(session, trial, context_cue, start)

    session.label_stimulus("afc", trial.cells, "choice_onset")
    choice_onset = frame_loop.show(choice_scene, at=lead_in.options_deadline, stimulus=True)
    context_cue.play_tone(session)
    dropped_frames = frame_loop.dropped_frames - lead_in.previous_dropped_frames
    tracker.mark("options", choice_onset)
    choice = wait_for_choice(
        session, _list_options(session, trial), choice_onset, session.response_window_s
    )
    rating = None
    if choice:
        tracker.mark("choice", choice.time)
        rating = _ask_confidence(session, scale, context_cue, lead_in.options_deadline)
    outcome = AfcOutcome(
        onset=lead_in.onset,
        duration=(rating.time if rating else frame_loop.clock.get_time()) - lead_in.onset,
        choice=choice.value if choice else None,
        correct=choice.value == trial.target if choice else None,
        response_time=choice.response_time if choice else None,
        confidence=rating.value if rating else None,
        choice_onset=choice_onset,
        confidence_time=rating.response_time if rating else None,
        dropped_frames=dropped_frames,
    )
    session.end_trial("afc", trial.create_row(outcome))
    if rating:
        show_scene(session, scale.create_scene(rating.value), CONFIRMATION_S)
    if start is not None:
        frame_loop.show(context_cue.fixation_scene)


def _ask_confidence(
    session: ContextSession, scale: ButtonQuestion[int], context_cue: Cue, options_deadline: float
) -> Response[int] | None:
    """Show the scale at once or, in a scanner run, when the choice's window has ended."""
    frame_loop, window_s = session.frame_loop, session.response_window_s
    if window_s < inf:
        frame_loop.show(context_cue.fixation_scene)
        frame_loop.wait_until(options_deadline + window_s)
    onset = frame_loop.show(scale.create_scene())
    return wait_for_choice(session, scale.list_options(), onset, window_s)


def _show_lead_in(
    session: ContextSession, trial: AfcTrial, context_cue: Cue, start: float | None
) -> LeadInTiming:
    """Show the lead-in and the cue, without markers, at the mean pace of the learning task."""
    frame_loop, tracker = session.frame_loop, session.tracker
    timing, x = get_condition_settings(session).timing, context_cue.x
    stimulus_s, fixation_s = timing.stimulus_ms / 1000, timing.mean_fixation_ms / 1000
    scenes = [
        (
            *context_cue.background,
            SceneItem(create_object_image(session, number), x),
            *context_cue.create_border(x),
        )
        for number in (*map(int, trial.lead_in.split()), trial.cue)
    ]
    frame_loop.prepare(*(item.drawable for scene in scenes for item in scene))
    fixation_onset = frame_loop.show(context_cue.fixation_scene)
    deadline = (fixation_onset if start is None else start) + timing.ready_ms / 1000
    previous_dropped_frames = frame_loop.dropped_frames
    onsets: list[float] = []
    for position, scene in enumerate(scenes, start=1):
        frame_loop.wait_until(deadline)
        if position == 1:
            session.label_stimulus("afc", trial.cells)
            tracker.start_trial(f"afc {trial.trial}", _list_interest_areas(session, x))
        onsets.append(onset := frame_loop.show(scene, stimulus=True))
        context_cue.play_tone(session)
        if position == 1:
            tracker.mark("onset", onset)
        tracker.mark(f"item_{position}", onset)
        offset = frame_loop.show(
            context_cue.fixation_scene,
            at=compute_offset_deadline(session, deadline, onset, stimulus_s),
        )
        deadline = compute_next_deadline(session, deadline, offset, stimulus_s, fixation_s)
    return LeadInTiming(onsets[0], deadline, previous_dropped_frames)


def _list_options(session: ContextSession, trial: AfcTrial) -> list[Option[int]]:
    """Return the station's two response keys, and after them the arrow keys."""
    return [
        Option(number, (key,))
        for keys in ((session.keys.left, session.keys.right), ("left", "right"))
        for number, key in zip(trial.left_and_right, keys, strict=True)
    ]


def _create_choice_scene(session: ContextSession, trial: AfcTrial, context_cue: Cue) -> Scene:
    items = [*context_cue.background, create_question_heading(session.format_text("afc_question"))]
    size = context_cue.border.height if context_cue.border else 0
    keycap_y = -max(session.settings.stimuli.object_size / 2 + 100, size / 2 + 60)
    option_xs = (context_cue.x - OPTION_X, context_cue.x + OPTION_X)
    keys = (session.keys.left, session.keys.right)
    for x, number, key in zip(option_xs, trial.left_and_right, keys, strict=True):
        items += [
            SceneItem(create_object_image(session, number), x),
            *context_cue.create_border(x),
            SceneItem(create_keycap(key), x, keycap_y),
        ]
    return tuple(items)


def _list_interest_areas(session: ContextSession, centre_x: float) -> list[Area]:
    size = session.settings.stimuli.object_size
    x_by_name = {"lead_in": 0, "left": -OPTION_X, "right": OPTION_X}
    return [Area(name, centre_x + x, 0, min(size, OPTION_X), size) for name, x in x_by_name.items()]
