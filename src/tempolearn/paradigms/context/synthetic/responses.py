"""Synthetic participants of the context study."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.synthetic.effects import NULL_EFFECTS, ContextEffects
from tempolearn.paradigms.context.synthetic.optional_effects import (
    apply_explicit_knowledge,
    select_switch_cost_trials,
)
from tempolearn.paradigms.context.tables import QUESTIONS, RECONSTRUCTION_SLOTS
from tempolearn.synthetic.cohort import Cohort
from tempolearn.synthetic.sampling import (
    compute_mean_log_odds,
    draw_response_times,
    draw_successes,
    expit,
)
from tempolearn.synthetic.simulator import Simulator

# Mean item-1 RT through the session and its SD between participants, in ms (the paper's Table S1).
PRACTICE_CURVE_MS, PARTICIPANT_RT_SD_MS = (711, 665, 649, 635), 70
MARKER_ACCURACY, RESPONSE_RATE = 0.925, 0.99
PAIR_COUNT_MEAN, PAIR_COUNT_SD = 7.6, 4
BREAK_S = 30.0
# Answers to the three questions.
AWARE_ANSWERS = (
    "yes",
    "(simulated) Some objects came in twos.",
    "(simulated) One told me the next one.",
)
UNSURE_ANSWERS = ("yes", "(simulated) A few shapes came very often.", "(simulated) No idea.")
UNAWARE_ANSWERS = ("no", "(simulated) It looked random.", "(simulated) I saw no rule.")


def simulate_scored_trials(
    cohort: Cohort, effects: ContextEffects, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return the scored columns of `learning` and `afc`."""
    is_careless = cohort.get_trait_rng("careless", rng).random(len(cohort)) < effects.careless
    return {
        "learning": _simulate_learning(cohort, effects, is_careless, rng),
        "afc": _simulate_afc(cohort, effects, is_careless, rng),
    }


