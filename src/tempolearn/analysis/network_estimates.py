"""Estimating a network setting for each participant, from response times and choices together."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import softmax

from tempolearn.analysis import plotting
from tempolearn.analysis.networks import Networks
from tempolearn.analysis.report.networks import NETWORKS_STAMP
from tempolearn.analysis.report.page import Block, FigureBlock, ParagraphBlock, TableBlock
from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.data.candidate_networks import CANDIDATE_DIRECTORY, CandidateNetworks
from tempolearn.data.derivatives import MODEL_DIRECTORY
from tempolearn.learners.baseline import build_design
from tempolearn.learners.custom import create_precomputed_learner
from tempolearn.learners.fitting import fit_participant
from tempolearn.learners.learner import Learner
from tempolearn.learners.posterior import summarize_parameters
from tempolearn.learners.results import LearnerFit
from tempolearn.learners.settings import DEFAULT_FIT_SETTINGS, FitSettings
from tempolearn.learners.stream import Stream

EVIDENCE_LABELS = {"choices": "Choices", "response_times": "RTs", "combined": "RTs and choices"}
MIN_PROBABILITY = 1e-300


def estimate_expected_surprisal(surprisal: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Return the surprisal that a further network is expected to have, as (trials, values).

    `surprisal` is (trials, values, networks), and what the columns of `baseline` explain is removed
    from it. The mean of a few chaotic networks is a noisy regressor, which would lose against a
    stable value's even where it is the true one. So each network is regressed on the mean of its
    value's other networks and on the other values' means, and the fitted values are averaged.
    """
    trial_count, value_count, network_count = surprisal.shape
    columns = surprisal.reshape(trial_count, -1)
    explained = baseline @ np.linalg.lstsq(baseline, columns, rcond=None)[0]
    residuals = (columns - explained).reshape(surprisal.shape)
    means = residuals.mean(axis=2)
    if network_count == 1:
        return means
    expected = np.empty_like(means)
    for value in range(value_count):
        own = residuals[:, value].T
        predictors = np.tile(means, (network_count, 1, 1))
        predictors[:, :, value] = (own.sum(axis=0) - own) / (network_count - 1)
        weights = np.linalg.lstsq(predictors.reshape(-1, value_count), own.ravel(), rcond=None)[0]
        expected[:, value] = means @ weights
    return expected


def create_candidate_learner(
    candidates: CandidateNetworks, stream: Stream, settings: FitSettings = DEFAULT_FIT_SETTINGS
) -> Learner:
    """Return a learner with a parameter set per value. `stream` may end before `candidates` do."""
    is_used = (candidates.rows < stream.trial_count) & np.isfinite(candidates.surprisal).all((1, 2))
    rows, surprisal = candidates.rows[is_used], candidates.surprisal[is_used].astype(float)
    bits = np.zeros((stream.trial_count, len(candidates.values)))
    if len(rows):
        baseline = build_design(stream, settings).matrix[rows].astype(float)
        bits[rows] = estimate_expected_surprisal(surprisal / np.log(2), baseline)
    # The slope is unknown, so a value must not be favoured for the mere spread of its surprisal.
    spread = bits.std(axis=0)
    bits *= np.divide(spread.mean(), spread, out=np.zeros_like(spread), where=spread > 0)
    parameters = {candidates.setting: candidates.values}
    return create_precomputed_learner(CANDIDATE_DIRECTORY, bits - bits.min(axis=0), parameters)


def fit_response_times(
    learner: Learner, stream: Stream, settings: FitSettings = DEFAULT_FIT_SETTINGS
) -> LearnerFit | None:
    """Return the fit of `learner`, or None if too few response times are usable."""
    return fit_participant(stream, [learner], settings).learners.get(learner.name)


