import pytest

from mtrans.identification import identify
from mtrans.languages import Language, english_name, is_language, is_same


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Two dogs play in the snow.", "en-GB"),
        ("Zwei Hunde spielen im Schnee.", "de"),
        ("两只狗在雪地里玩。", "zh-CN"),
    ],
)
def test_identifying_gives_the_codes_as_they_were_asked_for(text, language):
    ranked = identify(text, ["de", "zh-CN", "en-GB", "tlh"])
    assert ranked[0][0] == language
    assert ranked[0][1] > 0.5
    assert sum(confidence for _, confidence in ranked) == pytest.approx(1)


def test_text_in_no_language_leaves_the_order_as_it_was():
    assert identify("", ["de", "en"]) == [("de", 0.5), ("en", 0.5)]


@pytest.mark.parametrize(
    ("label", "code", "script"),
    [
        ("cat", "ca", ""),
        ("epo", "eo", ""),
        ("pob", "pt", "latn"),
        ("Bulgarian", "bg", ""),
        ("cmn_Hans", "zh", "hans"),
        ("zh_HK", "zh", "hant"),
        ("Chinese (Simplified)", "zh", "hans"),
        ("sr_RS@latin", "sr", "latn"),
        ("nb-NO", "no", "latn"),
    ],
)
def test_a_label_gives_a_language_and_its_script(label, code, script):
    assert is_language(label) and Language.of(label)[:2] == (code, script)


def test_scripts_part_a_language_and_regions_do_not():
    assert is_same("pt-BR", "pt_PT") and is_same("zh", "zh-TW") and is_same("zh-TW", "zh-Hant")
    assert not is_same("zh-CN", "zh_TW") and not is_same("sr_RS", "sr@latin")


def test_a_script_that_unicode_lacks_holds_no_text():
    assert Language.of("de-Latf").share_of("Hund") == 0 < Language.of("de").share_of("Hund")


def test_names():
    assert list(map(english_name, ["ca", "pt-BR", "qq"])) == [
        "Catalan",
        "Brazilian Portuguese",
        "qq",
    ]
    assert not any(map(is_language, ["src", "new", "app", "messages", ""]))


def test_the_identifier_mends_its_copy_in_the_cache(monkeypatch):
    from mtrans.files import cache_dir
    from mtrans.identification import _identifier

    expected = _identifier().rank("Der Hund schläft.")
    for unpacked in cache_dir().glob("langid-*"):
        unpacked.write_bytes(b"PK\3\4")
    assert _identifier.__wrapped__().rank("Der Hund schläft.") == expected
    monkeypatch.setattr("lzma.decompress", None)
    assert _identifier.__wrapped__().rank("Der Hund schläft.") == expected
