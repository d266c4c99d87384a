"""The context study's additions to the comparison of people with their networks."""

import hashlib
import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import NetworkComparison
from tempolearn.analysis.networks import Networks, count_network_trials
from tempolearn.analysis.report.networks import plot_network_fits
from tempolearn.analysis.report.page import DOT_KEY, Block, FigureBlock, HeadingBlock, TableBlock
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.surprisal import SurprisalModel, SurprisalTerms
from tempolearn.data.derivatives import MODEL_DIRECTORY
from tempolearn.data.study import Study
from tempolearn.data.tabular.reader import parse_table, read_table_sheet
from tempolearn.paradigms.context.analysis.scores import select_scorable_rt
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.schema import Column, Table

# The files in derivatives/model with log-likelihoods of the participants' 2AFC choices. For each,
# the column that identifies a learner, and the heading in the report.
LIKELIHOOD_FILES = {
    "init_bound_likelihood": (
        Column("init_bound", "number", ""),
        "Networks by initial weight bound",
    ),
    "observers": (Column("observer", "text", ""), "Reference observers"),
}
SUMMARY_HEADERS = ["Learner", "n", "Log-likelihood over guessing", "Below the best", "Best for"]


def build_surprisal_terms(trials: pd.DataFrame, settings: ContextSettings) -> SurprisalTerms:
    """Return the scorable RTs, with an intercept per block, pair type and position.

    Anticipation and surprisal both differ between these cells, so main effects alone would give a
    positive slope without any link from trial to trial.
    """
    cells = trials.groupby(["block", "pair_type", "position"], observed=True, dropna=False).ngroup()
    rt_ms = select_scorable_rt(trials, settings.analysis.rt_limits_ms)
    return SurprisalTerms(rt_ms, cells, [np.log(trials["trial"])])


def build_likelihood_blocks(networks: Networks) -> tuple[list[Block], dict[str, pd.DataFrame]]:
    """Return the blocks and the summary table for each of `LIKELIHOOD_FILES` that exists."""
    blocks: list[Block] = []
    tables = {}
    for name, (learner_column, heading) in LIKELIHOOD_FILES.items():
        if (gains := _read_likelihood_gains(networks, name, learner_column)).empty:
            continue
        summary = _summarize_gains(gains)
        tables[name] = summary.reset_index().assign(source="model", simulated=1)
        labelled = gains.rename(columns=lambda level: str(level).replace("_", "\n"))
        blocks += [
            HeadingBlock(heading),
            FigureBlock(
                name,
                plot_network_fits(labelled, "Log-likelihood over guessing"),
                f"How well each simulated learner predicts a participant's 2AFC choices. {DOT_KEY}",
            ),
            TableBlock(
                summary.rename(index=str).reset_index().set_axis(SUMMARY_HEADERS, axis=1),
                "The same, summed over people. One session has too few choices to tell which "
                "simulated learner fits that person, so read the sums.",
                decimals=1,
            ),
        ]
    return blocks, tables


def _read_likelihood_gains(networks: Networks, name: str, learner_column: Column) -> pd.DataFrame:
    """Return participants × learners: the 2AFC log-likelihood minus that of guessing."""
    if not (path := networks.study.derivatives / MODEL_DIRECTORY / f"{name}.csv").exists():
        return pd.DataFrame()
    numbers = (Column(name, "number", "") for name in ("log_likelihood", "log_likelihood_guessing"))
    key = ("participant_id", learner_column.name)
    schema = Table(name, "", (Column("participant_id", "text", ""), learner_column, *numbers), key)
    fits = parse_table([read_table_sheet(path, schema)], schema)
    fits = networks.relabel_rows(fits).set_index(list(key))
    return (fits["log_likelihood"] - fits["log_likelihood_guessing"]).unstack()


def _summarize_gains(gains: pd.DataFrame) -> pd.DataFrame:
    total, best_counts = gains.sum(), gains.idxmax(axis=1).value_counts()
    columns = {"n": gains.count(), "gain": total, "below_best": total.max() - total}
    return pd.DataFrame(columns).assign(best_for=best_counts.reindex(total.index, fill_value=0))


def check_choice_checksum(study: Study, matches: Mapping[str, str], sample: Sample) -> str | None:
    """Compare the 2AFC choices with the one checksum that tempolearn 0.1.0 kept for a whole run.

    Return None if it matches, is missing, or covers a participant whose data are not read.
    """
    try:
        arguments = json.loads((study.path / ".progress" / "arguments.json").read_bytes())
        expected, count = arguments["checksum of their trials"], arguments["number of participants"]
    except (OSError, ValueError, KeyError):
        return None
    matches = {k: v for k, v in matches.items() if sample.damage.filter_ids("afc", [v])}
    if len(matches) != count:
        return None
    network_ids = sorted(matches, key=study.participants()["participant_id"].tolist().index)
    checksum = hashlib.sha256(np.array(network_ids).tobytes())
    trial_counts = count_network_trials(study.table("learning", network_ids))
    choices = dict(list(sample.tables["afc"].dropna(subset="correct").groupby("participant_id")))
    for network_id in network_ids:
        planned = study.schedule(network_id).tables
        answered = choices.get(matches[network_id], sample.tables["afc"].iloc[:0])
        stream, tests = np.arange(trial_counts[network_id]), answered["trial"].to_numpy(int) - 1
        for values in (
            planned["objects"]["object"],
            stream,
            *(planned["learning"][name][stream] for name in ("object", "block", "run")),
            tests,
            answered["correct"].to_numpy(bool),
            *(column[tests] for column in planned["afc"].values()),
        ):
            checksum.update(values.tobytes())
    if checksum.hexdigest().startswith(expected):
        return None
    return "were fitted to other 2AFC choices than this study's participants made"


NETWORK_COMPARISON = NetworkComparison(
    SurprisalModel(
        "each combination of block, pair type and position, and the log of the trial number",
        build_surprisal_terms,
    ),
    build_likelihood_blocks,
    check_choice_checksum,
)
