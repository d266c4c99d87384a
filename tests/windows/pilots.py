"""Pilots in the Windows build. `make test-windows` runs this file, which `make test` omits."""

import pytest
from experiment.test_kill_window import CASES
from rig.desktop import WindowDriver, wait_until
from rig.participants import ContextParticipant
from windows.wine import WineDesktop

from tempolearn.data import Study

TIMEOUT_S = 300


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """Yield one display for all tests, because Wine's desktop process outlives a command."""
    with WineDesktop(tmp_path_factory.mktemp("home")) as desktop:
        yield desktop


def focus_window(driver):
    driver.run(TIMEOUT_S, until=lambda: driver.shown_scenes)
    assert driver.process.poll() is None, driver.output
    window, *_ = wait_until(lambda: driver.desktop.find_windows(".+"))
    driver.desktop.run_xdotool("windowfocus", window)


@pytest.mark.parametrize("paradigm", CASES)
def test_pilot_is_killed_and_resumed(desktop, tmp_path, paradigm):
    settings, create_participant, kills = CASES[paradigm]
    study = Study.open(Study.create(tmp_path / "étude 1", paradigm, 3, **settings), pilot=True)
    command = ["run", study.path, "--pilot", "--participant", "007"]
    path = study.get_files("007").get_table_path(study.tables[kills[1][0]])

    def has_three_rows():
        return path.exists() and path.read_bytes().count(b"\n") > 3

    driver = WindowDriver(desktop, create_participant(), *command)
    focus_window(driver)
    assert driver.run(TIMEOUT_S, until=has_three_rows) is None, driver.output
    driver.process.kill()
    driver.process.wait()
    content_at_kill = path.read_bytes()

    driver = WindowDriver(desktop, create_participant(), *command, "--resume")
    focus_window(driver)
    driver.finish(TIMEOUT_S)

    assert path.read_bytes().startswith(content_at_kill)
    schedule = study.schedule("007")
    for name in set(schedule.tables) & set(study.tables):
        assert list(study.table(name).trial) == list(schedule.tables[name]["trial"])
    assert study.table(kills[1][0]).response_time.notna().any()
    assert len(study.record("007").sittings) == 2
    assert list(study.participants().status) == ["complete"]


def test_dialog_enrols_the_typed_id(desktop, tmp_path):
    study = Study.open(Study.create(tmp_path / "study", "context", 3), pilot=True)
    driver = WindowDriver(desktop, ContextParticipant(), "run", study.path, "--pilot")
    wait_until(lambda: desktop.find_windows() or driver.process.poll() is not None, TIMEOUT_S)
    assert driver.process.poll() is None, driver.output
    desktop.answer_dialog(("type", "007\r"))
    focus_window(driver)
    driver.process.kill()
    assert list(study.participants().participant_id) == ["sub-007"]