def build_estimate_output(
    network_sets: Sequence[Networks],
    streams: Mapping[str, Stream],
    settings: FitSettings = DEFAULT_FIT_SETTINGS,
) -> tuple[list[Block], dict[str, pd.DataFrame]]:
    """Return the report's blocks and tables. Both are empty if no set has stored candidates.

    Each of `streams` has a trial per row of its participant's stream table.
    """
    frames = [frame for each in network_sets for frame in _estimate_set(each, streams, settings)]
    if not frames:
        return [], {}
    posterior = pd.concat(frames, ignore_index=True)
    setting = posterior["setting"].iloc[0]
    keys = ["network_set", "evidence"]
    best = posterior.groupby([*keys, "participant_id"], sort=False)["probability"].idxmax()
    estimates = posterior.loc[best].rename(columns={"value": "most_likely"})
    log_probability = np.log(posterior["probability"].clip(lower=MIN_PROBABILITY))
    totals = log_probability.groupby([posterior[key] for key in (*keys, "value")], sort=False).sum()
    by_value = totals.unstack()
    below_best = by_value.rsub(by_value.max(axis=1), axis=0).rename(index=EVIDENCE_LABELS, level=1)
    text = (
        f"For each participant, `model` trained networks with each value of `{setting}` on that "
        "participant's trials. The RTs are regressed on those networks' surprisal, the "
        "choices are scored by their choice probabilities with an unknown rate of guessing, and "
        "the two likelihoods are multiplied. The estimate assumes that the participant learns "
        "like one of these networks, and even then one person's posterior is too narrow, because "
        "networks with the same value differ from each other. The part `recovery` of "
        "`tempolearn reproduce` measures how often the most likely value is right."
    )
    blocks: list[Block] = [
        ParagraphBlock(text),
        FigureBlock(
            "network_estimates",
            _plot_mean_posterior(posterior, setting),
            f"The posterior probability of each `{setting}`, averaged over participants, with 95% "
            "intervals. The dashed line is the prior.",
        ),
        TableBlock(
            below_best.rename(columns=str).rename_axis(["Networks", "Evidence"]).reset_index(),
            f"How far each `{setting}` falls below the best one in log-likelihood, summed over "
            "participants. 0 marks the best value. Values at which training is chaotic can be "
            "taken for lower ones even in this sum.",
            decimals=1,
        ),
    ]
    summaries = ["estimate", "ci_low", "ci_high", "rt_log_bayes_factor"]
    return blocks, {
        "network_estimates": estimates.reset_index(drop=True),
        "network_posteriors": posterior.drop(columns=summaries),
    }


def _estimate_set(
    networks: Networks, streams: Mapping[str, Stream], settings: FitSettings
) -> Iterator[pd.DataFrame]:
    """Yield a row per value, for each participant and kind of evidence."""
    directory = networks.study.derivatives / MODEL_DIRECTORY / CANDIDATE_DIRECTORY
    if not directory.is_dir():
        return
    for network_id, participant_id in networks.participant_ids.items():
        if (stream := streams.get(participant_id)) is None:
            continue
        candidates = CandidateNetworks.load(directory / f"{network_id}.npz")
        learner = create_candidate_learner(candidates, stream, settings)
        if (fit := fit_response_times(learner, stream, settings)) is None:
            continue
        log_likelihoods = {"response_times": fit.log_posterior}
        if len(from_choices := candidates.choice_log_likelihood):
            log_likelihoods |= {
                "choices": from_choices,
                "combined": fit.log_posterior + from_choices,
            }
        for evidence, log_likelihood in log_likelihoods.items():
            marginal = summarize_parameters(fit.grid, softmax(log_likelihood))[candidates.setting]
            yield pd.DataFrame(
                {"participant_id": participant_id, "network_set": networks.name}
                | {"setting": candidates.setting, "evidence": evidence}
                | {"value": marginal.values, "probability": marginal.probabilities}
                | {name: getattr(marginal, name) for name in ("estimate", "ci_low", "ci_high")}
                | {"rt_log_bayes_factor": fit.log_bayes_factor}
            )


def _plot_mean_posterior(posterior: pd.DataFrame, setting: str) -> Figure:
    panels = posterior.groupby("evidence", sort=False)
    figure, axes = plotting.create_panel_grid(len(panels), 3, (3.2, 2.8), sharey=True)
    for ax, (evidence, rows) in zip(axes, panels, strict=True):
        for index, (name, set_rows) in enumerate(rows.groupby("network_set", sort=False)):
            means = {
                value: vars(estimate_mean(values, ""))
                for value, values in set_rows.groupby("value")["probability"]
            }
            band = pd.DataFrame.from_dict(means, "index").rename(columns={"estimate": "mean"})
            plotting.draw_band(ax, band, plotting.PALETTE[index % len(plotting.PALETTE)], str(name))
        plotting.draw_chance_line(ax, 1 / rows["value"].nunique())
        ax.set(title=EVIDENCE_LABELS[str(evidence)], xlabel=setting)
    axes[0].set(ylabel="Mean posterior probability", ylim=(0, None))
    plotting.draw_legend(axes[0])
    plotting.stamp_figure(figure, NETWORKS_STAMP)
    return figure
