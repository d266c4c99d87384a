"""The interface between the core and a paradigm, and the lookup of paradigms by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from tempolearn.design.schedule import Columns, Factors, Schedule
from tempolearn.design.study_settings import StudySettings
from tempolearn.design.summary import DesignSummary
from tempolearn.errors import UserError, format_suggestion
from tempolearn.lazy import Lazy, resolve_lazy
from tempolearn.schema import Column, Table

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from tempolearn.analysis.analyzer import Analyzer
    from tempolearn.data.trial_timing import TrialTiming
    from tempolearn.experiment.devices import MouseEvent
    from tempolearn.experiment.session import Session
    from tempolearn.gaze.targets import GazeTarget
    from tempolearn.learners.choice_task import ChoiceTask
    from tempolearn.modeling.adapter import NetworkAdapter
    from tempolearn.modeling.reproduction_report import Reproduction
    from tempolearn.synthetic.simulator import Simulator

ENTRY_POINT_GROUP = "tempolearn.paradigms"
BUILT_IN_PARADIGMS = {
    "context": "tempolearn.paradigms.context.definition:PARADIGM",
    "mole": "tempolearn.paradigms.mole.definition:PARADIGM",
    "sequence": "tempolearn.paradigms.sequence.definition:PARADIGM",
}
STREAM_ADAPTER_FACTORY = "tempolearn.modeling.stream_adapter:create_stream_adapter"

SettingsT = TypeVar("SettingsT", bound=StudySettings)
CapabilityT = TypeVar("CapabilityT")
Device = Literal["mouse", "sound"]
RngFactory = Callable[[str], "np.random.Generator"]


@dataclass(frozen=True)
class TaskSpec:
    """One task of a session.

    Attributes
    ----------
    name
        The name of the task, of its trial table, and of its table in the schedule.
    tables
        The tables that the task writes. The first is named `name`, and the task is finished when
        that table has all its rows.
    run_task
        Runs the trials that have no row yet, given the `Session`.
    required_devices
        `mouse` shows the pointer. `sound` pauses the task while no sound can be played.
    role
        A `practice` task need not be finished. A participant who has finished every `main` task
        is evaluated by the inclusion rules, even if a `supplementary` task is unfinished.
    row_count
        The number of rows, for a task that has no table in the schedule.
    has_cue
        Given a table's name and a row, returns whether the task's previous trial is that trial's
        cue. An interruption that spoils the cue then spoils this trial too. By default none is.
    response_key_count
        The length of `Session.response_keys` in this task.
    accuracy_column
        For a practice task, the 0/1 column to which `[practice] min_accuracy` applies.
    """

    name: str
    tables: tuple[Table, ...]
    run_task: Lazy[Callable[[Session[Any]], None]]
    required_devices: frozenset[Device] = frozenset()
    role: Literal["practice", "main", "supplementary"] = "main"
    row_count: int | None = None
    has_cue: Callable[[str, Mapping[str, Any]], bool] | None = None
    response_key_count: int = 2
    accuracy_column: str = "correct"

    def __post_init__(self) -> None:
        if self.response_key_count < 1:
            raise UserError(f"response_key_count must be 1 or more; got {self.response_key_count}.")
        names = [table.name for table in self.tables]
        if names[:1] != [self.name]:
            raise UserError(f"tables[0] must be named {self.name!r}, like its task; got {names}.")


@dataclass(frozen=True)
class StreamColumns:
    """Where a paradigm's stream of stimuli and response times is stored.

    Attributes
    ----------
    table
        The name of the table that has a row per stimulus.
    stimulus, response_time
        The columns of the stimulus and of the response time in seconds.
    correct, response
        The columns of the 0/1 accuracy and of the response, if the table has them.
    segment
        The column that changes wherever the sequence restarts, such as at a break.
    cue
        The column of a visible cue that selects the sequence, if there is one.
    """

    table: str
    stimulus: str
    response_time: str = "response_time"
    correct: str | None = "correct"
    response: str | None = None
    segment: str | None = "block"
    cue: str | None = None


@dataclass(frozen=True)
class InclusionRules(Generic[SettingsT]):
    """The rules by which a finished session is usable.

    Attributes
    ----------
    table_names
        The tables that `apply` reads.
    apply
        Given the settings and those tables for many participants, returns the measures (a row per
        participant) and, by rule name, a reason for each participant who fails the rule.
    measure_labels
        Labels of the measures that are proportions. The report plots each against the setting of
        the same name under `[inclusion]`.
    limits_without_responses
        Values of `[inclusion]` that disable the rules on missed trials. `import` sets them if the
        mapping gives the stream neither responses nor response times.
    """

    table_names: tuple[str, ...]
    apply: Callable[
        [SettingsT, Mapping[str, pd.DataFrame]], tuple[pd.DataFrame, dict[str, pd.Series]]
    ]
    measure_labels: Mapping[str, str]
    limits_without_responses: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class StimulusSet(Generic[SettingsT]):
    """A paradigm's image and sound files.

    Attributes
    ----------
    find_files
        Given the settings and the lab's stimulus directory (None for the built-in files), returns
        the paths by name, such as `image-3`. It opens no file: the core decodes a lab's files
        before a session.
    description
        Says in an exported dataset's README what the names stand for.
    stim_file_templates
        By table, the name of each row's file, with a column in braces: `object-{cue}`.
    sound_name
        The name of the file that the speaker plays.
    distinct_prefixes
        The images whose names start with one of these must all differ. By default, all images.
    check_file_names
        Given the lab's stimulus directory before a session, raises `UserError` for a misnamed file.
    """

    find_files: Callable[[SettingsT, Path | None], Mapping[str, Path]]
    description: str
    stim_file_templates: Mapping[str, str]
    sound_name: str | None = None
    distinct_prefixes: tuple[str, ...] = ("",)
    check_file_names: Callable[[Path], None] | None = None


@dataclass(frozen=True)
class Paradigm(Generic[SettingsT]):
    """Everything that the core knows about a paradigm.

    Attributes
    ----------
    name
        The value of `paradigm` in `study.toml`, and the name of the entry point.
    title
        The heading of reports and exported datasets.
    settings_type
        The model of `study.toml`.
    tasks
        The tasks, in the order of a session.
    list_factor_combinations
        Returns one cycle of the between-participant factors, which slots take in turn. Each
        combination names its cell under `condition`.
    build_schedule_tables
        Given the settings, the slot and its factors, returns the planned trials by table.
    instructions_path
        A TOML file with the default texts that participants read.
    factor_columns
        The columns of `participants.csv` for factors other than `condition`.
    audit_schedule
        Raises `AuditError` if a schedule breaks a rule of the design.
    summarize_design
        Given the settings, returns a `DesignSummary` by condition, which `status` shows.
    redraw_trials
        Given the settings, the first session's schedule and a function that returns a generator
        for a purpose, returns new trial tables on the same pairs or rules. A task can be in
        several sessions only if this is defined. Practice attempts use it too.
    stimuli, inclusion_rules, stream_columns
        Optional; see `StimulusSet`, `InclusionRules` and `StreamColumns`.
    choice_task
        A test of the stream's structure, whose choices `fit` predicts from fitted learners.
    timing_rules
        By table name, a function that returns which rows have timing that is impossible in an
        undisturbed trial. A table without one is checked only for backward clock steps.
    quick_settings
        Changes to the settings, by section, that make a demonstration faster.
    simulator, analyzer, network_adapter
        What `simulate`, `analyze` and `model` need. `power` needs the first two. Without a
        `network_adapter`, `model` trains a network to predict the stream in `stream_columns`.
    reproduction
        The function that `reproduce` calls with the output directory and the given options.
    list_gaze_targets
        Given the settings, a participant's schedule and their rows of the table in
        `stream_columns`, returns a `GazeTarget` per row. Without it, gaze has no location measures.
    show_welcome
        Shows the first pages of a session. By default they are the text `welcome`, if there is one.
    record_click
        Called with the session, each mouse press, and the `tag` of the scene that it fell on.
    is_import_only
        The paradigm has no design, so its studies come only from `import`.
    """

    name: str
    title: str
    settings_type: type[SettingsT]
    tasks: tuple[TaskSpec, ...]
    list_factor_combinations: Callable[[SettingsT], Sequence[Factors]]
    build_schedule_tables: Callable[[SettingsT, int, Factors], dict[str, Columns]]
    instructions_path: Path
    factor_columns: tuple[Column, ...] = ()
    audit_schedule: Callable[[Schedule, SettingsT], None] | None = None
    stimuli: StimulusSet[SettingsT] | None = None
    inclusion_rules: InclusionRules[SettingsT] | None = None
    stream_columns: StreamColumns | None = None
    timing_rules: Mapping[str, Lazy[Callable[[TrialTiming], pd.Series]]] = field(
        default_factory=dict
    )
    simulator: Lazy[Simulator[Any]] | None = None
    analyzer: Lazy[Analyzer[Any]] | None = None
    network_adapter: Lazy[NetworkAdapter] | None = None
    quick_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    list_gaze_targets: (
        Lazy[Callable[[SettingsT, Schedule, pd.DataFrame], Sequence[GazeTarget]]] | None
    ) = None
    show_welcome: Lazy[Callable[[Session[Any]], None]] | None = None
    record_click: Lazy[Callable[[Session[Any], MouseEvent, Any], None]] | None = None
    reproduction: Lazy[Callable[..., Reproduction]] | None = None
    is_import_only: bool = False
    choice_task: Lazy[ChoiceTask] | None = None
    summarize_design: Lazy[Callable[[SettingsT], Mapping[str, DesignSummary]]] | None = None
    redraw_trials: Callable[[SettingsT, Schedule, RngFactory], dict[str, Columns]] | None = None

    @property
    def tables(self) -> dict[str, Table]:
        """Every task's tables, by name."""
        return {table.name: table for task in self.tasks for table in task.tables}

    @property
    def inclusion_table_names(self) -> tuple[str, ...]:
        """The tables that `inclusion_rules` reads."""
        return self.inclusion_rules.table_names if self.inclusion_rules else ()

    def load_simulator(self) -> Simulator[Any]:
        """Import and return `simulator`.

        Returns
        -------
        Simulator

        Raises
        ------
        UserError
            If the paradigm has none.
        """
        return self._load_capability("simulator", self.simulator)

    def load_analyzer(self) -> Analyzer[Any]:
        """Import and return `analyzer`.

        Returns
        -------
        Analyzer

        Raises
        ------
        UserError
            If the paradigm has none.
        """
        return self._load_capability("analyzer", self.analyzer)

    def load_network_adapter(self) -> NetworkAdapter:
        """Import and return `network_adapter`, or else the default one for `stream_columns`.

        Returns
        -------
        NetworkAdapter

        Raises
        ------
        UserError
            If the paradigm has neither.
        """
        if self.network_adapter is None and (stream := self.stream_columns):
            create_adapter: Callable[..., NetworkAdapter] = resolve_lazy(STREAM_ADAPTER_FACTORY)
            return create_adapter(stream, self.tables[stream.table])
        return self._load_capability("network_adapter or stream_columns", self.network_adapter)

    def load_reproduction(self) -> Callable[..., Reproduction]:
        """Import and return `reproduction`.

        Returns
        -------
        callable
            A function that returns a `Reproduction`.

        Raises
        ------
        UserError
            If the paradigm has none.
        """
        return self._load_capability("reproduction", self.reproduction)

    def _load_capability(self, name: str, capability: Lazy[CapabilityT] | None) -> CapabilityT:
        if capability is None:
            raise UserError(f"This needs a {name}, and the paradigm '{self.name}' defines none.")
        return resolve_lazy(capability)


