"""Derivatives record what they were made from, and a mismatch is refused.

`networks_0_1_0.zip` holds synthetic cohorts and their networks as tempolearn 0.1.0 wrote them.
`other-cohort` has the schedules and IDs of `cohort`, and other answers. Never regenerate it.
"""

import errno
import json
import shutil
from pathlib import Path

import pytest
from rig.participants import ContextParticipant
from torch import nn

from tempolearn.analysis import analyze, output_directory
from tempolearn.data import Study, rename_participant, withdraw_participant
from tempolearn.errors import UserError
from tempolearn.modeling import model_study, reproduce_context
from tempolearn.synthetic import simulate
from tempolearn.testing import SimulatedCrash, SimulatedScreen

pytestmark = pytest.mark.usefixtures("mock_figures")
SETTINGS = {
    "design": {"pairs": 40, "pairs_per_run": 10, "blocks": 2, "afc_trials": 12},
    "network": {"hidden_units": 4, "likelihood_networks": 0},
    "inclusion": {"accuracy": 0.6},
    "analysis": {"resamples": 400},
}


class TinyRnn(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.rnn, self.readout = nn.RNN(inputs, 3, batch_first=True), nn.Linear(3, outputs)

    def forward(self, inputs, state):
        hidden, state = self.rnn(inputs, state)
        return self.readout(hidden), hidden, state


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """A plan, a cohort and its networks, which each test gets copies of."""
    directory = tmp_path_factory.mktemp("template")
    plan = Study.create(directory / "plan", "context", 13, **SETTINGS)
    model_study(simulate(plan, 3, directory / "cohort"), directory / "networks", seed=7, jobs=1)
    return directory


@pytest.fixture
def plan(template_directory, tmp_path):
    return Study.open(shutil.copytree(template_directory / "plan", tmp_path / "plan"))


@pytest.fixture
def cohort(template_directory, tmp_path):
    return Study.open(shutil.copytree(template_directory / "cohort", tmp_path / "cohort"))


@pytest.fixture
def networks(template_directory, tmp_path):
    return Study.open(shutil.copytree(template_directory / "networks", tmp_path / "networks"))


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("networks_0_1_0.zip"), tmp_path / "released")
    return tmp_path / "released"


def get_table_path(study, participant_id, task):
    return study.get_files(participant_id).get_table_path(study.tables[task])


def read_provenance(result):
    return json.loads(result.report.with_name("provenance.json").read_bytes())


def get_slopes(result):
    return result.tables["surprisal_slopes"].set_index("participant_id")["raw_ms_per_nat"]


def test_networks_of_simulated_cohort_are_rejected_for_human_data(plan, cohort, networks):
    SimulatedScreen(ContextParticipant()).run(plan.path, "001")
    with pytest.raises(UserError, match=r"came from a simulated participant.*tempolearn model"):
        analyze(plan.path, networks=networks)
    with pytest.raises(UserError, match=r"made from other data.*a simulated participant"):
        model_study(plan.path, networks.path, seed=7)
    assert not (plan.derivatives / "analysis").exists()


def test_networks_of_another_cohort_with_equal_ids_are_refused(plan, networks, tmp_path):
    other_cohort = simulate(plan, 3, tmp_path / "other", seed=99)
    with pytest.raises(UserError, match=r"3 of the networks.*another session"):
        analyze(other_cohort, networks=networks)


def test_networks_trained_before_a_resume_are_refused(plan, tmp_path):
    SimulatedScreen(ContextParticipant()).run(plan.path, "001")
    halfway = plan.table("learning")["onset"].median()
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(ContextParticipant(), crash_at=halfway).run(plan.path, "002")
    row_count = len(plan.table("learning", ["002"]))
    networks = model_study(plan.path, tmp_path / "networks", jobs=1)
    assert get_slopes(analyze(plan.path, networks=networks)).index.tolist() == ["sub-001"]
    SimulatedScreen(ContextParticipant()).run(plan.path, "002", resume=True)
    cause = f"sub-002.*the learning table had {row_count} rows and now has 80"
    with pytest.raises(UserError, match=cause):
        analyze(plan.path, networks=networks)
    with pytest.raises(UserError, match=cause):
        model_study(plan.path, networks.path)


def test_an_edited_choice_is_a_mismatch(cohort, networks, edit_csv):
    correct = cohort.table("afc", ["002"])["correct"].iloc[0]
    edit_csv(get_table_path(cohort, "002", "afc"), 0, correct=int(1 - correct))
    with pytest.raises(UserError, match="sub-002 was trained, the afc table had other values"):
        analyze(cohort, networks=networks)


def test_a_damaged_file_drops_only_its_own_pair(cohort, networks):
    get_table_path(cohort, "001", "afc").write_bytes(b"")
    get_table_path(networks, "002", "learning").unlink()
    result = analyze(cohort, networks=networks)
    assert get_slopes(result).index.tolist() == ["sub-003"]
    assert len(result.warnings) == 2 and "networks directory, sub-002" in result.warnings[1]


def test_swapped_ids_and_resaved_files_are_no_mismatch(cohort, networks, read_files):
    expected, files = get_slopes(analyze(cohort, networks=networks)), read_files(networks.path)
    for old, new in (("001", "x"), ("002", "001"), ("x", "002")):
        rename_participant(cohort, old, new)
    for path in cohort.path.glob("sub-003/beh/*.csv"):
        text = path.read_text(encoding="utf-8").replace("0000,", ",").replace("\n", "\r\n")
        path.write_bytes(text.encode("utf-8-sig"))
    slopes = get_slopes(analyze(cohort, networks=networks))
    assert slopes.tolist() == expected[["sub-002", "sub-001", "sub-003"]].tolist()
    assert model_study(cohort, networks.path, seed=7).path == networks.path
    weights = "derivatives/model/networks/sub-001.pt"
    assert read_files(networks.path)[weights] == files[weights]


