"""Synthetic participants of the whack-a-mole study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS, classify_congruence
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, TRIALS_PER_GAME, MoleSettings
from tempolearn.paradigms.mole.synthetic.effects import NULL_EFFECTS, MoleEffects
from tempolearn.synthetic.cohort import Cohort
from tempolearn.synthetic.sampling import compute_mean_log_odds, draw_response_times, draw_successes
from tempolearn.synthetic.simulator import Simulator

CONGRUENCES = ("congruent", "opposite", "neither")
LOW_RULE_PROPORTION = 0.7
# The correlations of a participant's abilities between the two rules, and between the two tasks.
RULE_CORRELATION, TASK_CORRELATION = 0.35, 0.55
GAME_Z_SCORES = (np.arange(GAMES) - (GAMES - 1) / 2) / np.arange(GAMES).std()
# By similarity trial type, the weights of the (low, high) abilities in the target's log odds.
RULE_WEIGHTS = {
    "attention": (0, 0),
    "same_vs_both": (0.8, 0.7),
    "same_vs_low": (1, 0),
    "same_vs_high": (0, 0.9),
    "high_vs_both": (1, 0),
    "low_vs_both": (0, 0.9),
    "low_vs_high": (-0.8, 0.7),
}
INTRO_S, BREAK_S = 4.0, 30.0


@dataclass(frozen=True)
class _Traits:
    """Per participant: standard normal traits for the (low, high) rule, and a carelessness flag."""

    prediction_ability: np.ndarray
    learning_rate: np.ndarray
    similarity_ability: np.ndarray
    is_careless: np.ndarray


def simulate_scored_trials(
    cohort: Cohort, effects: MoleEffects, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return the scored columns of `game`, `prediction` and `similarity`."""
    traits = _draw_traits(len(cohort), effects, cohort.get_trait_rng("traits", rng))
    tables = _simulate_choices(cohort, effects, traits, rng)
    response_times = _draw_game_response_times(cohort, effects, traits.is_careless, rng)
    return tables | {"game": cohort.tables["game"].assign(response_time=response_times)}


