"""Questionnaires, from the settings to the exported phenotype."""

import json
import shutil

import pandas as pd
import pytest
from rig.participants import ContextParticipant
from rig.questionnaire import DREAM, KEYSTROKES, SLEEP, QuestionnaireParticipant

from tempolearn.data import (
    Study,
    export_bids,
    merge_studies,
    read_answers,
    withdraw_participant,
)
from tempolearn.data.questionnaires import read_answer_columns
from tempolearn.data.session_plan import list_sessions
from tempolearn.design import default_settings
from tempolearn.design.questionnaire_settings import ItemSettings
from tempolearn.errors import UserError
from tempolearn.experiment.components.questionnaire import parse_number
from tempolearn.experiment.components.selection import HINT_AREA
from tempolearn.experiment.devices import EditEvent
from tempolearn.testing import (
    Click,
    SendEvent,
    SimulatedCrash,
    SimulatedScreen,
    TypeText,
    get_scene_text,
)

DESIGN = {"pairs": 10, "blocks": 1, "pairs_per_run": 5, "afc_trials": 6}
EXPECTED = {"hours": 7.5, "quality": 10, "nap": "=Yes, 1", "dream": DREAM}


def create_study(path, tasks=("sleep",), questionnaire=SLEEP):
    sessions = [{"tasks": list(tasks)}]
    return Study.create(
        path, "context", 5, design=DESIGN, sessions=sessions, questionnaires=[questionnaire]
    )


def create_participant(keystrokes=KEYSTROKES):
    return QuestionnaireParticipant(ContextParticipant(), keystrokes)


def read_first_answers(study):
    return read_answers(Study.open(study), "sleep").drop(columns="participant_id").iloc[0]


def read_all_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in paths).decode(errors="ignore")


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    study = create_study(tmp_path_factory.mktemp("questionnaire") / "study", ["learning"])
    assert SimulatedScreen(create_participant()).run(study).complete
    return Study.open(study)


def test_unlisted_questionnaire_runs_last_and_stores_typed_answers(answered):
    assert answered.record("1").tasks == ["learning", "sleep"]
    assert read_first_answers(answered).to_dict() == EXPECTED
    columns = read_answer_columns(answered).loc["sub-1"].to_dict()
    assert columns == {"sleep_hours": 7.5, "sleep_quality": 10, "sleep_nap": "=Yes, 1"}
    assert ",=" not in answered.get_files("1").get_table_path(answered.tables["sleep"]).read_text()
    assert answered.find_altered_files().empty


def test_resume_after_crash_asks_only_the_remaining_items(tmp_path):
    study = create_study(tmp_path / "study")
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(create_participant(), crash_at=1.5).run(study)
    assert list(Study.open(study).table("sleep")["item"]) == ["hours", "quality"]
    participant = create_participant()
    SimulatedScreen(participant).run(study, resume=True)
    assert participant.asked == ["A nap today?", "Your dream?"]
    assert read_first_answers(study).to_dict() == EXPECTED


def test_second_enter_skips_an_optional_item_and_typed_na_stays_text(tmp_path):
    study = create_study(tmp_path / "study")
    keystrokes = dict(zip(KEYSTROKES, ["\r\r", "3\b\r\r", "1\r", "n/a\r"], strict=True))
    SimulatedScreen(create_participant(keystrokes)).run(study)
    assert read_first_answers(study).dropna().to_dict() == {"nap": "No", "dream": "n/a"}


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([Click(0.1, -480, 70), Click(0.2, 240, 70), Click(0.6, HINT_AREA.x, HINT_AREA.y)], 4),
        ([*[SendEvent(0.1, EditEvent(0, "right"))] * 7, TypeText(0.2, "9\r")], 5),
    ],
)
def test_scale_is_answered_by_mouse_or_arrow_keys(tmp_path, actions, expected):
    item = {"name": "mood", "type": "scale", "text": "Mood?"}
    study, pending = create_study(tmp_path, questionnaire=SLEEP | {"items": [item]}), [actions]

    class Participant(ContextParticipant):
        def react(self, scene):
            if "Mood?" in get_scene_text(scene):
                return pending.pop() if pending else []
            return super().react(scene)

    SimulatedScreen(Participant()).run(study)
    assert read_first_answers(study)["mood"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *{"7": 7, "7,5": 7.5, ".5": 0.5, "0.125": 0.125, "-3": -3, "٧٫٥": 7.5, "１２": 12}.items(),
        *dict.fromkeys(["1,000", "1.000", "1e3", "nan", "7 h", "7:30", "-", "1" * 10]).items(),
    ],
)
def test_parse_number_accepts_only_unambiguous_numbers(text, expected):
    assert parse_number(text, ItemSettings(name="x", type="number", text="?")) == expected