def simulate_session(
    cohort: Cohort, effects: ContextEffects, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return every table of the cohort's sessions."""
    tables = simulate_scored_trials(cohort, effects, rng)
    learning, afc = tables["learning"], tables["afc"]
    stimulus_s = _map_settings(cohort, "learning", lambda each: each.timing.stimulus_ms / 1000)
    lead_in_s = _map_settings(cohort, "afc", lambda each: each.lead_in_s)
    ready_s = _map_settings(cohort, "afc", lambda each: each.timing.ready_ms / 1000)
    is_x_response = (learning["marker"] == "x") == (learning["correct"] == 1)
    learning = learning.assign(
        onset=cohort.compute_onsets("learning", _get_windows_ms(cohort) / 1000)
        + learning["block"] * BREAK_S,
        duration=stimulus_s,
        response=np.where(learning["correct"].isna(), None, np.where(is_x_response, "x", "plus")),  # type: ignore[call-overload]
    )
    choice_times, rating_times = (
        draw_response_times(1.8, len(afc), rng),
        draw_response_times(0.9, len(afc), rng),
    )
    duration = lead_in_s + choice_times + rating_times
    onset = cohort.compute_onsets(
        "afc", duration + ready_s, cohort.compute_end_times(learning) + BREAK_S
    )
    afc = afc.assign(
        onset=onset,
        duration=duration,
        choice=afc["target"].where(afc["correct"] == 1, afc["lure"]),
        response_time=choice_times,
        choice_onset=onset + lead_in_s,
        confidence_time=rating_times,
    )
    awareness = _simulate_awareness(cohort, effects, rng)
    reconstruction = simulate_reconstruction(cohort, effects, rng)
    aware_ids = awareness.loc[awareness["answer"] == AWARE_ANSWERS[1], "participant_id"]
    return {
        "learning": learning,
        "afc": apply_explicit_knowledge(afc, aware_ids, effects.aware_knowledge, rng),
        "awareness": awareness,
        "reconstruction": reconstruction,
    }


def _map_settings(
    cohort: Cohort, table: str, get_value: Callable[[ContextSettings], float]
) -> np.ndarray:
    """Return for each row of `table` a value of the settings of its participant's condition."""
    settings = cohort.settings
    assert isinstance(settings, ContextSettings)
    codes, names = pd.factorize(cohort.participants["condition"])
    values = np.array([get_value(settings.resolve_condition(name)) for name in names])
    return cohort.repeat_per_trial(table, values[codes])


def _get_signaled_flags(cohort: Cohort, table: str) -> np.ndarray:
    return _map_settings(cohort, table, lambda each: int(each.cue.type != "none"))


def _get_windows_ms(cohort: Cohort) -> np.ndarray:
    """Return the time from each learning trial's onset to the next."""
    trials = cohort.tables["learning"]
    if "fixation" in trials:
        stimulus_ms = _map_settings(cohort, "learning", lambda each: each.timing.stimulus_ms)
        return stimulus_ms + 1000 * trials["fixation"].to_numpy()
    return _map_settings(
        cohort, "learning", lambda each: each.timing.stimulus_ms + each.timing.fixation_ms
    )


def _simulate_learning(
    cohort: Cohort, effects: ContextEffects, is_careless: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    assert isinstance(cohort.settings, ContextSettings)
    trials = cohort.tables["learning"]
    blocks = cohort.settings.design.blocks
    progress = np.linspace(0, 1, blocks) if blocks > 1 else np.array([0.5])
    # Indexed by pair type (dependent, independent), condition and block.
    level = [
        [effects.dependent_anticipation_unsignaled, effects.dependent_anticipation_signaled],
        [effects.independent_anticipation, effects.independent_anticipation],
    ]
    growth = [
        [effects.dependent_growth_unsignaled, effects.dependent_growth_signaled],
        [effects.independent_growth_unsignaled, effects.independent_growth_signaled],
    ]
    anticipation = np.array(level)[..., None] + np.array(growth)[..., None] * (progress - 0.5)
    block = trials["block"].to_numpy() - 1
    independent = (trials["pair_type"] == "independent").to_numpy(dtype=int)
    anticipation_ms = anticipation[independent, _get_signaled_flags(cohort, "learning"), block]
    anticipation_ms += cohort.repeat_per_trial(
        "learning",
        cohort.get_trait_rng("anticipation", rng).normal(
            0, effects.anticipation_spread, len(cohort)
        ),
    )
    growth_offsets = cohort.get_trait_rng("growth", rng.spawn(1)[0]).normal(
        0, effects.growth_spread, len(cohort)
    )
    anticipation_ms += cohort.repeat_per_trial("learning", growth_offsets) * (progress[block] - 0.5)

    is_anticipated = (trials["position"].to_numpy() == 2) & np.equal(
        np.asarray(trials.get("regular", 1)), 1
    )
    skewed_noise = (
        rng.standard_normal(len(trials)) + rng.standard_exponential(len(trials)) - 1
    ) / 2**0.5
    rt = (
        np.interp(progress, np.linspace(0, 1, len(PRACTICE_CURVE_MS)), PRACTICE_CURVE_MS)[block]
        + cohort.repeat_per_trial(
            "learning",
            cohort.get_trait_rng("speed", rng).normal(0, PARTICIPANT_RT_SD_MS, len(cohort)),
        )
        - anticipation_ms * is_anticipated
        + effects.switch_cost * select_switch_cost_trials(trials)
        + effects.rt_noise * skewed_noise
    ).clip(min=100)
    # RTs are scaled down for a response window that is shorter than the default.
    rt *= _map_settings(
        cohort,
        "learning",
        lambda each: min(1.0, (each.timing.stimulus_ms + each.timing.fixation_ms) / 1400),
    )
    if "response_time" in trials:  # from a learner
        rt = 1000 * trials["response_time"].to_numpy()
    answered = (rt < _get_windows_ms(cohort)) & (rng.random(len(trials)) < RESPONSE_RATE)
    ability = expit(
        compute_mean_log_odds(MARKER_ACCURACY, 0.2)
        + cohort.get_trait_rng("marker accuracy", rng).normal(0, 0.2, len(cohort))
    )
    correct = rng.random(len(trials)) < cohort.repeat_per_trial(
        "learning", np.where(is_careless, 0.5, ability)
    )
    return trials.assign(
        correct=np.where(answered, correct, np.nan),
        response_time=np.where(answered, np.round(rt / 1000, 4), np.nan),
    )


def _simulate_afc(
    cohort: Cohort, effects: ContextEffects, is_careless: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    trials = cohort.tables["afc"]
    signaled = _get_signaled_flags(cohort, "afc")
    assert isinstance(cohort.settings, ContextSettings)
    names = cohort.settings.condition_names
    rank = _map_settings(cohort, "afc", lambda each: names.index(each.design.conditions[0]))
    benefit = effects.signal_benefit * (signaled - 0.5)
    benefit += effects.condition_step * (rank - (len(names) - 1) / 2)
    accuracy = np.select(
        [trials["trial_type"] == "direct", trials["trial_type"] == "indirect"],
        [effects.direct + benefit, effects.indirect + benefit],
        np.where(signaled, effects.independent_signaled, effects.independent_unsignaled),
    )
    ability = cohort.repeat_per_trial(
        "afc",
        cohort.get_trait_rng("afc ability", rng).normal(0, effects.accuracy_spread, len(cohort)),
    )
    log_odds = compute_mean_log_odds(accuracy, effects.accuracy_spread) + ability
    correct = draw_successes(log_odds * cohort.repeat_per_trial("afc", ~is_careless), rng)
    confidence_bias = cohort.repeat_per_trial(
        "afc", cohort.get_trait_rng("confidence", rng).normal(2.1, 0.4, len(cohort))
    )
    latent_confidence = rng.normal(confidence_bias + effects.confidence_gain * correct, 0.8)
    return trials.assign(
        correct=correct.astype(int), confidence=latent_confidence.round().clip(1, 4)
    )


def _simulate_awareness(
    cohort: Cohort, effects: ContextEffects, rng: np.random.Generator
) -> pd.DataFrame:
    unaware_proportion = (1 - effects.aware) / 2
    answer_indices = cohort.get_trait_rng("awareness", rng).choice(
        3, len(cohort), p=[effects.aware, unaware_proportion, unaware_proportion]
    )
    return pd.DataFrame(
        {
            "participant_id": cohort.participants.index.repeat(len(QUESTIONS)),
            "question": np.tile(list(QUESTIONS), len(cohort)),
            "answer": np.array([AWARE_ANSWERS, UNSURE_ANSWERS, UNAWARE_ANSWERS])[
                answer_indices
            ].ravel(),
            "answered": 1,
        }
    )


def simulate_reconstruction(
    cohort: Cohort, effects: ContextEffects, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the `reconstruction` table: first, second, slot and participant_id."""
    slots = np.full((len(cohort), RECONSTRUCTION_SLOTS, 2), np.nan)
    for participant_slots, schedule in zip(slots, cohort.schedules, strict=True):
        pairs = schedule.tables["pairs"]
        firsts, seconds = np.unique(pairs["first"]), np.unique(pairs["second"])
        if rng.random() >= effects.knows_roles:
            firsts = seconds = np.union1d(firsts, seconds)
        guesses = rng.permutation([(a, b) for a in firsts for b in seconds if a != b]).tolist()
        if rng.random() < effects.recalls_independent and "independent" in pairs["pair_type"]:
            row = np.argmax(pairs["pair_type"] == "independent")
            guesses.sort(key=[pairs["first"][row], pairs["second"][row]].__ne__)
        pair_count = np.clip(
            round(rng.normal(PAIR_COUNT_MEAN, PAIR_COUNT_SD)),
            1,
            min(RECONSTRUCTION_SLOTS, len(guesses)),
        )
        participant_slots[:pair_count] = guesses[:pair_count]
    table = pd.DataFrame(slots.reshape(-1, 2), columns=["first", "second"])
    return table.assign(
        slot=np.arange(len(table)) % RECONSTRUCTION_SLOTS + 1,
        participant_id=cohort.participants.index.repeat(RECONSTRUCTION_SLOTS),
    )


SIMULATOR = Simulator(
    ContextEffects,
    NULL_EFFECTS,
    simulate_session,
    simulate_scored_trials,
    power_table_names=("learning", "afc"),
    exclusion_effects=("careless",),
)