def _list_entry_points() -> list[EntryPoint]:
    """Return the installed plugins. A study directory can be on `sys.path`, but installs none."""
    return [
        entry
        for entry in entry_points(group=ENTRY_POINT_GROUP)
        if not (entry.dist and Path(str(entry.dist.locate_file("study.toml"))).exists())
    ]


def list_paradigm_names() -> list[str]:
    """Return the names that `get_paradigm` accepts.

    Returns
    -------
    list of str
        The built-in paradigms, followed by the installed plugins in alphabetical order.
    """
    installed = sorted({entry.name for entry in _list_entry_points()} - BUILT_IN_PARADIGMS.keys())
    return [*BUILT_IN_PARADIGMS, *installed]


@cache
def get_paradigm(name: str) -> Paradigm[Any]:
    """Return a built-in or installed paradigm. Code in a study directory is never imported.

    Parameters
    ----------
    name
        The name of a built-in paradigm, or of an entry point in the group `tempolearn.paradigms`.

    Returns
    -------
    Paradigm

    Raises
    ------
    UserError
        If no paradigm has this name, or its entry point is ambiguous or invalid.
    """
    if name in BUILT_IN_PARADIGMS:
        return resolve_lazy(BUILT_IN_PARADIGMS[name])
    locations = {entry.value for entry in _list_entry_points() if entry.name == name}
    if not locations:
        raise UserError(
            f"'{name}' is not a paradigm. {format_suggestion(name, list_paradigm_names())} "
            "A paradigm that is not built in must be installed with pip first."
        )
    if len(locations) > 1:
        raise UserError(
            f"Several packages define the paradigm '{name}': {', '.join(sorted(locations))}. "
            "Uninstall all but one."
        )
    (location,) = locations
    try:
        paradigm: object = resolve_lazy(location)
    except (ImportError, AttributeError) as error:
        raise UserError(f"The paradigm '{name}' at {location} does not import: {error}.") from error
    if not isinstance(paradigm, Paradigm) or paradigm.name != name:
        raise UserError(f"The entry point {location} must be a Paradigm whose name is '{name}'.")
    return paradigm
