"""The warnings and design notes in the Summary section."""

from tempolearn.analysis.report.counts import MAX_LISTED, format_list, format_setting
from tempolearn.analysis.report.page import (
    Block,
    ParagraphBlock,
)
from tempolearn.analysis.sample import Sample
from tempolearn.design.factory import default_settings
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.design.toml_files import find_differences


def list_warnings(sample: Sample) -> list[str]:
    """Return warnings on pilots, exclusions, rehearsals, damaged files and changed settings."""
    study, included = sample.study, sample.included
    messages = []
    if study.pilot:
        messages.append(
            "These are pilot data, from a shortened design. No exclusion rule was applied."
        )
    if sample.excluded_ids:
        messages.append(
            f"This analysis also excludes {format_list(sample.excluded_ids)}, on request. "
            "participants.csv is unchanged."
        )
    if GROUP_COLUMN in included and len(ids := included.index[included[GROUP_COLUMN].isna()]):
        messages.append(
            f"participants.csv has no {GROUP_COLUMN} for {format_list(list(ids))}, so the "
            "comparisons of groups, sessions and covariates leave them out."
        )
    if included.empty:
        messages.append("Every participant is excluded, so no statistic could be computed.")
    if virtual := list(included.index[included["virtual_display"] == 1]):
        messages.append(
            f"Rehearsal data: {format_list(virtual)} ran on a virtual display, so no person saw "
            "the screen. Exclude them in participants.csv before reporting results."
        )
    damaged = sample.damage.describe_items()
    messages += damaged[:MAX_LISTED]
    if len(damaged) > MAX_LISTED:
        messages.append(f"The report lists all {len(damaged):,} damaged files under Data quality.")
    if changed := study.describe_changed_settings():
        messages.append(
            f"study.toml changed after testing began: {'; '.join(changed)}. This report describes "
            "the design that was run, and applies the inclusion limits as they are now."
        )
    return messages


def describe_design_differences(sample: Sample) -> list[Block]:
    """Return a paragraph on the settings of the design that differ from the defaults."""
    settings = sample.study.settings
    actual, defaults = (
        settings.dump_fixed(),
        default_settings(settings.paradigm, settings.seed).dump_fixed(),
    )
    sections = ("design", "timing")
    differences = {
        name: values
        for section in sections
        for name, values in find_differences(actual[section], defaults[section]).items()
    }
    own_names = actual.keys() - StudySettings.model_fields.keys()
    differences |= find_differences(
        *({name: each[name] for name in sorted(own_names)} for each in (actual, defaults))
    )
    messages = [
        f"{name} is {format_setting(value)} (default {format_setting(default)})"
        if not (value and isinstance(value, list) and isinstance(value[0], dict))
        else f"it has {name}"
        for name, (value, default) in differences.items()
    ]
    text = (
        "The design differs from the default, which any published values come from: "
        + "; ".join(messages)
        + "."
    )
    return [ParagraphBlock(text)] if messages else []
