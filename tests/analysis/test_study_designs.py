"""`analyze` and `power` on a study with groups, two sessions, covariates and custom scores."""

import json
import shutil
from unittest.mock import MagicMock

import pandas as pd
import pytest
from scipy import stats

from tempolearn.analysis import (
    CustomScore,
    Measure,
    ParagraphBlock,
    ReportAddition,
    ReportSection,
    analyze,
    plotting,
    power,
)
from tempolearn.data import Study, withdraw_participant
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate

CHANGES = {"direct": 0.85, "session2.direct": 0.55, "careless": 0.15}
FIRST_TRIALS = CustomScore(
    "early",
    Measure("Early accuracy", 0.5, unit="proportion"),
    lambda data, _: (
        data.get_trials("afc").query("trial <= 9").groupby("participant_id").correct.mean()
    ),
)


def add_note(scored):
    section = ReportSection("My section", [ParagraphBlock("My text.")])
    return ReportAddition([section], tables={"mine": scored.session_scores[2][["early"]]})


@pytest.fixture(scope="module", autouse=True)
def mock_figures():
    def create_mock_figure(columns=1, rows=1, size=None, **sharing):
        return figure, [axes] * (columns * rows)

    figure, axes = MagicMock(), MagicMock()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plotting, "save_figure", lambda *arguments: b"")
        patch.setattr(plotting, "create_figure", create_mock_figure)
        yield


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("designs")
    plan = Study.create(
        directory / "plan",
        "context",
        1,
        design={"pairs": 80, "pairs_per_run": 10, "blocks": 2, "conditions": ["unsignaled"]},
        inclusion={"accuracy": 0.75},
        sample={"groups": ["child", "adult"]},
        sessions=[{"tasks": ["learning", "afc"]}, {"tasks": ["afc", "sleep"]}],
        questionnaires=[
            {"name": "sleep", "items": [{"name": "hours", "type": "number", "text": "Hours?"}]}
        ],
        analysis={
            "resamples": 200,
            "covariates": ["age", "sleep_hours", "income"],
            "contrasts": ["a_minus_b = afc_A - afc_B"],
            "rt_trimming": "mad",
        },
    )
    study = simulate(plan, 20, directory / "cohort", changes=CHANGES)
    path = study.root / "participants.csv"
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    rows.assign(income=[f"9876{k * k % 7}.25" for k in range(20)]).to_csv(path, index=False)
    return study


@pytest.fixture(scope="module")
def analysis(study):
    out = study.root / "derivatives" / "other"
    return analyze(
        study, out=out, exclude=["003"], custom_scores=[FIRST_TRIALS], extensions=[add_note]
    )


@pytest.fixture(scope="module")
def accuracy(study):
    """Direct-conflict accuracy as participants × sessions, from the stored trials."""
    trials = study.table("afc").query("trial_type == 'direct'")
    return trials.pivot_table("correct", "participant_id", "session")


def get_row(analysis, test, group="all"):
    return analysis.statistics.set_index(["test", "group"]).loc[test, group]


def test_sessions_are_never_pooled(analysis, accuracy):
    scores = analysis.scores.pivot(index="participant_id", columns="session", values="afc_direct")
    assert scores.to_numpy() == pytest.approx(accuracy.loc[scores.index].to_numpy())
    assert get_row(analysis, "afc_direct", "unsignaled")["estimate"] == pytest.approx(
        scores[1].mean()
    )
    assert analysis.scores.query("session == 2")["trend_dependent"].isna().all()
    children = analysis.scores.query("session == 2 and participant_group == 'child'")
    row = get_row(analysis, "afc_direct", "unsignaled, child, session 2")
    assert row["p"] == pytest.approx(stats.ttest_1samp(children["afc_direct"], 0.5).pvalue)
    assert (row["participant_group"], row["session"], row["beyond_paper"]) == ("child", 2, 1)


