"""The Data quality section."""

import pandas as pd

from tempolearn.analysis.quality import INTERRUPTION_PREFIX
from tempolearn.analysis.report.counts import SOURCE_NOUNS, format_count, format_list
from tempolearn.analysis.report.page import (
    Block,
    HeadingBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
)
from tempolearn.analysis.sample import Sample

TIMING_MEASURES = {
    "refresh_hz": ("Refresh rate (Hz)", 1),
    "trials_with_dropped_frames": ("Trials with a dropped frame (%)", 100),
    "mean_onset_error_ms": ("Mean absolute onset error (ms)", 1),
    "worst_onset_error_ms": ("Worst onset error (ms)", 1),
}
INTERRUPTION_LABELS = {
    "interruptions": "The session stopped and was resumed",
    "interruptions_stall": "The program stalled or was suspended",
    "interruptions_clock_step": "The clock jumped",
    "interruptions_focus_lost": "The window lost the keyboard focus",
    "interruptions_sound_lost": "The sound device was lost",
    "interruptions_triggers_lost": "The trigger port was lost",
    "interruptions_tracker_lost": "The eye tracker was lost",
}


def describe_spoiled_trials(sample: Sample, quality: pd.DataFrame) -> str:
    """Return a sentence that counts the included participants' spoiled trials, or ""."""
    quality = quality.loc[sample.included.index]
    if not (total := int(quality["spoiled_trials"].sum())):
        return ""
    by_task = ", ".join(
        f"{name}: {spoiled_count:,} of {quality[f'{name}_rows'].sum():,}"
        for name in sample.tables
        if f"{name}_spoiled" in quality and (spoiled_count := quality[f"{name}_spoiled"].sum())
    )
    affected = format_count(
        int((quality["spoiled_trials"] > 0).sum()), SOURCE_NOUNS[sample.study.source]
    )
    return (
        f"Interruptions spoiled {format_count(total, 'trial')} of {affected} ({by_task}). Spoiled "
        "trials were left out of every score."
    )


def get_interruption_counts(quality: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `quality` that count interruptions, under their labels."""
    counts = quality.filter(regex="^interruptions").fillna(0).astype(int)
    return counts.rename(
        columns=lambda name: INTERRUPTION_LABELS.get(
            name, name.removeprefix(INTERRUPTION_PREFIX).replace("_", " ").capitalize()
        )
    )


def build_quality_section(sample: Sample, quality: pd.DataFrame) -> ReportSection:
    """Return the section on completeness, file integrity, interruptions and timing."""
    quality = quality.loc[sample.included.index]
    task_rows = []
    for name in sample.tables:
        rows = quality[f"{name}_rows"]
        is_partial = (rows > 0) & (rows < quality.get(f"{name}_planned", 0))
        is_missing = rows == 0
        task_rows.append(
            {
                "Task": name,
                "Rows": int(rows.sum()),
                "Spoiled": int(quality.get(f"{name}_spoiled", rows * 0).sum()),
                "Complete": int((~is_partial & ~is_missing).sum()),
                "Partial": int(is_partial.sum()),
                "Missing": int(is_missing.sum()),
                "Participants": ""
                if is_missing.all()
                else format_list(list(rows.index[is_partial | is_missing])),
            }
        )
    blocks: list[Block] = [
        TableBlock(
            pd.DataFrame(task_rows),
            "The tasks of those analysed. Complete, Partial and Missing count participants.",
        )
    ]
    if len(damage := sample.damage.to_frame()):
        caption = (
            "Files that are not as they were written. One that was saved again kept its values."
        )
        blocks.append(TableBlock(damage, caption))
    elif sample.study.is_imported:
        blocks.append(ParagraphBlock("No table has changed since it was imported."))
    else:
        checksummed_count = sum(bool(record.checksums) for record in sample.records.values())
        blocks.append(
            ParagraphBlock(
                f"{checksummed_count:,} of {format_count(len(sample.records), 'session')} recorded "
                "checksums on finishing, and no raw file differs from them."
            )
        )
    if sample.study.is_imported:  # It has no record of interruptions or of the display's timing.
        return ReportSection("Data quality", blocks)
    blocks += [*_build_interruption_blocks(sample, quality), HeadingBlock("Timing")]
    if sample.simulated or quality.empty:
        return ReportSection(
            "Data quality", [*blocks, ParagraphBlock("There is no measured timing to report.")]
        )
    rows = [
        {"Per session": label, "n": values.count()}
        | {"Minimum": values.min(), "Median": values.median(), "Maximum": values.max()}
        | {"Maximum in": values.idxmax() if values.nunique() > 1 else ""}
        for name, (label, scale) in TIMING_MEASURES.items()
        for values in [quality[name].dropna().astype(float) * scale]
    ]
    blocks.append(TableBlock(pd.DataFrame(rows), "Timing in the main task.", decimals=2))
    if len(backends := quality["input_backend"].value_counts()):
        listed = ", ".join(f"{name} ({format_count(n, 'session')})" for name, n in backends.items())
        blocks.append(ParagraphBlock(f"Input came from: {listed}."))
    return ReportSection("Data quality", blocks)


def _build_interruption_blocks(sample: Sample, quality: pd.DataFrame) -> list[Block]:
    """Return a table of what disturbed the sessions in `quality`, and of the trials it spoiled."""
    counts = get_interruption_counts(quality)
    counts["Trials spoiled, and left out of the scores"] = quality["spoiled_trials"]
    rows = [
        {
            "Event": label,
            "Count": values.sum(),
            "Sessions": (values > 0).sum(),
            "Participants": format_list(
                [f"{participant_id} ({n})" for participant_id, n in _sort_positive(values).items()]
            ),
        }
        for label, values in counts.items()
        if values.any()
    ]
    if not rows:
        text = ParagraphBlock("No interruption was recorded, and no trial was spoiled.")
        return [] if sample.simulated else [HeadingBlock("Interruptions"), text]
    caption = "Interruptions and device losses in the sessions of those analysed."
    return [HeadingBlock("Interruptions"), TableBlock(pd.DataFrame(rows), caption)]


def _sort_positive(counts: pd.Series) -> pd.Series:
    return counts[counts > 0].sort_values(ascending=False, kind="stable")
