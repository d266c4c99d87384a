"""A group and a questionnaire in the real dialog and window."""

import pytest
from rig.desktop import WindowDriver
from rig.participants import ContextParticipant
from rig.questionnaire import DREAM, KEYSTROKES, SLEEP, QuestionnaireParticipant

from tempolearn.data import Study, read_answers
from tempolearn.testing import get_scene_text

pytestmark = pytest.mark.window


def test_dialog_asks_for_the_group_and_the_questionnaire_is_answered(desktop, tmp_path):
    study = Study.create(
        tmp_path / "study",
        "context",
        sample={"groups": ["child", "adult"]},
        sessions=[{"tasks": ["sleep"]}],
        questionnaires=[SLEEP],
    )
    desktop.write_station_file("[screen]\nwindow_height = 360")
    participant = QuestionnaireParticipant(ContextParticipant(), KEYSTROKES)
    driver = WindowDriver(desktop, participant, "run", study.path, "--pilot", "--windowed")
    desktop.answer_dialog(["type", "7\ta"], ["key", "Tab", "Return"])
    driver.run(
        until=lambda: any("Thank you" in get_scene_text(s) for _, s in driver.shown_scenes[-1:])
    )

    pilot = Study.open(study, pilot=True)
    assert list(pilot.participants()["participant_group"]) == ["adult"]
    assert list(read_answers(pilot, "sleep").iloc[0]) == ["sub-7", 7.5, 10, "=Yes, 1", DREAM]