def test_provenance_has_the_settings_used_in_training(cohort, networks, read_page_text):
    for study in (cohort, networks):
        path = study.path / "study.toml"
        path.write_text(path.read_text("utf-8").replace("units = 4", "units = 99"), "utf-8")
    assert "network" not in read_provenance(analyze(cohort.path))["settings"]
    for result in (analyze(networks.path), analyze(cohort.path, networks=networks.path)):
        provenance = read_provenance(result)
        assert provenance["settings"]["network"]["hidden_units"] == 4
        assert provenance["networks"]["seed"] == 7
        assert "with seed 7 and cell = gru, hidden_units = 4" in read_page_text(result.report)
    session = provenance["sessions"]["sub-002"]
    assert session["session_id"] == cohort.record("002").session_id
    assert session["tables"]["learning"]["row_count"] == 80


def test_provenance_names_a_users_module(cohort, tmp_path, read_page_text):
    networks = model_study(cohort, tmp_path / "networks", network=TinyRnn, jobs=1)
    result = analyze(cohort, networks=networks)
    provenance = read_provenance(result)
    assert provenance["networks"]["factory"] == f"{__name__}.TinyRnn"
    assert set(provenance["settings"]["network"]) == {"learning_rate", "epochs", "truncation"}
    assert "Training used the module TinyRnn" in read_page_text(result.report)


def test_a_withdrawn_participants_network_is_dropped_then_deleted(cohort, networks, read_files):
    analyze(networks)
    withdraw_participant(cohort, "sub-002", erase=True)
    result = analyze(cohort.path, networks=networks)
    assert "withdrawn" in result.warnings[0]
    assert b"sub-002" not in b"".join(read_files(result.report.parent).values())
    model_study(cohort.path, networks.path, seed=7)
    files = read_files(networks.path)
    assert not [name for name, content in files.items() if b"sub-002" in name.encode() + content]
    assert analyze(cohort.path, networks=networks.path).warnings == []


def test_withdrawal_reaches_networks_inside_the_study(cohort, read_files):
    networks = model_study(cohort, cohort.derivatives / "networks", jobs=1)
    analyze(cohort, networks=networks).report.with_name("draft.txt").write_text("mine")
    withdraw_participant(cohort, "sub-002")
    files = read_files(cohort.derivatives)
    assert not [name for name, content in files.items() if b"sub-002" in name.encode() + content]
    assert files["analysis/draft.txt"] == b"mine"
    assert networks.table("afc")["participant_id"].unique().tolist() == ["sub-001", "sub-003"]


def test_reproduce_records_reference_study(plan, cohort, tmp_path):
    options = {"only": "observers", "models": 2, "jobs": 1}
    result = reproduce_context(tmp_path / "out", people=cohort, **options)
    sessions = read_provenance(result)["sessions"]
    assert sessions["sub-003"]["session_id"] == cohort.record("003").session_id
    other_cohort = simulate(plan, 3, tmp_path / "other", seed=99)
    for people in (other_cohort, None):
        with pytest.raises(UserError, match="made from other data"):
            reproduce_context(tmp_path / "out", people=people, **options)
    rename_participant(cohort, "001", "A1")
    withdraw_participant(cohort, "sub-003")
    result = reproduce_context(tmp_path / "out", people=cohort.path, **options)
    assert set(read_provenance(result)["sessions"]) == {"sub-A1", "sub-002"}


@pytest.mark.parametrize("prefix", ["", "mole-"])
def test_released_networks_open_after_a_rename(released, prefix):
    cohort, networks = released / f"{prefix}cohort", released / f"{prefix}networks"
    rename_participant(cohort, "001", "Z9")
    result = analyze(cohort, networks=networks)
    assert get_slopes(result).dropna().index.tolist() == ["sub-002", "sub-Z9"]
    assert read_provenance(result)["settings"]["network"]["hidden_units"] == 4


def test_released_networks_are_checked_against_the_data(released):
    with pytest.raises(UserError, match="other 2AFC choices"):
        analyze(released / "other-cohort", networks=released / "networks")
    people = Study.create(released / "people", "context", 13, **SETTINGS)
    SimulatedScreen(ContextParticipant()).run(people.path, "001")
    with pytest.raises(UserError, match="came from a simulated participant"):
        analyze(people.path, networks=released / "networks")
    networks = Study.open(released / "mole-networks")  # as if trained before a resume
    path, record = get_table_path(networks, "002", "game"), networks.record("002")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:125]))
    record.checksums = networks.get_files("002").compute_checksums()
    record.save(networks.get_files("002"))
    with pytest.raises(UserError, match="the game table had 124 trials and now has 432"):
        analyze(released / "mole-cohort", networks=released / "mole-networks")


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), UserError),
        (SimulatedCrash(), SimulatedCrash),
    ],
)
def test_a_failed_analysis_leaves_the_old_output(
    cohort, monkeypatch, edit_csv, read_files, failure, expected
):
    directory = analyze(cohort).report.parent
    (directory / "tables" / "mine.csv").write_text("mine")
    before = read_files(cohort.derivatives)
    edit_csv(cohort.path / "participants.csv", 0, exclude=1)

    def raise_failure(*arguments):
        raise failure

    with monkeypatch.context() as patch, pytest.raises(expected):
        patch.setattr(output_directory, "write_page", raise_failure)
        analyze(cohort)
    assert read_files(cohort.derivatives) == before
    analyze(cohort)
    after = read_files(directory)
    assert after["tables/mine.csv"] == b"mine"
    assert after["scores.csv"] != before["analysis/scores.csv"]
