"""Spoiled trials change no result and are counted, and tasks without rows are not described."""

import json

import pandas as pd
import pytest

from tempolearn.analysis import analyze
from tempolearn.modeling import model_study

pytestmark = [
    pytest.mark.usefixtures("skip_rendering"),
    pytest.mark.filterwarnings("ignore:sub-.* is altered"),
]
SMALL_STUDIES = {
    "context": {
        "design": {"conditions": ["signaled"]},
        "network": {"hidden_units": 4, "likelihood_networks": 1},
    },
    "mole": {"design": {"rounds": 2}, "network": {"hidden_units": 4, "rounds": 1}},
}
# For each task, two opposite sets of answers to give on the spoiled trials.
ANSWERS = {
    "context": {
        "learning": [{"response_time": 0.2, "correct": 1}, {"response_time": 120.3, "correct": 1}],
        "afc": [{"correct": 1, "confidence": 4}, {"correct": 0, "confidence": 1}],
    },
    "mole": {
        "game": [{"response_time": 0.2, "hit": 1}, {"response_time": 0.9, "hit": 0}],
        "prediction": [{"congruence": "congruent"}, {"congruence": "opposite"}],
        "similarity": [{"correct": 1}, {"correct": 0}],
    },
}
TASK_PHRASES = {
    "context": {
        "reconstruction": ["up to 20 ordered pairs", "Monte Carlo groups"],
        "awareness": ["three questions", "Awareness"],
        "afc": ["2AFC", "rated their confidence"],
    },
    "mole": {"prediction": ["probes asked", "Sensitivity was", "prediction earned"]},
}


def get_table_path(study, participant_id, task):
    return study.get_files(participant_id).get_table_path(study.tables[task])


@pytest.mark.parametrize("paradigm", ANSWERS)
@pytest.mark.usefixtures("mock_figures")
def test_answers_on_spoiled_trials_change_nothing(
    copy_cohort, paradigm, edit_csv, tmp_path, read_files
):
    cohort, outputs = copy_cohort(paradigm, 3, **SMALL_STUDIES[paradigm]), []
    for variant in (0, 1):
        for task, answers in ANSWERS[paradigm].items():
            last_row = len(cohort.table(task, ["001"])) - 1
            rows = list(range(last_row - 3, last_row + 1))
            edit_csv(get_table_path(cohort, "001", task), rows, spoiled=1, **answers[variant])
        networks = model_study(cohort, tmp_path / f"networks-{variant}", jobs=1)
        outputs.append(read_files(analyze(cohort, networks=networks).report.parent))
        del outputs[-1]["provenance.json"]
    assert [name for name in outputs[0] if outputs[0][name] != outputs[1][name]] == []
    quality = pd.read_csv(cohort.derivatives / "analysis/tables/quality.csv")
    for task in ANSWERS[paradigm]:
        assert quality[f"{task}_spoiled"].tolist() == [4, 0, 0]


@pytest.mark.usefixtures("mock_figures")
def test_the_report_counts_spoiled_trials_and_interruptions(copy_cohort, edit_csv, read_page_text):
    cohort = copy_cohort("context", 3, **SMALL_STUDIES["context"])
    edit_csv(get_table_path(cohort, "002", "learning"), 9, response_time=120.3)  # not flagged
    edit_csv(get_table_path(cohort, "003", "afc"), [0, 5], spoiled=1)
    edit_csv(get_table_path(cohort, "003", "awareness"), 0, spoiled=1)  # The answer still counts.
    record_path = cohort.get_files("003").record
    causes = [{"cause": cause} for cause in ("focus_lost", "sound_lost", "focus_lost")]
    problems = ["The tracker was lost in a break.", "The tracker did not record block 2."]
    sittings = [{"interruptions": causes}, {"tracker": {"problems": problems}}]
    record = json.loads(record_path.read_bytes()) | {"sittings": sittings}
    record_path.write_text(json.dumps(record))
    text = read_page_text(analyze(cohort).report)
    expected = (
        "Interruptions spoiled 3 trials of 2 synthetic participants (learning: 1 of 720, afc: 2 of "
        "162). Spoiled trials were left out of every score."
    )
    assert text.count(expected) == 2  # in the summary and in Methods
    assert "lost the keyboard focus21sub-003 (2)" in text
    assert "sound device was lost11sub-003 (1)" in text
    assert "eye tracker was lost11sub-003 (1)" in text
    assert "stopped and was resumed11sub-003 (1)" in text


@pytest.mark.parametrize("paradigm", TASK_PHRASES)
def test_task_without_rows_is_not_described(copy_cohort, paradigm, read_page_text):
    cohort = copy_cohort(paradigm, 3, **SMALL_STUDIES[paradigm])
    complete_text = read_page_text(analyze(cohort).report)
    for task, phrases in TASK_PHRASES[paradigm].items():
        paths = [get_table_path(cohort, each, task) for each in cohort.read_records()]
        contents = {path: path.read_bytes() for path in paths}
        for path in paths:
            path.unlink()
        text = read_page_text(analyze(cohort).report)
        assert [phrase for phrase in phrases if phrase not in complete_text or phrase in text] == []
        for path, content in contents.items():
            path.write_bytes(content)
