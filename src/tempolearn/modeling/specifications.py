"""A specification curve: a paper's claims under every reading of the choices that it leaves open.

Every reading is checked on two independent samples of networks. The `search` sample ranks the
readings, and the `fresh` sample shows how much of that ranking was chance.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from tempolearn.analysis.report.page import (
    Block,
    FigureBlock,
    NoticeBlock,
    ParagraphBlock,
    TableBlock,
)
from tempolearn.modeling.claims import NOT_COMPUTED, REPRODUCED, Claim
from tempolearn.modeling.paper import ReproductionSection
from tempolearn.modeling.specification_figure import plot_specification_curve

SAMPLES = ("search", "fresh")
TITLE = "Specifications: which readings give each claim"

Reading = Mapping[str, Any]
"""One option for each open choice, by the choice's name."""


@dataclass(frozen=True)
class OpenChoice:
    """Something that a paper does not state. The first of `options` is our default."""

    description: str
    options: tuple[Any, ...]


@dataclass(frozen=True)
class ClaimGroup:
    """Claims that depend only on `choice_names`. `check` takes a sample's name and a reading."""

    choice_names: tuple[str, ...]
    check: Callable[[str, Reading], list[Claim]]


def list_readings(choices: Mapping[str, OpenChoice], names: Sequence[str]) -> list[Reading]:
    """Return every combination of the options of the choices `names`, the default first."""
    combinations = product(*(choices[name].options for name in names))
    return [dict(zip(names, options, strict=True)) for options in combinations]


def format_simulation_name(sample: str, reading: Reading, names: Sequence[str]) -> str:
    """Return the name of the simulation of `sample` that the choices `names` determine."""
    return "-".join(["specifications", sample, *(str(reading[name]) for name in names)])


def check_readings(choices: Mapping[str, OpenChoice], groups: Sequence[ClaimGroup]) -> pd.DataFrame:
    """Return a row per reading, sample and claim. Reading 1 is the default."""
    readings = pd.DataFrame(list_readings(choices, list(choices)))
    readings.insert(0, "reading", readings.index + 1)
    tables = []
    for group in groups:
        rows = [
            {**reading, "sample": sample, **vars(claim)}
            for reading in list_readings(choices, group.choice_names)
            for sample in SAMPLES
            for claim in group.check(sample, reading)
        ]
        tables.append(readings.merge(pd.DataFrame(rows), on=list(group.choice_names)))
    table = pd.concat(tables).drop(columns="literal")
    return table.sort_values("reading", kind="stable").reset_index(drop=True)


def build_specification_section(
    choices: Mapping[str, OpenChoice], groups: Sequence[ClaimGroup], coverage: str
) -> ReproductionSection:
    """Check and report every reading. `coverage` is a sentence on which claims are included."""
    results = check_readings(choices, groups)
    computed = results[results["claim"].isin(results["claim"][results["verdict"] != NOT_COMPUTED])]
    if computed.empty:
        notice = NoticeBlock("No claim can be checked with so few networks.")
        return ReproductionSection([notice], {"specifications": results})
    claim_names = computed["claim"].unique()
    search, fresh = (
        computed[computed["sample"] == sample]
        .pivot(index="reading", columns="claim", values="verdict")[claim_names]
        .eq(REPRODUCED)
        for sample in SAMPLES
    )
    options = computed.groupby("reading")[list(choices)].first()
    counts = {"search": search, "fresh": fresh, "confirmed": search & fresh}
    readings = options.assign(**{name: holds.sum(axis=1) for name, holds in counts.items()})
    readings = readings.sort_values("search", ascending=False, kind="stable")
    claims = _summarize_claims(computed, options, search, fresh)
    best, default = readings.iloc[0], readings.loc[1]
    changes = [f"`{name}` = {best[name]}" for name in choices if best[name] != default[name]]
    text = (
        f"The {len(choices)} open choices below give {len(readings)} readings. {coverage} Each "
        "reading was checked on a search sample of networks, and again on a fresh sample with "
        "other schedules and weights. A claim is *confirmed* if it holds in both. The best reading "
        f"in the search sample ({', '.join(changes) or 'our default'}) gives {best['search']} of "
        f"{len(claim_names)} claims there, and {best['fresh']} in the fresh sample. Our default "
        f"gives {default['search']} and {default['fresh']}. A reading that is picked for its "
        "results is a *fit*, not a replication, even if it is confirmed: it shows what the authors "
        "could have done, not what they did."
    )
    choice_rows = [
        (name, choice.description, ", ".join(map(str, choice.options)))
        for name, choice in choices.items()
    ]
    headers = [
        "Claim",
        "Published",
        "In search",
        "Confirmed",
        "By our default",
        "Confirmed only with",
    ]
    blocks: list[Block] = [
        ParagraphBlock(text),
        TableBlock(
            pd.DataFrame(choice_rows, columns=["Choice", "Meaning", "Options"]),
            "The open choices. The first option is our default.",
        ),
        FigureBlock(
            "specifications",
            plot_specification_curve(readings, search, fresh, list(choices)),
            "Each column is a reading, ordered by the search sample. Top: the number of claims "
            "that it gives. Middle: its options. Bottom: the claims that hold in both samples "
            "(dark), in one (light) or in neither (white). The red line marks our default.",
        ),
        TableBlock(
            claims.set_axis(headers, axis=1),
            f"For each claim, how many of the {len(readings)} readings give it, and the options "
            "that occur in the confirmed readings, where some do not.",
        ),
        TableBlock(readings.reset_index(), "The number of claims by reading.", folded=True),
    ]
    tables = {
        "specifications": results,
        "specification_claims": claims,
        "specification_readings": readings.reset_index(),
    }
    return ReproductionSection(blocks, tables)


def _summarize_claims(
    results: pd.DataFrame, options: pd.DataFrame, search: pd.DataFrame, fresh: pd.DataFrame
) -> pd.DataFrame:
    """Return a row per claim. `search` and `fresh` are readings × claims, true where it holds."""
    confirmed, published = search & fresh, results.groupby("claim")["published"].first()
    outcomes = ("no", "in one sample", "confirmed")
    rows = []
    for claim in confirmed:
        used = options[confirmed[claim]]
        restrictions = [
            f"{name} = {' or '.join(map(str, used[name].unique()))}"
            for name in options
            if 0 < used[name].nunique() < options[name].nunique()
        ]
        rows.append(
            {"claim": claim, "published": published[claim]}
            | {"search": search[claim].sum(), "confirmed": len(used)}
            | {"default": outcomes[int(search.at[1, claim]) + int(fresh.at[1, claim])]}
            | {"confirmed_only_with": "; ".join(restrictions)}
        )
    return pd.DataFrame(rows)