def test_export_releases_answers_only_on_request(answered, tmp_path):
    export_bids(answered, tmp_path / "default")
    assert not list((tmp_path / "default").rglob("*sleep*"))
    assert "cousin" not in read_all_files(tmp_path / "default")
    for choice, names in (("questionnaires", list(EXPECTED)[:3]), ("answers", list(EXPECTED))):
        export_bids(answered, tmp_path / choice, include=choice)
        table = pd.read_csv(tmp_path / choice / "phenotype/sleep.tsv", sep="\t")
        assert list(table) == ["participant_id", *names]
        assert (table["hours"].item(), table["quality"].item()) == (7.5, 10)
        assert ("cousin" in read_all_files(tmp_path / choice)) == (choice == "answers")
    sidecar = json.loads((tmp_path / "answers/phenotype/sleep.json").read_text())
    assert sidecar["quality"]["Levels"]["10"] == "Very well"


def test_merge_copies_answers_and_erase_removes_them(answered, tmp_path):
    target = create_study(tmp_path / "target", ["learning"])
    merge_studies(target, answered)
    assert read_first_answers(target).to_dict() == EXPECTED
    withdraw_participant(target, "1", erase=True)
    assert "cousin" not in read_all_files(target.path)


def test_changed_item_is_refused_for_participants_but_not_for_pilots(answered, tmp_path):
    path = shutil.copytree(answered.path, tmp_path / "study")
    SimulatedScreen(create_participant()).run(path, "p1", pilot=True, task="sleep")
    settings_file = path / "study.toml"
    settings_file.write_text(settings_file.read_text().replace('"sleep"', '"night"'))
    with pytest.raises(UserError, match="has changed since its first participant: questionnaires"):
        SimulatedScreen(create_participant()).run(path, "2")
    SimulatedScreen(create_participant()).run(path, "p2", pilot=True, task="night")
    pilots = Study.open(path, pilot=True)
    assert (len(pilots.table("sleep")), len(pilots.table("night"))) == (4, 4)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"type": "choice"}, "choice item 'x' needs 2 to 9 options; got 0"),
        ({"type": "choice", "options": ["a", "a"]}, "different and not empty"),
        ({"type": "scale", "max": 100}, "integers from 0 to 10"),
        ({"type": "scale", "min": 7}, "two or more points"),
        ({"type": "scale", "max": 7, "labels": ["a", "b", "c"]}, "needs 2 or 7 labels; got 3"),
        ({"type": "number", "min": 3, "max": 1}, "needs min below max"),
        ({"type": "text", "options": ["a", "b"]}, "cannot have options"),
        ({"type": "text", "name": "../x"}, "cannot be a name"),
        ({"type": "text", "name": "session"}, "needs another name"),
        ({"type": "text", "option": ["a"]}, "Did you mean 'options'"),
        ({"type": "slider"}, "'choice', 'scale', 'number' or 'text'"),
    ],
)
def test_invalid_item_is_refused(item, message):
    questionnaire = {"name": "q", "items": [{"name": "x", "text": "?"} | item]}
    with pytest.raises(UserError, match=message):
        default_settings("context", 1).changed(questionnaires=[questionnaire])


@pytest.mark.parametrize(
    ("questionnaires", "message"),
    [
        ([SLEEP, SLEEP], "'sleep' is used 2 times"),
        ([SLEEP | {"name": "moves"}], "already has a table 'moves'"),
        ([SLEEP | {"items": SLEEP["items"][:1] * 2}], "2 items named 'hours'"),
    ],
)
def test_duplicate_name_is_refused(questionnaires, message):
    with pytest.raises(UserError, match=message):
        list_sessions(default_settings("context", 1).changed(questionnaires=questionnaires))
