"""The log of a scanner run's pulses, and their summary in its record."""

from collections.abc import Sequence

from tempolearn.data.record_types import ScannerRun
from tempolearn.schema import Column, Table, declare_seconds

PULSE_SUFFIX = "_pulses.csv"
PULSE_TABLE = Table(
    "pulses",
    "A row per pulse of the scanner.",
    (
        declare_seconds("onset", "From the run's first retained volume."),
        Column(
            "volume",
            "integer",
            "1 is the first retained volume, and dummy volumes are 0 or less. It is n/a for a "
            "pulse that does not fit the repetition time.",
            nullable=True,
        ),
    ),
    key=(),
)
MAX_LISTED_VOLUMES = 8
MAX_DRIFT_S = 0.1


def get_pulse_file_name(run: ScannerRun) -> str:
    """Return the name of the run's pulse log, for `ParticipantFiles.get_path`."""
    return f"beh/task-{run['task']}_run-{run['number']}{PULSE_SUFFIX}"


def list_current_runs(runs: Sequence[ScannerRun]) -> list[ScannerRun]:
    """Return the runs that no later run repeats."""
    replaced_numbers = {run["replaces"] for run in runs}
    return [run for run in runs if run["number"] not in replaced_numbers]


def find_aborted_runs(runs: Sequence[ScannerRun]) -> dict[str, int]:
    """Return, by task, the number of a run that ended before its last trial and has no repeat."""
    current_runs = list_current_runs(runs)
    return {run["task"]: run["number"] for run in current_runs if not run.get("is_finished", True)}


def describe_pulse_problems(runs: Sequence[ScannerRun]) -> list[str]:
    """Return a sentence for each current run with missing, unexpected or drifting pulses."""
    sentences = []
    for run in list_current_runs(runs):
        if not (pulses := run.get("pulses")):
            continue
        problems = []
        if missing := pulses["missing_volumes"]:
            listed = ", ".join(map(str, missing[:MAX_LISTED_VOLUMES]))
            more = f" and {len(missing) - MAX_LISTED_VOLUMES} more"
            problems.append(
                f"no pulse for volume {listed}{more * (len(missing) > MAX_LISTED_VOLUMES)}"
            )
        if count := pulses["unexpected_count"]:
            problems.append(f"{count} pulse{'s' * (count > 1)} between volumes")
        if abs(drift_s := pulses["drift_s"]) > MAX_DRIFT_S:
            problems.append(f"pulses that drifted {drift_s:+.2f} s from repetition_time_s")
        if problems:
            sentences.append(
                f"Scanner run {run['number']} ({run['task']}) had {'; '.join(problems)}."
            )
    return sentences
