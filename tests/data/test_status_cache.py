"""A repeated `status` parses no trials, and reports what an uncached one does."""

import os
import sys
from dataclasses import replace
from types import ModuleType

import pandas as pd
import pytest
from data.scripted import copy_study, create_small_study, edit_participant, run_sitting

from tempolearn.data import (
    export_bids,
    merge_studies,
    status_cache,
    study_status,
    withdraw_participant,
)
from tempolearn.data.files import STATUS_CACHE_FILE
from tempolearn.paradigm import get_paradigm
from tempolearn.schema import PUBLIC, Column


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    study = create_small_study(tmp_path_factory.mktemp("cache") / "study")
    copy_study(study, study.path.with_name("empty"))
    run_sitting(study, "good")
    run_sitting(study, "careless", careless=True)
    run_sitting(study, "crashed", stop_after=7)
    run_sitting(study, "left")
    edit_participant(study, "left", exclude=1, exclude_reason="had a migraine")
    return study, study_status(study)


@pytest.fixture
def study(template, tmp_path):
    return copy_study(template[0], tmp_path / "study")


@pytest.fixture
def parsed_ids(monkeypatch):
    ids, verdicts = [], status_cache.verdicts

    def record_ids(study, participants, damage):
        ids.extend(participants["participant_id"])
        return verdicts(study, participants=participants, damage=damage)

    monkeypatch.setattr(status_cache, "verdicts", record_ids)
    return ids


def assert_same_status(left, right):
    assert left.notes == right.notes
    pd.testing.assert_frame_equal(left.sessions, right.sessions)
    pd.testing.assert_frame_equal(left.cells, right.cells)


def overwrite_keeping_size_and_time(path, old, new):
    stat = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert path.stat().st_size == stat.st_size


def get_learning_path(study):
    return study.get_files("good").get_table_path(study.tables["learning"])


def link_and_alter_tables(study):
    directory = get_learning_path(study).parent
    directory.symlink_to(directory.rename(study.path.with_name("moved")))
    study_status(study)
    overwrite_keeping_size_and_time(get_learning_path(study), b"1.20000", b"1.20001")


CHANGES = {
    "table": lambda study: overwrite_keeping_size_and_time(
        get_learning_path(study), b"1.20000", b"1.20001"
    ),
    "record": lambda study: overwrite_keeping_size_and_time(
        study.get_files("good").record, b'"slot": 1', b'"slot": 7'
    ),
    "schedule": lambda study: study.get_files("good").schedule.unlink(),
    "linked_table": link_and_alter_tables,
    "rule": lambda study: overwrite_keeping_size_and_time(
        study.path / "study.toml", b"\naccuracy = 0.85", b"\naccuracy = 0.55"
    ),
    "slot": lambda study: edit_participant(study, "good", slot=9),
    "exclude": lambda study: edit_participant(study, "left", exclude=0, exclude_reason=None),
    "reason": lambda study: edit_participant(study, "left", exclude_reason="fire alarm"),
    "resume": lambda study: run_sitting(study, "crashed", resume=True),
}


def test_repeated_status_parses_no_trials(template, study, parsed_ids):
    assert_same_status(study_status(study), template[1])
    assert parsed_ids == []


@pytest.mark.parametrize("change", CHANGES)
def test_change_after_cached_status_is_reported(template, study, change):
    CHANGES[change](study)
    status = study_status(study)
    with pytest.raises(AssertionError):
        assert_same_status(status, template[1])
    assert_same_status(study_status(study), status)
    (study.root / STATUS_CACHE_FILE).unlink()
    assert_same_status(study_status(study), status)


def test_cache_has_no_id_or_typed_text_and_erasure_deletes_it(study):
    text = (study.root / STATUS_CACHE_FILE).read_text()
    assert [word for word in ("sub-", "migraine", "cousin") if word in text] == []
    withdraw_participant(study, "careless", erase=True)
    assert not (study.root / STATUS_CACHE_FILE).exists()


@pytest.mark.parametrize(("private", "digests"), [(PUBLIC, ["a", "b"]), (None, ["a"])])
def test_reason_that_may_quote_private_cell_is_not_cached(study, private, digests):
    table = study.tables["learning"]
    column = Column("comment", "text", "Typed.", private=private)
    vars(study)["tables"] = {"learning": replace(table, columns=(*table.columns, column))}
    entries = {"a": (None, None), "b": ("comment", "typed 'my cousin'")}
    assert list(status_cache._remove_typed_text(study, entries)) == digests


def test_edited_plugin_source_invalidates_cache(study, tmp_path, monkeypatch, parsed_ids):
    plugin = ModuleType("lab_rules")
    plugin.__file__ = str(source := tmp_path / "lab_rules.py")
    monkeypatch.setitem(sys.modules, "lab_rules", plugin)
    monkeypatch.setattr(get_paradigm("context").inclusion_rules.apply, "__module__", "lab_rules")
    for text in ("LIMIT = 0.5", "LIMIT = 0.75"):
        source.write_text(text)
        study_status(study)
    assert parsed_ids.count("sub-good") == 2


def test_merge_and_export_ignore_cache(template, study, tmp_path):
    target = template[0].path.with_name("empty")
    merge_studies(target, study)
    export_bids(study, tmp_path / "bids")
    assert [*target.rglob(STATUS_CACHE_FILE), *(tmp_path / "bids").rglob(STATUS_CACHE_FILE)] == []


def test_status_needs_neither_readable_nor_writable_cache(template, study, monkeypatch):
    def deny_write(path, *arguments, **options):
        raise PermissionError(path)

    (study.root / STATUS_CACHE_FILE).write_text('{"a": 3')
    monkeypatch.setattr(status_cache, "replace_bytes", deny_write)
    assert_same_status(study_status(study), template[1])
