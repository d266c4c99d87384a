"""End-to-end analyses: the output files, the report's text, and incomplete studies."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.analysis import ReportSection, Result, ResultsBlock, analyze
from tempolearn.analysis.report.page import write_page
from tempolearn.data import Study
from tempolearn.errors import UserError
from tempolearn.testing import SimulatedCrash, SimulatedScreen

SCRIPTS = Path(__file__).parents[2] / "analysis"
REQUIRED_COLUMNS = "test,group,n,estimate,se,statistic,df,p,p_adjusted,ci_low,ci_high,effect_size"


def replace_text(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def get_table_path(study, participant_id, task):
    return study.get_files(participant_id).get_table_path(study.tables[task])


def get_result(analysis, test, group="all"):
    return analysis.statistics.set_index(["test", "group"]).loc[test, group]


def read_output_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.*")}


def test_context_report_is_complete_and_self_contained(copy_cohort, read_page_text, request):
    cohort = copy_cohort("context", 16, changes={"careless": 0.2})
    analysis = analyze(cohort.path)
    directory, text = analysis.report.parent, read_page_text(analysis.report)
    statistics = pd.read_csv(directory / "statistics.csv")
    assert ",".join(statistics).startswith(REQUIRED_COLUMNS)
    assert statistics["p"].tolist() == pytest.approx(
        list(analysis.statistics["p"]), 1e-14, 0, nan_ok=True
    )

    careless = cohort.table("learning").groupby("participant_id")["correct"].mean() < 0.7
    assert analysis.exclusions["participant_id"].tolist() == list(careless.index[careless]) != []
    assert all(reason in text for reason in analysis.exclusions["reason"])
    assert get_result(analysis, "equivalence")["n"] == len(analysis.scores) == (~careless).sum()
    assert all(participant_id in text for participant_id in careless.index)
    for phrase in (
        "F(1, 98) = 17.52",
        "83.3%",
        "120 pairs (240 trials) in 3 blocks",
        "[−1, 0, 1]",
        "integrated numerically",
    ):
        assert phrase in text
    assert not re.search(r"\b(nan|None)\b", text)

    page = analysis.report.read_text(encoding="utf-8")
    assert not re.search(r'(src|href)="(?!data:|#)|<script', page)
    assert (
        page.count("<img")
        == len(analysis.figures)
        == len(list(directory.glob("figures/*.pdf")))
        == 10
    )
    assert all(
        "SIMULATED DATA" in [t.get_text() for t in f.texts] for f in analysis.figures.values()
    )
    assert all((pd.read_csv(path)["simulated"] == 1).all() for path in directory.rglob("*.csv"))
    request.getfixturevalue("skip_rendering")
    assert analyze(cohort).statistics.equals(analysis.statistics)


def test_command_is_deterministic_and_imports_no_torch_or_psychopy(copy_cohort):
    cohort = copy_cohort("mole", 8)
    analysis = analyze(cohort)
    first = read_output_files(analysis.report.parent)
    code = (
        "import sys; from tempolearn.cli import app; app(standalone_mode=False); "
        "sys.exit(' '.join({'torch', 'psychopy', 'pymc'} & set(sys.modules)) or 0)"
    )
    process = subprocess.run(
        [sys.executable, "-c", code, "analyze", cohort.path], capture_output=True
    )
    assert (process.returncode, process.stderr) == (0, b"")
    assert read_output_files(analysis.report.parent) == first
    assert (analysis.statistics["not_computed"] == "").all()


@pytest.mark.usefixtures("skip_rendering")
class TestIncompleteStudies:
    @pytest.mark.parametrize("paradigm", ["context", "mole"])
    def test_one_participant_gets_scores_and_reasons(self, copy_cohort, paradigm, read_page_text):
        analysis = analyze(copy_cohort(paradigm, 1))
        assert (
            len(analysis.scores) == 1
            and analysis.statistics["p"][analysis.statistics["kind"] != "monte_carlo"].isna().all()
        )
        tests = analysis.statistics[analysis.statistics["kind"].isin(["t", "F", "z", "r", "chi2"])]
        assert (tests["not_computed"] != "").all()
        assert "a t-test needs at least 2 participants" in read_page_text(analysis.report)

    def test_one_condition_one_block_and_ten_objects(self, copy_cohort, read_page_text):
        design = {"conditions": ["signaled"], "blocks": 1, "objects": 10}
        analysis = analyze(copy_cohort("context", 4, design=design))
        assert (
            get_result(analysis, "afc_A", "signaled")["df"]
            == get_result(analysis, "anova_afc_dependence")["df_error"]
            == 3
        )
        assert "only one condition" in get_result(analysis, "anova_afc_condition")["not_computed"]
        assert "2 blocks" in get_result(analysis, "trend_dependent", "signaled")["not_computed"]
        assert "10 objects" in read_page_text(
            analysis.report
        ) and "In the unsignaled" not in read_page_text(analysis.report)

    def test_other_rounds_and_one_wording(self, copy_cohort, read_page_text):
        analysis = analyze(copy_cohort("mole", 4, design={"rounds": 3, "wordings": [2]}))
        assert "rounds 2 to 3" in read_page_text(analysis.report)
        assert get_result(analysis, "wording")["not_computed"] == "everyone had the same wording"

    def test_missing_tasks_lower_only_their_own_n(self, copy_cohort, read_page_text):
        cohort = copy_cohort("context", 5)
        get_table_path(cohort, "001", "afc").unlink()
        for participant_id in cohort.read_records():
            get_table_path(cohort, participant_id, "reconstruction").unlink()
        analysis = analyze(cohort)
        assert get_result(analysis, "afc_A", "unsignaled")["n"] == 2
        assert get_result(analysis, "trend_dependent", "unsignaled")["n"] == 3
        assert get_result(analysis, "reconstruction_roles", "signaled")["not_computed"]
        assert "sub-001_task-afc_events.csv is missing, so that task" in read_page_text(
            analysis.report
        )

    def test_perfect_accuracy_is_reported_as_separation(self, copy_cohort):
        perfect = {"low": 0.7, "high": 1, "high_trial2": 1}
        analysis = analyze(copy_cohort("mole", 4, changes=perfect))
        assert "separated" in get_result(analysis, "probe_high_intercept")["not_computed"]
        assert "no variance" in get_result(analysis, "sensitivity_high")["not_computed"]
        assert get_result(analysis, "sensitivity_high")["estimate"] == 1
        assert get_result(analysis, "rule_low")["p"] > 0

    @pytest.mark.parametrize("paradigm", ["context", "mole"])
    def test_all_participants_excluded(self, copy_cohort, paradigm):
        analysis = analyze(copy_cohort(paradigm, 2, changes={"careless": 1}))
        assert len(analysis.exclusions) == 2 and (analysis.statistics["n"] == 0).all()
        assert analysis.warnings == [
            "Every participant is excluded, so no statistic could be computed."
        ]

    def test_damaged_file_is_reported_and_other_participants_are_analysed(self, copy_cohort):
        cohort = copy_cohort("context", 5)
        replace_text(get_table_path(cohort, "002", "afc"), ",indirect,", ",sideways,")
        analysis = analyze(cohort)
        assert re.search(
            r"sub-002_task-afc_events.csv .*row \d+: .*'sideways'", analysis.warnings[0]
        )
        assert analysis.scores["afc_A"].isna().tolist() == [False, True, False, False, False]
        participants = cohort.participants()
        participants.loc[1, "exclude"] = 1
        participants.to_csv(cohort.path / "participants.csv", index=False)
        analysis = analyze(cohort)
        assert (
            analysis.exclusions["participant_id"].tolist() == ["sub-002"] and not analysis.warnings
        )

    def test_altered_files_and_changed_settings_are_flagged(self, copy_cohort, read_page_text):
        cohort = copy_cohort("context", 5)
        replace_text(get_table_path(cohort, "003", "awareness"), "(simulated)", "(edited)")
        replace_text(cohort.path / "study.toml", "stimulus_ms = 1200", "stimulus_ms = 900")
        text = read_page_text(analyze(cohort.path).report)
        assert "sub-003_task-awareness_beh.csv is altered" in text
        assert "timing.stimulus_ms was 1200 and is now 900" in text
        assert "appeared for 1,200 ms" in text

    def test_analyze_rejects_empty_study(self, tmp_path):
        with pytest.raises(UserError, match="no participants yet"):
            analyze(Study.create(tmp_path / "new", "mole"))

    @pytest.mark.parametrize(
        ("paradigm", "create_participant"),
        [("context", lambda: ContextParticipant(accuracy=0.5)), ("mole", MoleParticipant)],
    )
    def test_pilots_are_scored_even_if_they_would_be_excluded(
        self, tmp_path, paradigm, create_participant, read_page_text
    ):
        pilot = Study.create(tmp_path / "study", paradigm, 3)
        SimulatedScreen(create_participant()).run(pilot.path, "whole", pilot=True)
        with pytest.raises(SimulatedCrash):
            SimulatedScreen(create_participant(), crash_at=45).run(pilot.path, "cut", pilot=True)
        with pytest.raises(UserError, match="Add --pilot"):
            analyze(pilot)
        analysis = analyze(pilot, pilot=True)
        text = read_page_text(analysis.report)
        assert analysis.report.is_relative_to(pilot.path / "pilot")
        assert analysis.scores["participant_id"].tolist() == ["sub-cut", "sub-whole"]
        assert analysis.scores.filter(regex="^(afc_dep|similarity_att)").iloc[1].notna().all()
        assert "pilot data" in text and "would be excluded: unfinished" in text
        assert analysis.tables["quality"]["refresh_hz"].tolist() == pytest.approx([60, 60])
        assert "simulated" not in text.lower() and not re.search(r"\b(nan|None)\b", text)

    @pytest.mark.parametrize(("paradigm", "n"), [("context", 5), ("mole", 8)])
    def test_copyable_scripts_run(self, copy_cohort, paradigm, n, monkeypatch, capsys):
        monkeypatch.setattr(sys, "argv", ["script", str(copy_cohort(paradigm, n).path)])
        runpy.run_path(str(SCRIPTS / f"{paradigm}_study.py"), run_name="__main__")
        assert re.search(rf"p [=<>] \.\d+.*n = {n}\.\n$", capsys.readouterr().out)


def test_score_functions_import_no_plotting_or_statistics_library():
    code = (
        "import sys, tempolearn.synthetic; "
        "from tempolearn.paradigms.context.analysis import afc_accuracy; "
        "print({'matplotlib', 'scipy', 'pymc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_shared_note_is_shown_once_per_table(tmp_path, read_page_text):
    results = [Result(test, note=note) for test, note in zip("abc", "XYX", strict=True)]
    sections = [ReportSection("Results", [ResultsBlock(results)])]
    text = read_page_text(write_page(tmp_path / "page.html", "", sections, simulated=False))
    assert (text.count("X"), text.count("Y")) == (1, 1)
