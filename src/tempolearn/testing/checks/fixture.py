"""The state that the checks share, and the error that they raise."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tempolearn.data.enrolment import Verdict
from tempolearn.data.study import Study
from tempolearn.design.factory import default_settings
from tempolearn.design.station import Station
from tempolearn.paradigm import Paradigm
from tempolearn.testing.scripted_input import ScriptedParticipant
from tempolearn.testing.simulated_screen import SimulatedScreen

SEED = 1
PARTICIPANT_IDS = {"east": "sub-001", "west": "sub-002"}
NOTE = "A private note of the assistant"


class ParadigmCheckError(AssertionError):
    """A paradigm failed one of the checks of `check_paradigm`."""


def require(condition: object, message: str) -> None:
    """Raise `ParadigmCheckError` with `message` unless `condition` is true."""
    if not condition:
        raise ParadigmCheckError(message)


@dataclass
class CheckFixture:
    """A study with two stations, each with its own copy under `directory`."""

    paradigm: Paradigm[Any]
    create_participant: Callable[[], ScriptedParticipant]
    directory: Path
    changes: Mapping[str, Mapping[str, Any]]
    task_durations_s: dict[str, float] = field(default_factory=dict)
    """The duration of each task that has trials, in the uninterrupted session."""

    @cached_property
    def empty_study(self) -> Study:
        """The study before any session, with the pilot's design unless `changes` replaces it."""
        settings = default_settings(self.paradigm.name, SEED).shorten_for_pilot()
        settings = settings.changed(**self.changes)
        settings = settings.changed(sample={"stations": list(PARTICIPANT_IDS)})
        sections = settings.model_dump(exclude={"paradigm", "seed"})
        return Study.create(self.directory / "empty", self.paradigm.name, SEED, **sections)

    def open_study(self, station: str = "east") -> Study:
        """Return the station's copy of the study as it is now."""
        if not (path := self.directory / station).exists():
            shutil.copytree(self.empty_study.path, path)
        return Study.open(path)

    def run_sitting(
        self, station: str, crash_at: float | None = None, **options: Any
    ) -> tuple[Verdict, SimulatedScreen]:
        """Start or resume the session of the station's participant, with a new script."""
        study = Study.open(self.open_study(station), options.get("pilot", False))
        screen = SimulatedScreen(self.create_participant(), crash_at=crash_at)
        verdict = screen.run(
            study,
            PARTICIPANT_IDS[station],
            station=Station(name=station),
            resume=len(study.participants()) > 0,
            details={"notes": NOTE},
            **options,
        )
        assert verdict is not None
        return verdict, screen
