"""The commands on an imported stream, against values that can be computed by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tempolearn.analysis import analyze
from tempolearn.data import (
    ImportedParticipant,
    export_bids,
    import_study,
    merge_studies,
    study_status,
    verdicts,
    withdraw_participant,
    write_imported_study,
)
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate

EFFECTS_MS = {"1": 10, "2": 30, "3": 50}


def create_stream(effect_ms):
    """Return 40 trials with RTs of 500 ms, then 400 ms, plus `effect_ms` on the rare type."""
    is_rare = np.arange(40) % 2 == 1
    times = np.repeat([500, 400], 20) + effect_ms * is_rare
    trials = pd.DataFrame({"stimulus": list("abcd") * 10, "response_time": times / 1000})
    trials = trials.assign(trial_type=np.where(is_rare, "rare", "common"), correct=1)
    # An error and a miss of each type, in both halves, which leave the medians unchanged.
    trials.loc[[10, 11, 22, 23], ["correct", "response_time"]] = 0, 5
    trials.loc[[12, 13, 24, 25], ["correct", "response_time"]] = 0, np.nan
    return trials


def write_study(path, effects_ms=EFFECTS_MS, **changes):
    settings = default_settings("sequence", 1).changed(analysis={"resamples": 200}, **changes)
    participants = [
        ImportedParticipant(k, {"stream": create_stream(v)}) for k, v in effects_ms.items()
    ]
    return write_imported_study(path, settings, participants)


def test_analysis_recovers_the_planted_effects(tmp_path):
    analysis = analyze(write_study(tmp_path / "study"))
    results = analysis.statistics.set_index("test")
    assert analysis.scores["type_effect"].tolist() == pytest.approx([10, 30, 50])
    assert results.loc["type_effect", "p"] == pytest.approx(stats.ttest_1samp([10, 30, 50], 0)[1])
    assert results.loc["speedup", "estimate"] == pytest.approx(100)
    assert results.loc["proportion_correct", "estimate"] == pytest.approx(32 / 36)
    assert {"curves", "trial_types"} <= analysis.figures.keys()


def test_inclusion_limits(tmp_path):
    study = write_study(tmp_path / "study", inclusion={"response_rate": 0.9, "accuracy": 0.9})
    assert set(verdicts(study)["reason"]) == {"88.9% of answers correct (needs 90%)"}


def test_network_learns_a_stream_without_blocks(tmp_path):
    from tempolearn.modeling import model_study

    study = write_study(tmp_path / "s", {"1": 0}, network={"hidden_units": 8, "learning_rate": 0.1})
    surprisal = model_study(study, tmp_path / "networks", jobs=1).table("stream")["surprisal"]
    assert surprisal.tail(8).mean() < np.log(4) / 2


def test_merge_withdraw_status_and_export(tmp_path):
    study = write_study(tmp_path / "study", {"1": 10, "2": 30})
    merge_studies(study, write_study(tmp_path / "other", {"3": 50}))
    withdraw_participant(study, "2", erase=True)
    assert study_status(study).cells["usable"].tolist() == [2]
    assert study.participants()["participant_id"].tolist() == ["sub-1", "sub-3"]
    export_bids(study, tmp_path / "bids")
    again = import_study(tmp_path / "bids", tmp_path / "again").study
    pd.testing.assert_frame_equal(again.table("stream"), study.table("stream"))


def test_simulate_is_refused(tmp_path):
    with pytest.raises(UserError, match="'sequence'"):
        simulate(write_study(tmp_path / "study"), 2, tmp_path / "cohort")


@pytest.mark.usefixtures("skip_rendering")
def test_sessions_are_scored_separately(tmp_path):
    settings = default_settings("sequence", 1).changed(sessions=[{"tasks": ["stream"]}] * 2)
    trials = pd.concat(create_stream(10 * k).assign(session=k) for k in (1, 2))
    study = write_imported_study(
        tmp_path / "s", settings, [ImportedParticipant("1", {"stream": trials})]
    )
    assert analyze(study).scores["type_effect"].tolist() == pytest.approx([10, 20])
