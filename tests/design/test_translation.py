"""Plural forms, and the list of untranslated texts."""

import pytest
from rig.participants import ContextParticipant

from tempolearn.data import Study, study_status
from tempolearn.design.instructions import (
    describe_untranslated_texts,
    fill_placeholders,
    load_instructions,
)
from tempolearn.errors import UserError
from tempolearn.testing import SimulatedScreen, get_scene_text

DESIGN = {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "afc_trials": 6}
POLISH = "{blocks, plural, =0 {brak} one {# blok} few {# bloki} many {# bloków} other {# bloku}}"


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path, "context", 1, design=DESIGN)


def write_texts(study, text):
    (study.path / "instructions.toml").write_text(text, encoding="utf-8")


def run_learning(study, participant_id):
    screen = SimulatedScreen(ContextParticipant())
    screen.run(study, participant_id, task="learning")
    return "\n".join(get_scene_text(scene) for _, scene in screen.shown_scenes)


def test_plural_follows_the_rules_of_the_language():
    texts = [fill_placeholders(POLISH, "pl", blocks=n) for n in (0, 1, 2, 5, 12, 22, "1,002")]
    assert texts == [
        "brak",
        "1 blok",
        "2 bloki",
        "5 bloków",
        "12 bloków",
        "22 bloki",
        "1,002 bloki",
    ]
    text = "l'{name}: {n, plural, one {# point} other {# points, {name}}}"
    assert fill_placeholders(text, "fr", n=0, name="a") == "l'a: 0 point"
    assert fill_placeholders(text, n=0, name="a") == "l'a: 0 points, a"


def test_default_texts_have_singular_forms(study):
    text = load_instructions(study.path, "context")["learning"]
    assert "There is 1 block" in fill_placeholders(text, blocks=1)
    assert "There are 4 blocks" in fill_placeholders(text, blocks=4)


def test_session_uses_the_language_and_lists_untranslated_texts(study, capsys):
    write_texts(study, f'language = "pl"\nlearning = "{POLISH}"\nno = "No"\nyes = "Tak"')
    assert "2 bloki" in run_learning(study, "1")
    note = capsys.readouterr().err.strip()
    assert note in study_status(study).notes
    names = set(note.split(": ")[1].split(". ")[0].split(", "))
    assert {"no", "welcome", "goodbye"} <= names
    assert not names & {"yes", "learning", "language", "later_session", "item_empty"}


def test_translation_without_a_language_is_listed_but_an_english_edit_is_not(study):
    original = (study.path / "instructions.toml").read_text("utf-8")
    write_texts(study, original.replace("Too slow", "A little faster"))
    assert describe_untranslated_texts(study.path, study.settings) == []
    write_texts(study, 'continue = "Weiter mit der Leertaste"')
    assert "welcome" in describe_untranslated_texts(study.path, study.settings)[0]


def test_omitted_text_stays_as_the_first_participant_read_it(study):
    write_texts(study, 'learning = "An earlier default, with {blocks} blocks."')
    run_learning(study, "1")
    write_texts(study, "")
    assert "An earlier default, with 2 blocks." in run_learning(study, "2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('learning = "{blocks, plural, one {# a}}"', "needs a form named other"),
        ('learning = "{blocks, plural, one {a} other {b}"', "must have the form"),
        ('learning = "{blocks, plural, on {a} other {b}}"', "Did you mean 'one'"),
        ('learning = "{block, plural, other {#}}"', "no placeholder {block}"),
        ('learning = "{blocks, plural, other {{x}}}"', "no placeholder {x}"),
        (f'learning = "{POLISH}"', "'few' needs a language"),
        ('language = "German"', 'a code such as "de"'),
    ],
)
def test_invalid_plural_or_language_is_refused(study, text, message):
    write_texts(study, text)
    with pytest.raises(UserError, match=message):
        load_instructions(study.path, "context")
