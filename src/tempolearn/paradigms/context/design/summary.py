"""The length of a context design, and the score of a learner that ignores context."""

from math import ceil

import numpy as np

from tempolearn.design.schedule import create_rng
from tempolearn.design.summary import DesignSummary
from tempolearn.paradigms.context.design.afc import count_cell_trials
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.scanner import (
    compute_afc_trial_duration,
    compute_mean_efficiency,
)
from tempolearn.paradigms.context.design.schedule import (
    build_schedule_tables,
    draw_jitter,
    list_factor_combinations,
)
from tempolearn.paradigms.context.design.settings import ContextSettings

DEPENDENT_TRIAL_TYPES = ("direct", "indirect")
# Assumed durations of the self-paced parts, in seconds.
INSTRUCTIONS_S, BREAK_S, FEEDBACK_S, AFC_RESPONSE_S = 45, 60, 1.2, 4
AWARENESS_S, RECONSTRUCTION_S = 150, 270
RANDOM_JITTER_COUNT = 20


def compute_blind_accuracy(
    design: ContextDesign, trial_types: tuple[str, ...] = DEPENDENT_TRIAL_TYPES
) -> float:
    """Return the expected 2AFC accuracy of a learner who knows the pairs but ignores context.

    That learner chooses the option that follows the cue more often, with all contexts weighted
    equally, and guesses at a tie. The result is NaN if the test has none of `trial_types`.
    """
    structure, regular = design.structure, design.transition_probability
    frequencies = np.zeros((structure.pair_count, structure.second_count))
    irregular = (1 - regular) / (structure.pair_count - 1)
    for seconds in structure.seconds:
        frequencies[:, seconds] += irregular + (regular - irregular) * np.eye(len(seconds))
    scores: dict[tuple[str, int], list[float]] = {}
    for trial_type, context, pair, lure in structure.list_choice_items():
        advantage = frequencies[pair, structure.seconds[context][pair]] - frequencies[pair, lure]
        scores.setdefault((trial_type, context), []).append((1 + np.sign(advantage.round(9))) / 2)
    counts = {cell: n for cell, n in count_cell_trials(design).items() if cell[0] in trial_types}
    correct_count = sum(count * float(np.mean(scores[cell])) for cell, count in counts.items())
    return correct_count / total if (total := sum(counts.values())) else float("nan")


def is_paper_design(settings: ContextSettings, condition: str) -> bool:
    """Return whether `condition` has the pairs, timing and cue of its namesake in the paper."""
    paper = ContextSettings(seed=settings.seed)
    if condition not in paper.condition_names:
        return False
    own, expected = settings.resolve_condition(condition), paper.resolve_condition(condition)
    return (
        own.design.structure == expected.design.structure
        and own.timing == expected.timing
        and own.lead_in_s == expected.lead_in_s
        and own.design.lead_in == expected.design.lead_in
        and own.design.transition_probability == 1
        and isinstance(own.design.pairs_per_run, int)
        and (own.cue == expected.cue or own.cue.type == expected.cue.type == "none")
    )


def summarize_design(settings: ContextSettings) -> dict[str, DesignSummary]:
    """Return the task durations and the context-blind scores of each condition."""
    return {
        name: _summarize_condition(settings.resolve_condition(name))
        for name in settings.condition_names
    }


def _summarize_condition(settings: ContextSettings) -> DesignSummary:
    design, timing = settings.design, settings.timing
    trial_s, ready_s = (timing.stimulus_ms + timing.mean_fixation_ms) / 1000, timing.ready_ms / 1000
    durations_s = {
        "practice": design.practice_trials * (trial_s + FEEDBACK_S),
        "learning": 2 * design.pairs * trial_s + design.blocks * (ready_s + BREAK_S) - BREAK_S,
        "afc": design.afc_trials * (ready_s + settings.lead_in_s + AFC_RESPONSE_S),
        "awareness": AWARENESS_S,
        "reconstruction": RECONSTRUCTION_S,
    }
    if settings.scanner.is_scanned("afc"):
        durations_s["afc"] = design.afc_trials * compute_afc_trial_duration(settings)
    return DesignSummary(
        {task: INSTRUCTIONS_S + seconds for task, seconds in durations_s.items()},
        scanner_note=_describe_runs(settings, durations_s["afc"]),
        baseline_task="afc",
        baseline_scores={
            "dependent trials": compute_blind_accuracy(design),
            "direct-conflict trials": compute_blind_accuracy(design, ("direct",)),
        },
    )


def _describe_runs(settings: ContextSettings, afc_s: float) -> str:
    """Return the volumes that each scanned task needs, and the efficiency of slot 1's jitter."""
    scanner, timing = settings.scanner, settings.timing
    if not (interval_s := scanner.repetition_time_s):
        return ""

    def describe_length(task: str, trials_s: float) -> str:
        volume_count = ceil((trials_s + scanner.rest_s) / interval_s) + scanner.dummy_volumes
        return f"A run of {task} needs {volume_count:,} volumes, including the dummy volumes."

    def has_runs(task: str) -> bool:
        is_listed = not settings.sessions or any(task in each.tasks for each in settings.sessions)
        return is_listed and scanner.is_scanned(task)

    sentences = [describe_length("afc", afc_s)] * has_runs("afc")
    if not has_runs("learning"):
        return " ".join(sentences)
    trials = build_schedule_tables(settings, 1, list_factor_combinations(settings)[0])["learning"]
    gaps_ms = 1000 * trials.get(
        "fixation", np.full(len(trials["trial"]), timing.fixation_ms / 1000)
    )
    block_ms = np.bincount(trials["block"], gaps_ms + timing.stimulus_ms).max() + timing.ready_ms
    sentences.insert(0, describe_length("learning", block_ms / 1000))
    rng = create_rng(settings.seed, 1, "random jitter")
    random_draws = [
        compute_mean_efficiency(settings, trials, draw_jitter(settings, trials, rng))
        for _ in range(RANDOM_JITTER_COUNT)
    ]
    efficiencies = [
        f"{name} {value:.3g} ({np.mean([draw[name] for draw in random_draws]):.3g})"
        for name, value in compute_mean_efficiency(
            settings, trials, gaps_ms - timing.fixation_ms
        ).items()
    ]
    if efficiencies:
        sentences.append(
            "Design efficiency per learning run of slot 1 (with jitter in random order): "
            f"{', '.join(efficiencies)}."
        )
    return " ".join(sentences)