def simulate_session(
    cohort: Cohort, effects: MoleEffects, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return every table of the cohort's sessions."""
    assert isinstance(cohort.settings, MoleSettings)
    traits = _draw_traits(len(cohort), effects, cohort.get_trait_rng("traits", rng))
    tables = _simulate_choices(cohort, effects, traits, rng)
    prediction, similarity = tables["prediction"], tables["similarity"]
    choice = _draw_chosen_holes(cohort, prediction, rng)
    prediction = prediction.assign(
        choice=choice,
        response_time=(prediction_times := draw_response_times(1.6, len(prediction), rng)),
        duration=prediction_times,
        points=cohort.settings.points.prediction * (choice == prediction["target"]),
    )
    game_times = _draw_game_response_times(cohort, effects, traits.is_careless, rng)
    game, prediction["onset"] = _build_game_table(cohort, prediction, game_times)
    similarity_times = draw_response_times(2.2, len(similarity), rng)
    other = similarity["left"] + similarity["right"] - similarity["target"]
    similarity = similarity.assign(
        onset=cohort.compute_onsets(
            "similarity", similarity_times + 0.5, cohort.compute_end_times(game) + BREAK_S
        ),
        duration=similarity_times,
        response_time=similarity_times,
        choice=similarity["target"].where(similarity["correct"] == 1, other),
    )
    return {"game": game, "prediction": prediction, "similarity": similarity}


def _draw_traits(participant_count: int, effects: MoleEffects, rng: np.random.Generator) -> _Traits:
    def draw_correlated(other: np.ndarray, r: float) -> np.ndarray:
        return r * other + (1 - r**2) ** 0.5 * rng.standard_normal(other.shape)

    low = rng.standard_normal(participant_count)
    prediction_ability = np.array([low, draw_correlated(low, RULE_CORRELATION)])
    learning_rate = rng.spawn(1)[0].standard_normal(prediction_ability.shape)
    similarity_ability = draw_correlated(prediction_ability, TASK_CORRELATION)
    return _Traits(
        prediction_ability,
        learning_rate,
        similarity_ability,
        rng.random(participant_count) < effects.careless,
    )


def _simulate_choices(
    cohort: Cohort, effects: MoleEffects, traits: _Traits, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    return {
        "prediction": _simulate_prediction(cohort, effects, traits, rng),
        "similarity": _simulate_similarity(cohort, effects, traits, rng),
    }


def _simulate_prediction(
    cohort: Cohort, effects: MoleEffects, traits: _Traits, rng: np.random.Generator
) -> pd.DataFrame:
    probes = cohort.tables["prediction"]
    if probes.empty:
        return probes.assign(congruence=pd.Categorical([], CONGRUENCES))
    time = probes["games_played"].to_numpy() / 100
    late = (probes["round"] > probes["round"].max() // 2).to_numpy()
    low, trial2 = (probes["position"] == 2).to_numpy(), (probes["trial"] == 2).to_numpy()
    later = ~low & ~trial2
    # The probes after trial 2 get the values that give the high rule its overall means.
    weight = (trial2 & late).sum() / max((later & late).sum(), 1)
    probe_types = [
        (low, effects.low / LOW_RULE_PROPORTION, effects.low_slope, effects.low_spread, 0),
        (trial2, effects.high_trial2, effects.high_trial2_slope, effects.high_spread, 1),
        (
            later,
            effects.high + weight * (effects.high - effects.high_trial2),
            effects.high_slope + weight * (effects.high_slope - effects.high_trial2_slope),
            effects.high_spread,
            1,
        ),
    ]
    log_odds = effects.game_spread * GAME_Z_SCORES[probes["game"].to_numpy() - 1]
    for rows, sensitivity, slope, sd, rule_index in probe_types:
        scored = time[rows & late] if (rows & late).any() else time
        time_sd = np.hypot(slope, effects.slope_spread) * scored.std()
        total_sd = float(np.linalg.norm([sd, effects.game_spread, time_sd]))
        intercept = compute_mean_log_odds((1 + sensitivity) / 2, total_sd)
        participant_offsets = sd * cohort.repeat_per_trial(
            "prediction", traits.prediction_ability[rule_index]
        )
        slopes = cohort.repeat_per_trial(
            "prediction", slope + effects.slope_spread * traits.learning_rate[rule_index]
        )
        log_odds += rows * (intercept + slopes * (time - scored.mean()) + participant_offsets)
    is_incorrect = ~draw_successes(
        log_odds * cohort.repeat_per_trial("prediction", ~traits.is_careless), rng
    )
    neither = low & (rng.random(len(probes)) >= LOW_RULE_PROPORTION)
    codes = np.where(neither, 2, is_incorrect)
    return probes.assign(congruence=pd.Categorical.from_codes(codes, CONGRUENCES))


def _simulate_similarity(
    cohort: Cohort, effects: MoleEffects, traits: _Traits, rng: np.random.Generator
) -> pd.DataFrame:
    trials = cohort.tables["similarity"]
    assert isinstance(cohort.settings, MoleSettings)
    mean_wording = np.mean(cohort.settings.design.wordings)
    wording = cohort.repeat_per_trial("similarity", cohort.participants["wording"] - mean_wording)
    low, high = (
        cohort.repeat_per_trial("similarity", ability) for ability in traits.similarity_ability
    )
    r = RULE_CORRELATION * TASK_CORRELATION**2
    log_odds = np.zeros(len(trials))
    for name, weights in RULE_WEIGHTS.items():
        rows = (trials["trial_type"] == name).to_numpy()
        a, b = effects.similarity_spread * np.array(weights)
        shift = effects.wording * (name not in ("attention", "low_vs_high"))
        sd = (a * a + b * b + 2 * r * a * b + shift**2 * wording.var()) ** 0.5
        intercept = compute_mean_log_odds(getattr(effects, name), sd)
        log_odds[rows] = intercept + a * low[rows] + b * high[rows] + shift * wording[rows]
    correct = draw_successes(
        log_odds * cohort.repeat_per_trial("similarity", ~traits.is_careless), rng
    )
    return trials.assign(correct=correct.astype(int))


def _draw_chosen_holes(
    cohort: Cohort, prediction: pd.DataFrame, rng: np.random.Generator
) -> np.ndarray:
    """Return for each probe a random hole among those that have its congruence."""
    position, target, congruence = (
        prediction[name].to_numpy().reshape(len(cohort), -1, 1)
        for name in ("position", "target", "congruence")
    )
    holes = np.arange(1, HOLES)
    is_match = np.concatenate(
        [
            classify_congruence(schedule.tables["pairs"], position[index], target[index], holes)
            == congruence[index]
            for index, schedule in enumerate(cohort.schedules)
        ]
    )
    return holes[(is_match + rng.random(is_match.shape)).argmax(axis=1)]


def _draw_game_response_times(
    cohort: Cohort, effects: MoleEffects, is_careless: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the RT of each game trial in seconds, or NaN if the trial is missed."""
    assert isinstance(cohort.settings, MoleSettings)
    trials, timing = cohort.tables["game"], cohort.settings.timing
    speeds = cohort.get_trait_rng("speed", rng).lognormal(np.log(0.64), 0.08, len(cohort))
    median_rt = cohort.repeat_per_trial("game", speeds)
    rt_factor = np.where(trials["location"] == 0, 0.85, 1.0) * trials["games_played"] ** -0.02
    growth = np.zeros(TRIALS_PER_GAME + 1)  # by trial number
    growth[FIRST_TRIALS[1:]] = effects.high_rt_growth
    growth[SECOND_TRIALS] = effects.high_rt_growth + effects.low_rt_growth
    rt_factor *= np.exp(-growth[trials["trial"]] / 100 * (trials["round"] - 1))
    rt = np.round(median_rt * rt_factor * rng.lognormal(0, 0.18, len(trials)), 4).to_numpy()
    if "response_time" in trials:  # from a learner
        rt = trials["response_time"].to_numpy()
    lapse_rate = cohort.repeat_per_trial("game", np.where(is_careless, 0.4, 0.005))
    is_in_time = rt < (timing.target_ms + timing.timeout_ms) / 1000
    return np.where(is_in_time & (rng.random(len(trials)) >= lapse_rate), rt, np.nan)


def _build_game_table(
    cohort: Cohort, prediction: pd.DataFrame, rt: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the `game` table for the response times `rt`, and the onset of each probe."""
    assert isinstance(cohort.settings, MoleSettings)
    trials, timing = cohort.tables["game"], cohort.settings.timing
    hit = rt <= timing.target_ms / 1000
    duration = np.nan_to_num(rt, nan=(timing.target_ms + timing.timeout_ms) / 1000)

    participant_indices = cohort.repeat_per_trial("prediction", np.arange(len(cohort)))
    probed_rows = participant_indices * (len(trials) // len(cohort)) + (
        (prediction["games_played"] - 1) * TRIALS_PER_GAME + prediction["trial"] - 1
    )
    delays_s = np.where(trials["trial"] == 1, INTRO_S, timing.gap_ms / 1000)
    probe_durations = prediction["duration"].to_numpy() + timing.probe_delay_ms / 1000
    delays_s[probed_rows] += probe_durations
    onset = cohort.compute_onsets("game", delays_s + duration) + delays_s
    game = trials.assign(
        onset=onset,
        duration=duration,
        hit=hit.astype(int),
        response_time=rt,
        points=cohort.settings.points.hit * hit,
    )
    return game, onset[probed_rows] - probe_durations


SIMULATOR = Simulator(
    MoleEffects,
    NULL_EFFECTS,
    simulate_session,
    simulate_scored_trials,
    power_table_names=("game", "prediction", "similarity"),
    exclusion_effects=("careless",),
)
