"""Finding a glossary's terms in a source, and their forms in a translation."""

import pytest

from mtrans.languages import Direction
from mtrans.translation.glossary import load_glossary


def glossary_of(terms, source="en", target="de"):
    return load_glossary(terms, Direction(source, target))


def test_terms_are_whole_words_and_the_longest_wins():
    glossary = glossary_of({"dog": "Köter", "hot dog": "Hotdog", "US": "USA", "狗": "dog"})
    uses = glossary.uses("Dog, hot dog, hot-dogs, dogma, us, US, 小狗")
    assert [use.translations[0] for use in uses] == ["Köter", "Hotdog", "Hotdog", "USA", "dog"]


@pytest.mark.parametrize(
    ("language", "term", "plural", "other"),
    [
        ("en", "entry", "Entries", "entrys2"),
        ("en", "box", "boxes", "boxer"),
        ("en", "child", "children", "childish"),
        ("en", "area of use", "areas of use", "area in use"),
        ("en", "ID", "IDs", "ids"),
        ("en", "new", "new", "news"),
        ("de", "Kanal", "Kanäle", "Kanaille"),
        ("fr", "canal privé", "canaux privés", "canal"),
        ("ru", "группа", "группы", "группировка"),
    ],
)
def test_a_source_term_matches_in_its_plural(language, term, plural, other):
    (use,) = glossary_of({term: "x"}, language).uses(f"{plural}, {other}")
    assert (use.start, use.end, use.is_plural) == (0, len(plural), plural != term)


def test_a_term_of_its_own_beats_another_terms_plural():
    (use,) = glossary_of({"operation": "Vorgang", "operations": "Betrieb"}).uses("Operations")
    assert (use.translations, use.is_plural) == (("Betrieb",), False)


@pytest.mark.parametrize(
    ("language", "term", "having", "lacking"),
    [
        ("de", "Kanal", "des Zielkanals|zwei Kanäle|Kanalliste", "Leitung|kann"),
        ("de", "Sprache", "Sprachdatei|Sprachen", "er sprach"),
        ("de", "Konto", "Benutzerkonten", "Kontakt"),
        ("de", "Art", "Dokumentart", "Start"),
        ("de", "Daten", "Datenbank", "Datei"),
        ("de", "anlegen", "angelegt|anzulegen|Legt es an und geht", "Legen Sie es an den Rand"),
        ("de", "zuweisen", "zugewiesen|weist es zu", "beweisen"),
        ("de", "lokale Daten", "lokalen Daten", "lokale Dateien"),
        ("fr", "canal privé", "les canaux privés", "un canal"),
        ("fr", "supprimer", "Supprimez-le|supprimé", "effacer"),
        ("es", "conexión", "conexiones", "enlace"),
        ("ru", "папка", "в папке|две папки", "каталог"),
        ("zh", "文件夹", "打开文件夹。", "文件"),
    ],
)
def test_a_translation_has_a_term_in_any_form(language, term, having, lacking):
    glossary = glossary_of({"word": term}, target=language)
    uses = list(glossary.uses("word"))
    assert [text for text in having.split("|") if glossary.missed(uses, text)] == []
    assert [text for text in lacking.split("|") if not glossary.missed(uses, text)] == []


def test_what_is_not_to_be_translated_stays_exactly_and_every_time():
    glossary = glossary_of({"Finder": "Finder"})
    uses = list(glossary.uses("Finder opens Finder"))
    texts = "Finder öffnet Finder-Fenster", "Finder öffnet Sucher", "Finder öffnet finder"
    assert [bool(glossary.missed(uses, text)) for text in texts] == [False, True, True]


@pytest.mark.parametrize(
    ("language", "noun", "verb"), [("de", "Gruppe", "gruppieren"), ("fr", "groupe", "grouper")]
)
def test_a_noun_does_not_take_the_place_of_a_verb(language, noun, verb):
    verbs = [
        "Group the files",
        "You cannot group files",
        "Unable to group %s",
        "Sort and group them",
    ]
    nouns = ["Group", "Group name", "Add to group", "Give each group a name", "The will group"]
    for term, expected in (noun, nouns), (verb, verbs + nouns):
        glossary = glossary_of({"group": term}, target=language)
        assert [text for text in verbs + nouns if list(glossary.uses(text))] == expected


def test_a_verb_does_not_take_the_place_of_a_subject():
    glossary = glossary_of({"mount": "einhängen"})
    texts = "mount doesn’t exist", "the mount point", "Mount it", "What you mount is yours"
    assert [bool(list(glossary.uses(text))) for text in texts] == [False, False, True, True]


def test_a_word_in_capitals_gets_its_term_in_capitals_unless_it_is_part_of_a_name():
    glossary = glossary_of({"file": "Datei"})
    found = glossary.inlines("read FILE or DATE-OR-FILE", lambda _: True, lambda _: True)
    assert [(start, inline.raw) for start, _, inline in found] == [(5, "DATEI")]


def test_only_a_verb_matches_a_participle():
    glossary = glossary_of({"skip": "überspringen", "copy": "kopieren", "file": "Datei"})
    uses = glossary.uses("Skipping what was copied and filed")
    assert [(use.term, use.is_plural) for use in uses] == [("skip", False), ("copy", False)]
