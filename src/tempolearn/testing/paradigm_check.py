"""`check_paradigm`: an end-to-end test of any paradigm."""

import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.paradigm import Paradigm, get_paradigm
from tempolearn.testing.checks import collection, outputs
from tempolearn.testing.checks.fixture import CheckFixture, ParadigmCheckError
from tempolearn.testing.scripted_input import ScriptedParticipant
from tempolearn.testing.simulated_screen import SimulatedCrash


class _Check(NamedTuple):
    run: Callable[[CheckFixture], None]
    hint: str
    """The code to inspect if the check raises an unexpected error."""
    is_supported: Callable[[Paradigm[Any]], object] = lambda paradigm: True


TASK_HINT = "Check each run_task, the texts that it names, and the columns of its tables."
# Each of these uses the sessions of those before it.
COLLECTION_CHECKS = {
    "design": _Check(
        collection.check_design,
        "Check settings_type, list_factor_combinations and build_schedule_tables. Each setting "
        "needs a default, and each one under [pilot] must also be under [design].",
    ),
    "pilot": _Check(collection.check_pilot, TASK_HINT),
    "session": _Check(collection.check_session, f"Each task must also run alone. {TASK_HINT}"),
    "resume": _Check(
        collection.check_resume,
        "A task must run only session.list_remaining_trials, and take what happened before the "
        "crash from session.list_saved_trials.",
    ),
    "dialog": _Check(collection.check_dialog, "Check factor_columns."),
    "merge": _Check(collection.check_merge, "Check the key of each table."),
    "allocation": _Check(collection.check_allocation, "Check factor_columns."),
}
OUTPUT_CHECKS = {
    "export": _Check(outputs.check_export, "Check the declarations of the tables and stimuli."),
    "simulate": _Check(
        outputs.check_simulate,
        "simulate_session must return declared tables, with declared columns and valid values.",
        lambda paradigm: paradigm.simulator,
    ),
    "analyze": _Check(
        outputs.check_analyze,
        "The analyzer must accept any number of participants, and missing scores.",
        lambda paradigm: paradigm.analyzer,
    ),
    "power": _Check(
        outputs.check_power,
        "In power, data.study is None, text columns are categorical, and the tables have only "
        "the columns that the simulator returns.",
        lambda paradigm: paradigm.simulator and paradigm.analyzer,
    ),
    "model": _Check(
        outputs.check_model,
        "Check stream_columns or network_adapter.",
        lambda paradigm: paradigm.stream_columns or paradigm.network_adapter,
    ),
}


@check_argument_types
def check_paradigm(
    name: str,
    create_participant: Callable[[], ScriptedParticipant],
    *,
    changes: Mapping[str, Mapping[str, Any]] | None = None,
    skip: Collection[str] = (),
    output_directory: Path | str | None = None,
) -> list[str]:
    """Test a paradigm's data collection and every command that it supports.

    The checks are `design`, `pilot`, `session`, `resume`, `dialog`, `merge`, `allocation`,
    `export`, `simulate`, `analyze`, `power` and `model`, in that order. Sessions run on a
    `SimulatedScreen`, with the pilot's design. Nothing is rendered, so try the real window too.

    Parameters
    ----------
    name
        The name of an installed or built-in paradigm.
    create_participant
        Returns a new `ScriptedParticipant` for each sitting, who must pass the inclusion rules.
        The privacy checks look for typed answers of at least 12 letters, digits and spaces.
    changes
        Settings to change, by section, such as `{"design": {"blocks": 2}}`.
    skip
        Any of `export`, `simulate`, `analyze`, `power` and `model`.
    output_directory
        A new or empty directory in which to keep the studies and reports. By default they are
        deleted.

    Returns
    -------
    list of str
        The checks that ran. One whose capability the paradigm does not declare is omitted.

    Raises
    ------
    ParadigmCheckError
        At the first check that fails. The message states what to correct.
    UserError
        If the paradigm is not installed, or an argument is invalid.
    """
    paradigm, skipped = get_paradigm(name), {skip} if isinstance(skip, str) else set(skip)
    if not skipped <= OUTPUT_CHECKS.keys():
        raise UserError(f"skip may have only {list(OUTPUT_CHECKS)}; got {sorted(skipped)}.")
    if output_directory and Path(output_directory).exists() and not _is_empty(output_directory):
        raise UserError(f"output_directory must be new or empty; got {output_directory}.")
    checks = {
        check_name: check
        for check_name, check in (COLLECTION_CHECKS | OUTPUT_CHECKS).items()
        if check_name not in skipped and check.is_supported(paradigm)
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        directory = Path(output_directory or temporary_directory)
        fixture = CheckFixture(paradigm, create_participant, directory, changes or {})
        for check_name, check in checks.items():
            try:
                check.run(fixture)
            except (Exception, SimulatedCrash) as error:
                raise ParadigmCheckError(
                    f"{name} failed the {check_name} check. {_describe_failure(error, check)}"
                ) from error
    return list(checks)


def _is_empty(directory: Path | str) -> bool:
    return Path(directory).is_dir() and not any(Path(directory).iterdir())


def _describe_failure(error: BaseException, check: _Check) -> str:
    if isinstance(error, ParadigmCheckError):
        return str(error)
    if isinstance(error, SimulatedCrash):
        return (
            "The session did not end. A task waits for input that the scripted participant's "
            "react(scene) does not give."
        )
    return f"{type(error).__name__}: {error}\n{check.hint}"
