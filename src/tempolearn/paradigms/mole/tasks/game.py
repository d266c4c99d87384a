"""One game: targets, the laugh, points and prediction probes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tempolearn.experiment.components.choice import Option, wait_for_choice
from tempolearn.experiment.components.trials import ScheduledTrial
from tempolearn.experiment.devices import Event, MouseEvent
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import filter_mouse_presses
from tempolearn.paradigms.mole.design.rules import classify_congruence
from tempolearn.paradigms.mole.tasks import board
from tempolearn.paradigms.mole.tasks.board import (
    HOLE_POSITIONS,
    INTEREST_AREAS,
    MoleSession,
    Phase,
    SceneTag,
)

# The reward disappears well before the next target, which may be in the same hole.
REWARD_PROPORTION_OF_GAP = 0.6
PROBE_OPTIONS = [Option(region.hole, area=region) for region in board.HOLE_REGIONS[1:]]


@dataclass(frozen=True)
class TargetTrial(ScheduledTrial):
    """One appearance of the target. The defaults are those of the practice game."""

    trial: int
    location: int
    round: int = 0
    games_played: int = 0
    game: int = board.PRACTICE_GAME


@dataclass(frozen=True)
class TargetOutcome:
    onset: float
    duration: float
    hit: bool
    response_time: float | None
    points: int
    misclicks: int
    dropped_frames: int
    onset_error: float


@dataclass(frozen=True)
class ProbeTrial(ScheduledTrial):
    """A prediction of the location of the target trial with the same number."""

    games_played: int
    trial: int
    position: int
    target: int


@dataclass(frozen=True)
class ProbeOutcome:
    onset: float
    duration: float
    choice: int | None = None
    congruence: str | None = None
    response_time: float | None = None
    points: int = 0


class Game:
    """Runs the trials of one game and counts its `points`.

    `number` selects the scene and the target, and `table` receives the target trials.
    """

    def __init__(
        self, session: MoleSession, table: str, number: int, games_played: int, points: int = 0
    ) -> None:
        self.session, self.number, self.points = session, number, points
        self._table, self._games_played = table, games_played
        self._board = board.create_empty_board(session, number)
        self._target = board.create_target(session, number)
        self._probe_display = board.create_probe_display(session)
        self._hit_reward = board.create_reward(session.settings.points.hit)
        self._bonus_reward = board.create_reward(session.settings.points.prediction, is_bonus=True)

    def prepare_drawables(self) -> None:
        """Render everything that the game shows, so that it drops no frame."""
        self.session.frame_loop.prepare(
            self._board.drawable,
            self._target,
            self._hit_reward,
            self._bonus_reward,
            board.SELECTION_RING,
            *board.DIGITS.values(),
            self._probe_display.drawable,
        )

    def run_trials(self, trials: list[TargetTrial], probes: Mapping[int, ProbeTrial]) -> None:
        """Run `trials`, each after the probe that `probes` has for its number, if any."""
        frame_loop, timing = self.session.frame_loop, self.session.settings.timing
        gap_s = timing.gap_ms / 1000
        deadline = self._show_board("gap", trials[0]) + timing.ready_ms / 1000
        for trial, next_trial in zip(trials, [*trials[1:], None], strict=True):
            bonus = 0
            if probe := probes.get(trial.trial):
                prediction = self._run_probe(probe, deadline)
                bonus = prediction.points
                deadline = prediction.onset + prediction.duration + timing.probe_delay_ms / 1000
            outcome = self._run_target_trial(trial, deadline)
            end_time = outcome.onset + outcome.duration
            self.points += outcome.points + bonus
            if bonus or outcome.hit:
                reward = self._bonus_reward if bonus else self._hit_reward
                position = HOLE_POSITIONS[trial.location]
                self._show_board("gap", next_trial, SceneItem(reward, *position))
                frame_loop.wait_until(end_time + REWARD_PROPORTION_OF_GAP * gap_s)
            self._show_board("gap", next_trial)
            deadline = end_time + gap_s
        frame_loop.wait_until(deadline)

    def _run_target_trial(self, trial: TargetTrial, deadline: float) -> TargetOutcome:
        """Show the target at `deadline`, and wait for a click on its hole or for the timeout."""
        session, frame_loop = self.session, self.session.frame_loop
        timing = session.settings.timing
        misclick_count = 0

        def find_target_click(events: Iterator[Event]) -> MouseEvent | None:
            nonlocal misclick_count
            for click in filter_mouse_presses(events):
                if board.find_clicked_hole(click) == trial.location:
                    return click
                misclick_count += 1
            return None

        frame_loop.wait_until(deadline)
        previous_dropped_frames = frame_loop.dropped_frames
        target = SceneItem(self._target, *HOLE_POSITIONS[trial.location])
        session.label_stimulus(self._table, trial.cells)
        onset = self._start_trial(self._table, "target", trial, target)
        hit_limit = onset + timing.target_ms / 1000
        timeout = hit_limit + timing.timeout_ms / 1000

        click = find_target_click(frame_loop.iterate_events(onset, hit_limit, speeded=True))
        if click is None:
            session.tracker.mark("offset", self._show_board("target", trial))
            events = frame_loop.iterate_events_through(onset, hit_limit, speeded=True)
            click = find_target_click(events)
        # The click's own timestamp is used, even if a late frame polled it.
        hit = click is not None and click.time <= hit_limit
        if not hit:
            session.devices.speaker.play()
        if click is None:
            events = frame_loop.iterate_events_through(onset, timeout, speeded=True)
            click = find_target_click(events)
        if click and click.time > timeout:
            click = None

        outcome = TargetOutcome(
            onset=onset,
            duration=(click.time if click else timeout) - onset,
            hit=hit,
            response_time=click.time - onset if click else None,
            points=session.settings.points.hit * hit,
            misclicks=misclick_count,
            dropped_frames=frame_loop.dropped_frames - previous_dropped_frames,
            onset_error=onset - deadline,
        )
        session.end_trial(self._table, trial.create_row(outcome))
        return outcome

    def _run_probe(self, probe: ProbeTrial, deadline: float) -> ProbeOutcome:
        """Show the question at `deadline`, and wait for a click on an outer hole."""
        session = self.session
        session.frame_loop.wait_until(deadline)
        session.label_stimulus("prediction", probe.cells)
        onset = self._start_trial("probe", "probe", probe, self._probe_display)
        choice = wait_for_choice(session, PROBE_OPTIONS, onset, session.response_window_s)
        if choice is None:
            outcome = ProbeOutcome(onset, session.response_window_s)
            session.end_trial("prediction", probe.create_row(outcome))
            self._show_board("gap", probe)
            return outcome
        pairs = session.schedule.tables["pairs"]
        outcome = ProbeOutcome(
            onset=onset,
            duration=choice.response_time,
            choice=choice.value,
            congruence=str(classify_congruence(pairs, probe.position, probe.target, choice.value)),
            response_time=choice.response_time,
            points=session.settings.points.prediction * (choice.value == probe.target),
        )
        session.end_trial("prediction", probe.create_row(outcome))
        ring = SceneItem(board.SELECTION_RING, *HOLE_POSITIONS[choice.value])
        self._show_board("gap", probe, ring)
        return outcome

    def _start_trial(
        self, label: str, phase: Phase, trial: TargetTrial | ProbeTrial, stimulus: SceneItem
    ) -> float:
        """Open the eye tracker's trial, show `stimulus` on the board, and return its onset."""
        tracker = self.session.tracker
        tracker.start_trial(f"{label} {self._games_played}.{trial.trial}", INTEREST_AREAS)
        onset = self._show_board(phase, trial, stimulus, is_stimulus=True)
        tracker.mark("onset", onset)
        return onset

    def _show_board(
        self,
        phase: Phase,
        trial: TargetTrial | ProbeTrial | None,
        *overlays: SceneItem,
        is_stimulus: bool = False,
    ) -> float:
        scene = (self._board, *board.create_score_display(self.points), *overlays)
        tag = SceneTag(phase, self._games_played, trial.trial if trial else None)
        return self.session.frame_loop.show(scene, stimulus=is_stimulus, tag=tag)
