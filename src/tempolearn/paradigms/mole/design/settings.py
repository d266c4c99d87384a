"""The whack-a-mole study's settings. The defaults are the paper's."""

from typing import Literal

from pydantic import Field

from tempolearn.design.study_settings import (
    MAX_PARTICIPANTS,
    SampleSettings,
    StimulusSettings,
    StudySettings,
)
from tempolearn.design.toml_files import SettingsSection
from tempolearn.paradigms.mole.design.analysis_settings import MoleAnalysis
from tempolearn.paradigms.mole.design.network_settings import MoleNetwork

GAMES = 8
HOLES = 9
MAX_PROBES_PER_GAME = 8
TRIALS_PER_GAME = 27
FULL_SIMILARITY_TRIALS = 160


class MoleSample(SampleSettings):
    """Who is to be tested, and where."""

    participants: int = Field(96, ge=1, le=MAX_PARTICIPANTS)
    """Usable participants to collect, over all stations. Twice the number of groups, or a multiple
    of that, balances exactly."""


class MoleDesign(SettingsSection):
    """What is played, and how often."""

    rounds: int = Field(8, ge=1, le=50)
    """Rounds of play, with a break after each."""
    games_per_round: int = Field(GAMES, ge=1, le=GAMES)
    """Fewer than 8 spreads the games over several rounds, which is meant for piloting."""
    groups: Literal[16, 28] = 16
    """Counterbalancing groups. With 16, any two games share a rule about equally often; with 28,
    exactly so."""
    wordings: tuple[Literal[1, 2], ...] = Field((1, 2), min_length=1, max_length=2)
    """The wordings of the similarity instruction that are used, in balance."""
    probes_per_game: int = Field(1, ge=0, le=MAX_PROBES_PER_GAME)
    """Prediction probes in each game before the last round."""
    last_round_probes: int = Field(3, ge=0, le=MAX_PROBES_PER_GAME)
    """Prediction probes in each game of the last round. With both at 0, there are none."""
    trial_2_share: float = Field(0.375, ge=0, le=1)
    """The proportion of probes at trial 2, where only the game itself tells what comes next."""
    similarity_trials: int = Field(FULL_SIMILARITY_TRIALS, ge=7, le=FULL_SIMILARITY_TRIALS)
    """Similarity judgements. Fewer than 160 are drawn evenly from the seven kinds."""
    practice_trials: int = Field(TRIALS_PER_GAME, ge=0, le=100)
    """Trials of the practice game, whose locations are random."""

    @property
    def probe_count(self) -> int:
        """The number of prediction probes in a session."""
        probes = (self.rounds - 1) * self.probes_per_game + self.last_round_probes
        return self.games_per_round * probes


class MoleTiming(SettingsSection):
    """Durations, in milliseconds. Each is met at the nearest screen refresh."""

    target_ms: int = Field(800, ge=50, le=10_000)
    """How long the target is up. A click within this time is a hit."""
    timeout_ms: int = Field(2200, ge=50, le=10_000)
    """How long its hole can still be clicked after it hides."""
    gap_ms: int = Field(500, ge=30, le=10_000)
    """From the end of a trial to the next target."""
    probe_delay_ms: int = Field(1000, ge=30, le=10_000)
    """From the answer to a probe to the target."""
    ready_ms: int = Field(1000, ge=100, le=10_000)
    """The empty board before a game's first target."""


class MolePoints(SettingsSection):
    """What is won."""

    hit: int = Field(25, ge=0, le=100_000)
    """For clicking the target in time."""
    prediction: int = Field(750, ge=0, le=100_000)
    """For a correct prediction."""


class MoleStimuli(StimulusSettings):
    """What the games look and sound like."""


class MoleInclusion(SettingsSection):
    """A participant is excluded by any one of these."""

    attention: float = Field(0.7, ge=0, le=1)
    """Accuracy on the attention checks is below this."""
    missed: float = Field(0.25, ge=0, le=1)
    """More than this proportion of game trials had no click on the right hole."""
    silent_games: int = Field(2, ge=1)
    """This many games in a row had no response at all."""


class MolePilot(SettingsSection):
    """What --pilot shortens."""

    rounds: int = Field(2, ge=1, le=50)
    """Rounds of play."""
    games_per_round: int = Field(2, ge=1, le=GAMES)
    """Games in each round."""
    similarity_trials: int = Field(14, ge=7, le=FULL_SIMILARITY_TRIALS)
    """Similarity judgements."""
    practice_trials: int = Field(6, ge=0, le=100)
    """Trials of the practice game."""


class MoleSettings(StudySettings):
    """Whack-a-mole with rules at two timescales. Once the first real participant has started, only
    [sample], [pilot], [analysis], [gaze] and [network] may change."""

    paradigm: Literal["mole"] = "mole"
    """Which study this is. Leave it as it is."""
    sample: MoleSample = Field(default_factory=MoleSample)
    design: MoleDesign = Field(default_factory=MoleDesign)
    timing: MoleTiming = Field(default_factory=MoleTiming)
    points: MolePoints = Field(default_factory=MolePoints)
    stimuli: MoleStimuli = Field(default_factory=MoleStimuli)
    inclusion: MoleInclusion = Field(default_factory=MoleInclusion)
    pilot: MolePilot = Field(default_factory=MolePilot)
    analysis: MoleAnalysis = Field(default_factory=MoleAnalysis)
    network: MoleNetwork = Field(default_factory=MoleNetwork)
