"""Checking that two directories are copies of one study."""

from collections.abc import Sequence
from typing import Any

from tempolearn.data.record import find_changed_materials
from tempolearn.data.stimulus_files import compute_stimulus_checksums, find_stimuli
from tempolearn.data.study import Study
from tempolearn.design.instructions import load_instructions
from tempolearn.design.toml_files import find_differences
from tempolearn.errors import UserError

MAX_LISTED_COUNT = 8
MAX_SHOWN_LENGTH = 40


def require_same_study(target: Study, source: Study) -> None:
    """Raise `UserError` if the participants of the two ran, or would run, different sessions."""
    for collect in (_collect_data_kind, _collect_settings, _collect_materials):
        if differences := find_differences(collect(target, source), collect(source, target)):
            lines = [_format_difference(name, *values) for name, values in differences.items()]
            raise UserError(
                f"{target.path} and {source.path} are not the same study, so nothing was merged:"
                f"{format_list(lines)}\nIf a file was changed by mistake, restore it. Sessions "
                "that ran differently belong in separate studies."
            )


def describe_sample_differences(target: Study, source: Study) -> list[str]:
    """Return a sentence for each difference in `[sample]`, which does not prevent a merge."""
    differences = find_differences(
        *(study.current_settings.sample.model_dump() for study in (target, source))
    )
    return [
        f"sample.{name} is {target_value} in {target.path} and {source_value} in {source.path}. "
        "Make them the same."
        for name, (target_value, source_value) in differences.items()
    ]


def format_list(lines: Sequence[str]) -> str:
    """Return up to `MAX_LISTED_COUNT` of `lines`, each indented on a new line."""
    omitted_count = len(lines) - MAX_LISTED_COUNT
    shown = [*lines[:MAX_LISTED_COUNT], *[f"and {omitted_count} more"] * (omitted_count > 0)]
    return "".join(f"\n  {line}" for line in shown)


def _collect_data_kind(study: Study, other: Study) -> dict[str, Any]:
    source = Study.open(study.path).source
    kind = "human" if source == "human" else f"simulated ({source})"
    values = {"paradigm": study.paradigm, "the data": "imported" if study.is_imported else kind}
    if not study.pilot and study.reference_record and other.reference_record:
        is_virtual = study.participants()["virtual_display"].any()
        values["the display"] = "virtual" if is_virtual else "real"
    return values


def _collect_settings(study: Study, other: Study) -> dict[str, Any]:
    if study.pilot:  # Pilots exist to try different settings.
        return {}
    current = study.current_settings.dump_fixed()
    if study.is_imported:  # No schedule was made from the seed.
        return current | {"seed": None}
    if current != other.current_settings.dump_fixed():
        return current
    return {"as the sessions ran": study.settings.dump_fixed()}


def _collect_materials(study: Study, other: Study) -> dict[str, Any]:
    if study.pilot or study.is_imported:
        return {}
    values: dict[str, Any] = {"the text": load_instructions(study.path, study.paradigm)}
    if study.stimuli_directory and study.source == "human":
        files = find_stimuli(study.settings, study.path, validate=False)
        values["the stimulus"] = compute_stimulus_checksums(files)
    if study.reference_record and other.reference_record:
        values["as the sessions ran"] = find_changed_materials(
            study.reference_record.materials, other.reference_record.materials
        )
    return values


def _format_difference(name: str, target_value: Any, source_value: Any) -> str:
    name = name.replace("as the sessions ran.", "as the sessions ran, ")
    name = name.replace("the text.", "the text ").replace("the stimulus.", "the stimulus ")
    if max(len(str(target_value)), len(str(source_value))) > MAX_SHOWN_LENGTH:
        return f"{name} differs"
    return f"{name} is {target_value} in the first and {source_value} in the second"
