import re

import pytest

from tempolearn.design import default_settings, load_settings
from tempolearn.design.instructions import load_instructions
from tempolearn.design.station import load_station
from tempolearn.design.toml_files import format_commented_toml
from tempolearn.errors import UserError


def load_settings_text(tmp_path, text, paradigm="context"):
    path = tmp_path / "study.toml"
    path.write_text(f'paradigm = "{paradigm}"\nseed = 1\n{text}', encoding="utf-8")
    return load_settings(path)


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_commented_toml_documents_every_setting_and_round_trips(tmp_path, paradigm):
    text = format_commented_toml(default_settings(paradigm, 7))
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    assert load_settings(tmp_path / "study.toml") == default_settings(paradigm, 7)
    assert not re.findall(r"^(?!#).*\n\w+ = ", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[design]\nblocs = 2", "Did you mean 'blocks'"),
        ("[desing]\nblocks = 2", "Did you mean 'design'"),
        ("[design]\nstimulus_ms = 2", r"under \[timing\]"),
        ("[design]\nblocks = 3", "pairs = 800 does not fit blocks = 3 and pairs_per_run = 50"),
        ("[design]\npairs_per_run = 12", "multiple of 5"),
        ("[design]\npairs = 4000000", "20000"),
        ("[timing]\nstimulus_ms = 1.2", "timing.stimulus_ms = 1.2"),
        ("[inclusion]\naccuracy = 85", "inclusion.accuracy = 85"),
        ("[stimuli]\neccentricity = 400", "leaves the screen"),
        ("format_version = 3", "Update tempolearn"),
    ],
)
def test_invalid_setting_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_settings_text(tmp_path, text)


def test_scalar_is_accepted_for_list_setting(tmp_path):
    assert load_settings_text(tmp_path, '[Design]\nconditions = "Signaled"').design.conditions == (
        "signaled",
    )


def test_instructions_do_not_reveal_structure_before_probe(tmp_path):
    texts = load_instructions(tmp_path, "context")
    early = " ".join(text for name, text in texts.items() if not name.startswith("reconstruction"))
    assert not re.findall(r"pair|context|border", early, re.IGNORECASE)


def test_translation_overrides_only_given_texts(tmp_path):
    (tmp_path / "instructions.toml").write_text('finish = "Fertig!"', encoding="utf-8")
    texts = load_instructions(tmp_path, "context")
    assert (texts["finish"], texts["yes"]) == ("Fertig!", "Yes")
    (tmp_path / "instructions.toml").write_text('break = "{blocs}"', encoding="utf-8")
    with pytest.raises(UserError, match="Did you mean 'block"):
        load_instructions(tmp_path, "context")


@pytest.mark.parametrize(("keys", "message"), [('left = "J"', "both 'j'"), ('left = "1"', "'1'")])
def test_station_rejects_conflicting_keys(tmp_path, keys, message):
    (tmp_path / "station.toml").write_text(f"[keys]\n{keys}", encoding="utf-8")
    with pytest.raises(UserError, match=message):
        load_station(tmp_path / "station.toml")


def test_array_of_tables_round_trips(tmp_path):
    text = '[[Sessions]]\nTasks = ["learning"]\n[[Sessions]]\ntasks = ["afc"]\nmin_delay_hours = 20'
    settings = load_settings_text(tmp_path, text)
    assert [session.tasks for session in settings.sessions] == [("learning",), ("afc",)]
    (tmp_path / "study.toml").write_text(format_commented_toml(settings), encoding="utf-8")
    assert load_settings(tmp_path / "study.toml") == settings
