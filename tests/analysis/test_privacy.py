"""Marker strings are planted in private fields, and searched for in everything that is written."""

import json

import pytest
from typer.testing import CliRunner

from tempolearn.analysis import analyze
from tempolearn.cli import app
from tempolearn.errors import UserError
from tempolearn.modeling import model_study

pytestmark = [
    pytest.mark.usefixtures("mock_figures"),
    pytest.mark.filterwarnings("ignore:sub-.* is altered"),
]
INCLUDED, EXCLUDED_BY_RULE, EXCLUDED_BY_HAND = 0, 1, 2  # row indices of participants.csv
OPTIONAL_MARKERS = {
    "answers": {"zqanswer"},
    "notes": {"zqnote", "zqreason"},
    "initials": {"zqinitials"},
    "stations": {"zqstation"},
}
ALWAYS_PRIVATE = {"zqadded", "zqgender", "zqhand", "zqdetail", "zqoldid", "1987-06-05"}


@pytest.fixture
def marked_study(copy_cohort, edit_csv):
    def plant_markers(paradigm):
        network = {"hidden_units": 4}
        network |= {"likelihood_networks": 0} if paradigm == "context" else {"rounds": 1}
        design = {"conditions": ["signaled"]} if paradigm == "context" else {"rounds": 2}
        cohort = copy_cohort(
            paradigm, 4, design=design, network=network, sample={"stations": "zqstation"}
        )
        participants_path = cohort.path / "participants.csv"
        private = {"notes": "zqnote", "experimenter": "zqinitials", "station": "zqstation"}
        edit_csv(participants_path, slice(None), **private, email="zqadded", age=20)
        edit_csv(participants_path, INCLUDED, age=97.3, gender="woman")
        excluded = [EXCLUDED_BY_RULE, EXCLUDED_BY_HAND]
        edit_csv(participants_path, excluded, age=61.7, gender="zqgender", handedness="zqhand")
        edit_csv(participants_path, EXCLUDED_BY_HAND, exclude=1, exclude_reason="zqreason")
        task = "learning" if paradigm == "context" else "similarity"
        edit_csv(
            cohort.get_files("002").get_table_path(cohort.tables[task]), slice(None), correct=0
        )
        for participant_id in cohort.read_records():
            files = cohort.get_files(participant_id)
            record = json.loads(files.record.read_bytes())
            interruption = {"cause": "sound_lost", "detail": "zqdetail"}
            record["sittings"] = [
                {"started": "1987-06-05T10:00", "station": {"name": "zqstation"}}
                | {"interruptions": [interruption]}
            ]
            record["id_changes"] = [
                {"old": "sub-zqoldid", "new": participant_id, "time": "1987-06-05T11:00"}
            ]
            files.record.write_text(json.dumps(record))
            if paradigm == "context":
                edit_csv(
                    files.get_table_path(cohort.tables["awareness"]), [1, 2], answer="zqanswer"
                )
        if paradigm == "context":  # An unreadable cell is quoted in the description of the damage.
            edit_csv(files.get_table_path(cohort.tables["awareness"]), 1, response_time="zqanswer")
        return cohort

    return plant_markers


def find_markers(*contents):
    markers = ALWAYS_PRIVATE.union(*OPTIONAL_MARKERS.values())
    return {marker for marker in markers if any(marker.encode() in each for each in contents)}


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_no_output_holds_private_data(marked_study, paradigm, tmp_path, read_files, read_page_text):
    cohort = marked_study(paradigm)
    networks = model_study(cohort.path, tmp_path / "networks", jobs=1)
    result = analyze(cohort.path, networks=networks)
    frames = [result.statistics, result.scores, result.exclusions, *result.tables.values()]
    files = read_files(result.report.parent)
    returned = [frame.to_csv().encode() for frame in frames]
    assert not find_markers(*files.values(), *read_files(networks.path).values(), *returned)

    text = read_page_text(result.report)
    assert "from 20 to 89 years (M = 54.5" in text and "any age above 89 counts as 89" in text
    assert "Age97.3" not in text and "Age61.7" not in text and "Age89 or older" in text
    assert result.exclusions["participant_id"].tolist() == ["sub-002", "sub-003"]
    by_hand = result.exclusions.iloc[1].dropna().drop(["source", "simulated"])
    assert by_hand.tolist() == ["sub-003", "by_hand", "excluded by hand"]
    assert text.count("sub-003") == 1
    assert {name for name in files if b"sub-003" in files[name]} == {
        "exclusions.csv",
        "report.html",
    }


def test_each_option_reveals_only_its_own_data(marked_study, read_files, read_page_text):
    cohort = marked_study("context")
    output_directory = cohort.derivatives / "analysis"
    for choice, expected in OPTIONAL_MARKERS.items():
        result = CliRunner().invoke(app, ["analyze", str(cohort.path), f"--{choice}"])
        assert result.exit_code == 0, result.output
        assert find_markers(*read_files(output_directory).values()) == expected
        assert "Do not forward this report" in read_page_text(output_directory / "report.html")
    with pytest.raises(UserError, match=r"cannot show 'answer'.*answers"):
        analyze(cohort, include=["answer"])


def test_an_ignored_exclusion_stops_analyze_and_model(copy_cohort, edit_csv, tmp_path):
    cohort = copy_cohort("context", 5)
    edit_csv(cohort.path / "participants.csv", 1, exclude_reason="fell asleep")
    with pytest.raises(UserError, match="sub-002 has an exclude_reason"):
        analyze(cohort)
    with pytest.raises(UserError, match="sub-002 has an exclude_reason"):
        model_study(cohort, tmp_path / "networks")
