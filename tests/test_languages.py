import pytest

from mtrans.languages import identify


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
