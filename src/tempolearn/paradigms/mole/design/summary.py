"""The expected length of a whack-a-mole session."""

from tempolearn.design.summary import DesignSummary
from tempolearn.paradigms.mole.design.schedule import list_factor_combinations
from tempolearn.paradigms.mole.design.settings import TRIALS_PER_GAME, MoleSettings

# Assumed durations of the self-paced parts, in seconds.
INSTRUCTIONS_S, BREAK_S, SLIDES_S, CLICK_S, PROBE_S, SIMILARITY_S = 45, 30, 5, 0.7, 2.5, 4


def summarize_design(settings: MoleSettings) -> dict[str, DesignSummary]:
    """Return the task durations, which are the same in every condition."""
    design, timing = settings.design, settings.timing
    trial_s = min(CLICK_S, (timing.target_ms + timing.timeout_ms) / 1000) + timing.gap_ms / 1000
    game_s = SLIDES_S + timing.ready_ms / 1000 + TRIALS_PER_GAME * trial_s
    durations_s = {
        "practice": design.practice_trials * trial_s,
        "game": design.rounds * design.games_per_round * game_s
        + design.probe_count * (PROBE_S + timing.probe_delay_ms / 1000)
        + (design.rounds - 1) * BREAK_S,
        "similarity": design.similarity_trials * SIMILARITY_S,
    }
    summary = DesignSummary({task: INSTRUCTIONS_S + each for task, each in durations_s.items()})
    return {str(factors["condition"]): summary for factors in list_factor_combinations(settings)}
