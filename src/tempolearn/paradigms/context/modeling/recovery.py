"""How well a known init bound is recovered from 2AFC choices, response times, or both."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from tempolearn.analysis.network_estimates import create_candidate_learner, fit_response_times
from tempolearn.analysis.report.page import Block, FigureBlock, ParagraphBlock, TableBlock
from tempolearn.design.factory import make_schedule
from tempolearn.design.schedule import create_rng
from tempolearn.learners.simulation import SimulationSettings, draw_response_times
from tempolearn.learners.stream import create_stream
from tempolearn.modeling.paper import ReproductionSection, ResultLoader
from tempolearn.modeling.sweep import Arrays
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.modeling import figures
from tempolearn.paradigms.context.modeling.curriculum import Curriculum
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS, choose_targets
from tempolearn.paradigms.context.modeling.likelihood import (
    compute_choice_likelihood,
    create_candidates,
    estimate_correct_probability,
    train_by_bound,
)
from tempolearn.paradigms.context.modeling.tables import build_recovery_tables, concat_levels

LAPSES = (0.0, 0.5, 0.8)
MS_PER_BIT = (20, 5)


def recover_init_bounds(settings: ContextSettings, slot: int) -> Arrays:
    """Return the posteriors over bounds for networks whose bound is known.

    Each network in turn plays the participant, and the others give the likelihoods, as they do
    for a person. `posterior` is from choices: (lapse rates, networks, true bounds, fitted bounds).
    `combined` adds response times, with a first axis of `MS_PER_BIT`. `response_times` is from
    them alone, with an axis of length 1 for the lapse rates.
    """
    tables = make_schedule(settings, slot, audit=False).tables
    learning, rows = tables["learning"], np.arange(len(tables["learning"]["object"]))
    rng, rt_rng = (create_rng(settings.seed, slot, name) for name in ("recovery", "recovery RTs"))
    network_count = max(settings.network.likelihood_networks, 1) + 1
    curriculum = Curriculum.from_trials(learning, tables["afc"], settings.design.objects)
    surprisal, margins = train_by_bound(curriculum, settings.network, network_count, rng)
    shape = (len(LAPSES), network_count, len(INIT_BOUNDS))
    correct = np.empty((*shape, margins.shape[2]), bool)
    for level, held_out, true_index in np.ndindex(shape):
        is_lapse = rng.random(margins.shape[2]) < LAPSES[level]
        own_margins = np.where(is_lapse, 0, margins[true_index, held_out])
        correct[level, held_out, true_index] = choose_targets(own_margins, rng)

    stream = create_stream(learning["object"], block=learning["block"])
    from_choices = np.empty((*shape, len(INIT_BOUNDS)))
    from_times = np.empty((len(MS_PER_BIT), 1, *from_choices.shape[1:]))
    for held_out in range(network_count):
        probability = estimate_correct_probability(np.delete(margins, held_out, axis=1))
        candidates = create_candidates(rows, np.delete(surprisal, held_out, axis=1), np.empty(0))
        learner = create_candidate_learner(candidates, stream)
        for true_index, own in enumerate(surprisal[:, held_out] / np.log(2)):
            from_choices[:, held_out, true_index] = [
                compute_choice_likelihood(probability, answers)[0]
                for answers in correct[:, held_out, true_index]
            ]
            bits = np.nan_to_num(own, nan=np.nanmean(own))
            for index, slope in enumerate(MS_PER_BIT):
                times = draw_response_times(bits, stream, rt_rng, SimulationSettings(slope))
                fit = fit_response_times(learner, replace(stream, outcome=times))
                assert fit is not None, "The paper's stream has enough trials to be fitted."
                from_times[index, 0, held_out, true_index] = fit.log_posterior
    log_likelihoods = {"posterior": from_choices, "response_times": from_times}
    log_likelihoods["combined"] = from_choices + from_times
    return {name: softmax(values, axis=-1) for name, values in log_likelihoods.items()}


def build_recovery_section(load_results: ResultLoader) -> ReproductionSection:
    results = list(load_results("recovery"))
    from_choices, from_times, combined = (
        np.stack([result[name] for result in results])
        for name in ("posterior", "response_times", "combined")
    )
    confusion, summary = build_recovery_tables(from_choices, LAPSES)
    joint = {
        slope: build_recovery_tables(combined[:, index], LAPSES)
        for index, slope in enumerate(MS_PER_BIT)
    }
    summaries = [summary.assign(evidence="choices")]
    for index, slope in enumerate(MS_PER_BIT):
        alone = build_recovery_tables(from_times[:, index], (np.nan,))[1]
        summaries.append(alone.assign(evidence="response_times", ms_per_bit=slope))
        summaries.append(joint[slope][1].assign(evidence="combined", ms_per_bit=slope))
    comparison = pd.concat(summaries).set_index(["evidence", "ms_per_bit"]).reset_index()
    choice_rates, strong_rates, weak_rates = (
        table.loc[table["measure"] == "exact", "mean"].tolist()
        for table in (summary, *(tables[1] for tables in joint.values()))
    )
    text = (
        "Networks of known bound stand in for participants. From one 2AFC test, the most likely "
        f"bound is the true one for {choice_rates[0]:.0%} of them, and for {choice_rates[-1]:.0%} "
        f"if they guess on {LAPSES[-1]:.0%} of trials, which leaves them under 60% correct. `fit` "
        f"also uses the RTs. If these rise by {MS_PER_BIT[0]} ms per bit of the network's "
        f"surprisal, with {SimulationSettings.noise_sd_ms:g} ms of noise, the two rates become "
        f"{strong_rates[0]:.0%} and {strong_rates[-1]:.0%}. At {MS_PER_BIT[1]} ms per bit they are "
        f"{weak_rates[0]:.0%} and {weak_rates[-1]:.0%}. Picking a bound blindly gives 12.5%."
    )
    blocks: list[Block] = [
        ParagraphBlock(text),
        FigureBlock(
            "recovery",
            figures.plot_recovery(confusion),
            "True against most likely bound, from choices.",
        ),
        FigureBlock(
            "recovery_combined",
            figures.plot_recovery(joint[MS_PER_BIT[0]][0]),
            f"The same, from choices and RTs at {MS_PER_BIT[0]} ms per bit.",
        ),
        TableBlock(
            comparison,
            "Recovery. The thirds are 0.08 to 0.2, 0.4 to 0.8, and 1.0 to 1.4.",
            folded=True,
        ),
    ]
    joint_confusion = concat_levels({slope: each[0] for slope, each in joint.items()}, "ms_per_bit")
    tables = {"recovery": confusion, "recovery_summary": summary}
    tables |= {"recovery_combined": joint_confusion, "recovery_by_evidence": comparison}
    return ReproductionSection(blocks, tables)