def test_group_and_session_effects_match_scores(analysis):
    scores = analysis.scores.set_index(["participant_group", "participant_id", "session"])
    early = scores["early"].unstack()
    change = early[2] - early[1]
    welch = stats.ttest_ind(change["adult"], change["child"], equal_var=False)
    assert get_row(analysis, "early_by_group_x_session")["p"] == pytest.approx(welch.pvalue)
    expected = (change["adult"].mean() + change["child"].mean()) / 2
    assert get_row(analysis, "early_by_session")["estimate"] == pytest.approx(expected)
    assert {"groups_and_sessions", "covariate_age", "custom_scores"} <= set(analysis.figures)


def test_private_covariates_are_tested_but_not_shown(analysis, read_files):
    for name in ("income", "sleep_hours"):
        assert get_row(analysis, f"early_by_{name}")["p"] > 0
        assert name not in analysis.scores
        assert f"covariate_{name}" not in analysis.figures
    assert analysis.scores["age"].notna().all()
    for content in read_files(analysis.report.parent).values():
        assert not any(f"9876{digit}.2".encode() in content for digit in range(7))


def test_custom_scores_and_extension_reach_outputs(analysis, read_page_text):
    scores = analysis.scores
    assert list(scores["a_minus_b"]) == pytest.approx(list(scores["afc_A"] - scores["afc_B"]))
    expected = stats.ttest_1samp(scores.query("session == 1")["early"], 0.5).pvalue
    assert get_row(analysis, "custom_early", "unsignaled")["p"] == pytest.approx(expected)
    assert {"early", "a_minus_b"} <= set(analysis.tables["reliability"]["score"])
    assert (analysis.report.parent / "tables" / "mine.csv").exists()
    text = read_page_text(analysis.report)
    assert "My text." in text
    assert "Groups, sessions and covariates beyond the paper" in text
    assert "median absolute deviations" in text


def test_robustness_rows_match_direct_tests(analysis, accuracy):
    table = analysis.tables["robustness"].set_index(["test", "exclusion", "trimming"]).sort_index()
    all_participants = accuracy[1].drop("sub-003")
    assert len(all_participants) > analysis.scores["participant_id"].nunique()
    row = table.loc["afc_direct", "no performance rule", "none"]
    assert (row["n"], row["p"]) == pytest.approx(
        (19, stats.ttest_1samp(all_participants, 0.5).pvalue)
    )
    trends = table.loc["trend_dependent", "as reported"]["estimate"]
    assert trends["2.5 MAD"] == get_row(analysis, "trend_dependent", "unsignaled")["estimate"]
    assert trends["2.5 MAD"] != trends["none"]


def test_exclude_and_out_leave_study_unchanged(study, analysis):
    assert "sub-003" in set(analysis.exclusions["participant_id"]) - set(
        analysis.scores["participant_id"]
    )
    assert not study.participants()["exclude"].any()
    assert not (study.derivatives / "analysis").exists()
    provenance = json.loads((analysis.report.parent / "provenance.json").read_bytes())
    assert provenance["exclude"] == ["sub-003"]


def test_withdrawal_deletes_analysis_in_other_directory(study, analysis, tmp_path):
    copy = shutil.copytree(study.path, tmp_path / "copy")
    withdraw_participant(copy, "001")
    assert not (copy / "derivatives" / "other" / "scores.csv").exists()


def test_invalid_arguments_are_refused(study, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    for options, message in [
        ({"out": tmp_path}, "not an earlier output"),
        ({"out": study.root / "sub-001" / "new"}, "raw data"),
        ({"exclude": ["999"]}, "no participant sub-999"),
    ]:
        with pytest.raises(UserError, match=message):
            analyze(study, **options)


def test_power_detects_planted_session_effect(study, tmp_path):
    changes = CHANGES | {"careless": 0}
    result = power(study, [24], 2, changes=changes, out=tmp_path, jobs=1)
    row = result.main_tests.set_index("test").loc["afc_direct_by_session"]
    assert row["n = 24"] == 1
    estimates = result.table.set_index(["test", "group"])["mean_estimate"]
    assert estimates["afc_direct_by_session", "all"] == pytest.approx(-0.3, abs=0.07)
