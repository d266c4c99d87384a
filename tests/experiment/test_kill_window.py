"""The real process, killed with SIGKILL at random moments of each task, and resumed."""

import random
import time

import pytest
from rig.desktop import WindowDriver
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study

pytestmark = pytest.mark.window

# With each task, the table that shows it to be under way, and the longest delay before the kill.
CASES = {
    "context": (
        {
            "design": {"blocks": 1},
            "timing": {"stimulus_ms": 150, "fixation_ms": 100, "ready_ms": 100},
        },
        lambda: ContextParticipant(max_response_time_s=0.1),
        [("practice", 0.5), ("learning", 2), ("afc", 3), ("awareness", 0.5), ("moves", 1)],
    ),
    "mole": (
        {
            "pilot": {"rounds": 1, "games_per_round": 1, "similarity_trials": 7},
            "timing": {"gap_ms": 100, "probe_delay_ms": 200, "ready_ms": 100},
        },
        lambda: MoleParticipant(lambda n: 0.1),
        [("practice", 0.5), ("game", 1), ("prediction", 0.3), ("similarity", 1.5)],
    ),
}


@pytest.mark.parametrize("paradigm", CASES)
def test_sigkill_in_each_task_saves_each_trial_once(desktop, tmp_path, paradigm):
    settings, create_participant, kills = CASES[paradigm]
    study = Study.open(Study.create(tmp_path / "study", paradigm, 3, **settings), pilot=True)
    command, rng, earlier_files = (
        ["run", study.path, "--pilot", "--participant", "007"],
        random.Random(1),
        {},
    )
    for sitting, (table, max_delay_s) in enumerate(kills):
        driver = WindowDriver(desktop, create_participant(), *command, *["--resume"][:sitting])
        path = study.get_files("007").get_table_path(study.tables[table])
        assert driver.run(until=lambda: driver.shown_scenes and path.exists()) is None, (  # noqa: B023
            driver.output
        )
        kill_time = time.time() + rng.uniform(0, max_delay_s)
        driver.run(until=lambda: time.time() > kill_time)  # noqa: B023
        driver.process.kill()
        assert driver.process.wait() == -9
        earlier_files = {path: path.read_bytes() for path in path.parent.iterdir()}
    last_driver = WindowDriver(desktop, create_participant(), *command, "--resume")
    last_driver.finish()

    assert all(path.read_bytes().startswith(content) for path, content in earlier_files.items())
    schedule = study.schedule("007")
    for name in set(schedule.tables) & set(study.tables):
        assert list(study.table(name).trial) == list(schedule.tables[name]["trial"])
    assert len(study.record("007").sittings) == len(kills) + 1
    assert list(study.participants().status) == ["complete"]
    if paradigm == "context":
        assert (len(study.table("awareness")), len(study.table("reconstruction"))) == (3, 20)
    else:
        total = study.table("game").points.sum() + study.table("prediction").points.sum()
        assert (
            total
            == 25 * study.table("game").hit.sum()
            + 750 * (study.table("prediction").eval("choice == target")).sum()
        )
