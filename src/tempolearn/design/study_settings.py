"""The settings that every paradigm has."""

import re
from collections import Counter
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tempolearn.design.analysis_settings import AnalysisSettings
from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.design.network_settings import NetworkSettings
from tempolearn.design.questionnaire_settings import QuestionnaireSettings
from tempolearn.design.scanner_settings import ScannerSettings
from tempolearn.design.toml_files import SettingsSection, validate_settings

FORMAT_VERSION = 2
MAX_SESSION_COUNT = 100
MAX_PARTICIPANTS = 10_000
GROUP_COLUMN = "participant_group"
# These may change while a study is being collected, except for `sample.groups`.
ADJUSTABLE_SECTIONS = {"sample", "pilot", "analysis", "gaze", "network"}


class SampleSettings(SettingsSection):
    """The sample size, the groups and the testing stations."""

    participants: int = Field(100, ge=1, le=MAX_PARTICIPANTS)
    """The target number of usable participants, over all stations."""
    stations: tuple[str, ...] = Field((), max_length=50)
    """For several testing rooms: the name in each room's station file, such as ["east", "west"].
    Each gets an equal part of the sample. Leave it empty for one room."""
    groups: tuple[str, ...] = Field((), max_length=20)
    """For groups that participants already belong to: their names, such as ["child", "adult"].
    Each gets an equal part of the sample, in which the conditions are balanced."""

    @field_validator("groups")
    @classmethod
    def _normalize_groups(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        normalized = tuple(name.strip().lower() for name in names)
        if len(set(normalized)) < len(normalized) or len(names) == 1:
            raise ValueError(f"give two or more different names, or none; got {list(names)}.")
        for name in normalized:
            if not re.fullmatch(r"(?!(na|nan|session\d+)$)\w[\w +-]{0,31}", name):
                raise ValueError(
                    f"{name[:40]!r} cannot name a group. Use up to 32 letters, digits, spaces and "
                    "hyphens, other than NA or a session's name."
                )
        return normalized

    @field_validator("stations")
    @classmethod
    def _normalize_stations(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        normalized = tuple(name.strip().lower() for name in names)
        if len(set(normalized)) < len(normalized):
            raise ValueError("two stations have the same name.")
        return normalized


class StimulusSettings(SettingsSection):
    folder: str = ""
    """A directory of your own images and sounds, inside the study directory. Empty uses the
    built-in ones."""
    font: str = ""
    """A .ttf, .otf or .ttc file inside the study directory. Empty uses the built-in fonts, which
    have Latin, Greek, Cyrillic, Hebrew and Arabic letters."""


class PracticeSettings(SettingsSection):
    """The criterion that ends the practice."""

    min_accuracy: float = Field(0, ge=0, le=1)
    """The practice repeats until this proportion of an attempt's trials is correct. With 0, it runs
    once."""
    max_attempts: int = Field(3, ge=1, le=20)
    """After this many attempts the session continues, and its verdict reports the failure."""


class SessionSettings(SettingsSection):
    """One session of each participant."""

    tasks: tuple[str, ...] = Field(min_length=1)
    """The tasks, in the order in which they run."""
    min_delay_hours: float = Field(0, ge=0, le=100_000)
    """The session cannot start earlier than this after the end of the previous one."""
    max_delay_hours: float | None = Field(None, gt=0, le=100_000)
    """A session that starts later than this is reported as late."""

    @field_validator("tasks")
    @classmethod
    def _normalize_tasks(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        normalized = tuple(name.strip().lower() for name in names)
        if len(set(normalized)) < len(normalized):
            raise ValueError(f"a session can run each task only once; got {list(names)}.")
        return normalized

    @model_validator(mode="after")
    def _check_delays(self) -> Self:
        if self.max_delay_hours is not None and self.max_delay_hours < self.min_delay_hours:
            raise ValueError(
                f"max_delay_hours = {self.max_delay_hours:g} is less than "
                f"min_delay_hours = {self.min_delay_hours:g}."
            )
        return self


class StudySettings(SettingsSection):
    format_version: int = FORMAT_VERSION
    """The version of the study directory's format. Do not change it."""
    paradigm: str
    seed: int = Field(ge=0, lt=2**63)
    """Every schedule is made from this number and the participant's slot."""
    sessions: tuple[SessionSettings, ...] = Field((), max_length=MAX_SESSION_COUNT)
    """By default, one session runs every task. Otherwise add a [[sessions]] table per session at
    the end of this file, with tasks = ["...", "..."] and, from the second session on, optionally
    min_delay_hours and max_delay_hours."""
    questionnaires: tuple[QuestionnaireSettings, ...] = Field((), max_length=50)
    """For each questionnaire, add a [[questionnaires]] table at the end of this file, with
    name = "sleep" and items = [{ name = "hours", type = "number", text = "How many hours?" }]. An
    item's type is choice (with options), scale (with min, max and labels), number (with min and
    max) or text. A questionnaire that no session lists runs last."""
    sample: SampleSettings = Field(default_factory=SampleSettings)
    design: SettingsSection = Field(default_factory=SettingsSection)
    timing: SettingsSection = Field(default_factory=SettingsSection)
    practice: PracticeSettings = Field(default_factory=PracticeSettings)
    scanner: ScannerSettings = Field(default_factory=ScannerSettings)
    stimuli: StimulusSettings = Field(default_factory=StimulusSettings)
    inclusion: SettingsSection = Field(default_factory=SettingsSection)
    pilot: SettingsSection = Field(default_factory=SettingsSection)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    gaze: GazeSettings = Field(default_factory=GazeSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)

    @field_validator("format_version")
    @classmethod
    def _check_format_version(cls, version: int) -> int:
        if not 1 <= version <= FORMAT_VERSION:
            raise ValueError(
                f"the study has format {version}, and this tempolearn reads formats 1 to "
                f"{FORMAT_VERSION}. Update tempolearn."
            )
        return version

    @field_validator("sessions")
    @classmethod
    def _check_first_session(
        cls, sessions: tuple[SessionSettings, ...]
    ) -> tuple[SessionSettings, ...]:
        if sessions and (sessions[0].min_delay_hours or sessions[0].max_delay_hours):
            raise ValueError(
                "the first session cannot have min_delay_hours or max_delay_hours. They count "
                "from the end of the previous session."
            )
        return sessions

    @field_validator("questionnaires")
    @classmethod
    def _check_questionnaire_names(
        cls, questionnaires: tuple[QuestionnaireSettings, ...]
    ) -> tuple[QuestionnaireSettings, ...]:
        names = [questionnaire.name for questionnaire in questionnaires]
        columns = [f"{q.name}_{item.name}" for q in questionnaires for item in q.items]
        for name, count in (*Counter(names).most_common(1), *Counter(columns).most_common(1)):
            if count > 1:
                raise ValueError(f"the name '{name}' is used {count} times.")
        return questionnaires

    def shorten_for_pilot(self) -> Self:
        """Return a copy in which each setting under `[pilot]` replaces that under `[design]`."""
        return self.changed(design=self.pilot.model_dump())

    def dump_fixed(self) -> dict[str, Any]:
        """Return the settings that must be the same for every participant, as plain values."""
        values = self.model_dump(mode="json", exclude={*ADJUSTABLE_SECTIONS, "format_version"})
        return values | {"sample": {"groups": list(self.sample.groups)}}

    def changed(self, **changes: Any) -> Self:
        """Return a validated copy with some settings changed.

        Parameters
        ----------
        **changes
            Settings by section, such as `design={"blocks": 2}`. Other settings keep their values.

        Raises
        ------
        UserError
            If a setting is unknown or invalid.
        """
        values = self.model_dump()
        for name, value in changes.items():
            values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
        return validate_settings(type(self), values, "settings")
