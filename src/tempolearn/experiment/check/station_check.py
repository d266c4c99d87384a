"""Runs every check of a station, and saves the result."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.allocation import get_station_quota
from tempolearn.data.sidecars import write_json
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.data.study import Study
from tempolearn.design.station import (
    KeySettings,
    Station,
    TriggerSettings,
    get_default_station_path,
    load_station,
)
from tempolearn.design.toml_files import format_commented_toml
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.hardware import open_devices
from tempolearn.experiment.adapters.sound import NoSoundDeviceError
from tempolearn.experiment.check import measurements, prompts
from tempolearn.experiment.check.chime import write_chime
from tempolearn.experiment.check.scanner_check import check_scanner
from tempolearn.experiment.check.trigger_check import check_triggers
from tempolearn.experiment.devices import DeviceRequest
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import FrameLoop, SessionAbortedError
from tempolearn.experiment.runner import DeviceFactory
from tempolearn.experiment.screens import Page
from tempolearn.experiment.stimulus_paths import get_sound_path
from tempolearn.text_files import replace_text

FRAME_COUNT = 300
OPENING = "Station check\n\nFirst the screen is timed. It stays empty for a few seconds."
OPENING_S = 1.5
NO_SOUND = measurements.Finding("sound", "skipped", "This study plays none.")


@dataclass(frozen=True)
class StationCheck:
    findings: pd.DataFrame
    """A row per check: check, result (passed, failed or skipped), detail."""
    plot: Path
    """The saved PNG. A JSON file of the same name holds the measurements."""


def ensure_station_file(path: Path | str | None = None) -> tuple[Path, bool]:
    """Return the station file and whether it is new. A missing one gets commented defaults."""
    file = Path(path) if path else get_default_station_path()
    if is_new := not file.exists():
        replace_text(file, format_commented_toml(Station()))
    return file, is_new


@check_argument_types
def check_station(
    station: Path | str | None = None,
    *,
    study: Path | str | None = None,
    out: Path | str | None = None,
    windowed: bool = False,
    eyelink: str | None = None,
    hardware: DeviceFactory = open_devices,
) -> StationCheck:
    """Test the screen, keys, mouse, sound, disk, tracker, scanner keys and triggers, with help.

    Parameters
    ----------
    station
        The station file, which is created if it is missing. By default it is this computer's.
    study
        A study directory. The check then uses that study's disk, response keys and sound, if it
        has one, and requires the station's name to be one of the study's.
    out
        The directory for the result. By default it is `checks`, beside the station file.
    windowed
        Open a window instead of the full screen.
    eyelink
        The tracker's address or `dummy`, instead of that in the station file.
    hardware
        Opens the devices.

    Returns
    -------
    StationCheck

    Raises
    ------
    UserError
        If the station file or the study is invalid, or the assistant stops the check.
    """
    file, _ = ensure_station_file(station)
    settings, output_directory = load_station(file), Path(out) if out else file.parent / "checks"
    keys, sound_path = settings.keys, None
    # A lab that has not changed `row` may have no use for it.
    response_keys = [keys.left, keys.right, *(() if keys.row == KeySettings().row else keys.row)]
    if study:
        opened_study = Study.open(study)
        get_station_quota(opened_study.current_settings, settings.name)
        paradigm = opened_study.definition
        sound_path = get_sound_path(
            paradigm, find_stimuli(opened_study.current_settings, opened_study.path)
        )
        key_counts = [2, *(task.response_key_count for task in paradigm.tasks)]
        response_keys = [key for count in key_counts for key in keys.get_response_keys(count)]
        is_scanner_used = bool(opened_study.current_settings.scanner.repetition_time_s)
    else:
        is_scanner_used = settings.scanner != Station().scanner
    output_directory.mkdir(parents=True, exist_ok=True)
    # As for a pilot, so that a poor device is a finding and the other checks still run.
    without_port = settings.model_copy(update={"triggers": TriggerSettings()})
    request = DeviceRequest(without_port, True, windowed, eye_data_path=output_directory)
    address = settings.tracker.address if eyelink is None else eyelink
    with ExitStack() as exit_stack:
        if not study:
            temporary_directory = exit_stack.enter_context(TemporaryDirectory())
            sound_path = write_chime(Path(temporary_directory) / "chime.wav")
        sound_finding = None if sound_path else NO_SOUND
        try:
            devices = exit_stack.enter_context(hardware(replace(request, sound=sound_path)))
        except NoSoundDeviceError as error:
            sound_finding = measurements.Finding("sound", "failed", str(error))
            devices = exit_stack.enter_context(hardware(request))
        window: Any = devices.display
        frame_loop = FrameLoop(window, devices.inputs, photodiode=settings.screen.photodiode)
        try:
            frame_loop.wait_until(frame_loop.show((SceneItem(Page(OPENING)),)) + OPENING_S)
            refresh = window.measure(FRAME_COUNT)
            findings = [
                measurements.check_refresh(refresh, settings.screen),
                prompts.check_keys(frame_loop, response_keys),
                prompts.check_corners(frame_loop),
                prompts.check_size(frame_loop, settings, windowed),
                sound_finding or prompts.check_sound(frame_loop, devices, settings.keys),
                measurements.check_disk(Path(study or file.parent)),
                measurements.check_tracker(address, window),
            ]
            if is_scanner_used:
                findings.append(check_scanner(frame_loop, settings.scanner))
            if settings.triggers.outputs:
                findings.append(check_triggers(frame_loop, settings.triggers))
        except (SessionAbortedError, KeyboardInterrupt) as stop:
            raise UserError("The check was stopped, and nothing was saved.") from stop
    # Imported late, so that loading matplotlib cannot disturb the timing.
    from tempolearn.experiment.check.plot import save_plot

    now, table = datetime.now().astimezone(), pd.DataFrame(findings)
    plot = output_directory / f"check_{now:%Y-%m-%d_%H-%M-%S}.png"
    result = {
        "time": now.isoformat(timespec="seconds"),
        "findings": table.to_dict("records"),
        **devices.metadata,
        "station": settings.model_dump(mode="json") | {"tracker": {"address": address}},
        "measured_flip_hz": round(refresh.hz, 3),
        "refresh_jitter_ms": round(refresh.jitter_ms, 3),
        "vertical_sync": refresh.synchronised,
        "frame_intervals_ms": (refresh.intervals * 1000).round(3).tolist(),
    }
    write_json(plot.with_suffix(".json"), result)
    save_plot(plot, f"Station '{settings.name}', {now:%Y-%m-%d %H:%M}", refresh, findings)
    return StationCheck(table, plot)
