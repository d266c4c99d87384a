"""Writing the README and `dataset_description.json` of an exported dataset."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from tempolearn import __version__
from tempolearn.data.damage import CONSEQUENCES, DamageReport
from tempolearn.data.export.privacy import list_omitted_data
from tempolearn.data.sidecars import write_json
from tempolearn.data.study import Study
from tempolearn.text_files import replace_text

BIDS_VERSION = "1.11.1"
EYE_TRACKING_DESCRIPTION = (
    "The `physio` and `physioevents` files have the eye tracking, with a run for each recorded "
    "block. `StartTime` is a run's first sample on the clock of its task's events."
)
SCANNER_DESCRIPTION = (
    "Each `func` directory has the events of each scanner run, in seconds from its first volume "
    "after the dummy volumes. Runs that were aborted and repeated are left out. `sourcedata/` has "
    "the pulses of every run."
)


def write_descriptions(
    root: Path,
    study: Study,
    participants: pd.DataFrame,
    include: Collection[str],
    damage: DamageReport,
) -> None:
    """Describe the dataset at `root`, whose `participants.tsv` is `participants`."""
    title = ": ".join([*study.list_caveats(), study.definition.title])
    description = {
        "Name": title,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "tempolearn", "Version": __version__}],
    }
    write_json(root / "dataset_description.json", description)
    omitted = list_omitted_data(study.settings, include)
    paragraphs = [
        f"# {title}",
        _describe_participants(study, participants),
        *_describe_contents(study),
        *["`phenotype/` has the answers to the questionnaires."] * (root / "phenotype").exists(),
        *[SCANNER_DESCRIPTION] * any(root.rglob("func")),
        *[EYE_TRACKING_DESCRIPTION] * any(root.rglob("*_recording-eye1_physio.tsv.gz")),
        f"Left out: {'; '.join([*omitted, 'session logs'])}.",
        *_describe_damage(damage),
    ]
    replace_text(root / "README.md", "\n\n".join(paragraphs) + "\n", durable=False)


def _describe_participants(study: Study, participants: pd.DataFrame) -> str:
    omitted_count = len(study.participants()) - len(participants)
    return (
        f"Participants: {len(participants):,}. Usable: {int(participants['usable'].sum()):,}; "
        "`usable` and `exclusion_rule` in `participants.tsv` say who. Not in this dataset, because "
        "they have no trials, their files are damaged or the lab excluded them by hand: "
        f"{omitted_count:,}."
    )


def _describe_contents(study: Study) -> list[str]:
    directory = "sub-*/ses-*/beh" if study.session_count > 1 else "sub-*/beh"
    tables = (
        f"Each `{directory}` directory has a table per task, and the `task-*.json` files describe "
        "their columns."
    )
    if study.is_imported:
        return [
            f"{tables} Times are in seconds.",
            "The data was collected with other software and imported, so the dataset has no "
            "stimuli, schedules or instruction texts. `code/` has the settings of the import and "
            "the analysis, which need not be those that the sessions ran with.",
        ]
    stimuli = study.definition.stimuli
    return [
        f"{tables} Times are seconds from the start of the session.",
        *([stimuli.description] if stimuli else []),
        "`code/` has the settings and the instruction texts. `sourcedata/` has each participant's "
        "schedule, which lists every planned trial, and the metadata of each session.",
    ]


def _describe_damage(damage: DamageReport) -> list[str]:
    if not damage.items:
        return []
    # `detail` is omitted, since it may quote a private cell.
    lines = dict.fromkeys(
        f"- `{item.file}`: {item.problem}"
        + (f", so {CONSEQUENCES[item.effect]}" if item.effect != "none" else "")
        for item in damage.items
    )
    return ["These raw files were not as their sessions wrote them:", "\n".join(lines)]
