"""Every later release must open, extend, merge and export these studies. Never regenerate them.

`format_2.zip` has three studies as tempolearn 0.2.0 wrote them, all from scripted input:

- `sessions`: two sessions, groups and a questionnaire. sub-001 is complete, sub-002 is between
  sessions, and sub-003 is erased.
- `scanner`: a whack-a-mole pilot in three scanner runs.
- `imported`: two streams without schedules or session records.
"""

import shutil
from pathlib import Path

import pytest
from data.scripted import copy_study
from rig.participants import ContextParticipant
from rig.questionnaire import DREAM, QuestionnaireParticipant

from tempolearn.data import Study, export_bids, merge_studies, study_status
from tempolearn.design.station import ScreenSettings, Station
from tempolearn.errors import UserError
from tempolearn.testing import SimulatedScreen

ROW_COUNTS = {
    "sessions": {"practice": 4, "learning": 40, "afc": 18, "awareness": 3, "sleep": 4},
    "scanner": {"practice": 6, "game": 108, "prediction": 8, "similarity": 14, "clicks": 136},
    "imported": {"stream": 24},
}


@pytest.fixture
def studies(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_2.zip"), tmp_path)
    return {name: Study.open(tmp_path / name, pilot=name == "scanner") for name in ROW_COUNTS}


def run_participant(study, participant_id, **options):
    screen = SimulatedScreen(QuestionnaireParticipant(ContextParticipant()))
    station = Station(screen=ScreenSettings(virtual=True))
    return screen.run(study, participant_id, station=station, **options)


@pytest.mark.parametrize("name", ROW_COUNTS)
def test_study_opens_intact_and_exports(studies, tmp_path, name):
    study = studies[name]
    assert {table: len(study.table(table)) for table in ROW_COUNTS[name]} == ROW_COUNTS[name]
    assert study.find_altered_files().empty
    assert export_bids(study, tmp_path / "bids")["usable"].iloc[0] == 1


def test_values_are_unchanged(studies):
    assert studies["sessions"].table("afc", "001")["session"].tolist() == [1] * 6 + [2] * 6
    assert DREAM in studies["sessions"].table("sleep")["answer"].tolist()
    assert set(studies["scanner"].table("game")["scanner_run"]) == {1, 2}
    assert studies["imported"].table("stream")["response_time"].sum() == pytest.approx(10.956)


def test_next_session_and_new_participant_are_merged(studies, tmp_path):
    study = studies["sessions"]
    source = copy_study(study, tmp_path / "source")
    run_participant(source, "002", resume=True)
    run_participant(source, "004", details={"participant_group": "child"})
    merge_studies(study, [source])
    assert study_status(study).sessions["state"].tolist() == ["usable", "usable", "due"]


def test_erased_id_stays_withdrawn(studies):
    with pytest.raises(UserError, match="withdr"):
        run_participant(studies["sessions"], "003", details={"participant_group": "adult"})
