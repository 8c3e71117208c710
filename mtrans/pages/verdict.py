"""Which setting is better, by how much, and whether luck could have done it."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mtrans import metrics
from mtrans.pages.markup import tag
from mtrans.pages.run import Setting
from mtrans.significance import LEVEL, holm, p_in_words, t_test


class Difference(NamedTuple):
    setting: Setting
    base: Setting
    p: float

    @property
    def size(self) -> float:
        return self.setting.mean - self.base.mean

    @property
    def has_seeds(self) -> bool:
        return len(self.setting.runs) + len(self.base.runs) > 2

    @property
    def test(self) -> str:
        is_clear, p = self.p < LEVEL, p_in_words(self.p)
        if self.has_seeds:
            return f"{'beyond' if is_clear else 'within'} the seeds' noise ({p})"
        return f"{'significant' if is_clear else 'within chance'} for this one seed ({p})"

    def __str__(self) -> str:
        better, worse = sorted((self.base, self.setting), key=lambda each: -each.mean)
        size = f"{abs(self.size):.2f} BLEU ({better.mean:.2f} against {worse.mean:.2f})"
        if not self.size:
            return f"{better.name} and {worse.name} score the same, {better.mean:.2f} BLEU."
        if self.p < LEVEL:
            claim = "is better than" if self.has_seeds else "scores higher than"
            return f"{better.name} {claim} {worse.name} by {size}. That is {self.test}."
        return (
            f"There is no clear winner: {better.name} leads {worse.name} by {size}, which is "
            f"{self.test}."
        )


def by_held_out_text(settings: Sequence[Setting]) -> list[list[Setting]]:
    """Only scores on the same text can be compared."""
    groups: dict[object, list[Setting]] = {}
    for setting in settings:
        groups.setdefault((*setting.first.sources, *setting.first.references), []).append(setting)
    return list(groups.values())


def differences(settings: Sequence[Setting]) -> list[Difference]:
    """Of each from the first. The test is over the seeds, or else over the sentences."""
    base, *others = settings
    found = [Difference(other, base, p=1) for other in others]
    seeded = [each.setting for each in found if each.has_seeds]
    p_values = dict(zip(seeded, holm([t_test(s.bleus, base.bleus) for s in seeded]), strict=True))
    for other in set(others) - set(seeded):
        tested = metrics.bleu_score(other.first.counts, other.first.language, base.first.counts)
        p_values[other] = tested.p_value or 1
    return [each._replace(p=p_values[each.setting]) for each in found]


def verdict(settings: Sequence[Setting], split: str) -> Element:
    """It leads with the first setting against the best of the others."""
    base, counts = settings[0], sorted({len(setting.runs) for setting in settings})
    ranked = sorted(differences(settings), key=lambda each: -each.size)
    lead, *others = [*map(str, ranked)] or [f"{base.name} scores {base.mean:.2f} BLEU."]
    run = base.first
    note = f"sacreBLEU on {len(run.sources):,} lines of {split}, {run.saved.config.data.direction}"
    if counts != [1]:
        note += f", as the mean of {' or '.join(map(str, counts))} seeds"
    elif ranked:
        note += ". The test resamples the sentences. For the luck of the seed, use mtrans compare"
    listed = [tag("ul", *(tag("li", text) for text in others))] if others else []
    notices = [tag("p", text, class_="notice") for text in _notices(settings)]
    parts = tag("p", lead, class_="lead"), *listed, *notices, tag("p", f"{note}.")
    return tag("div", *parts, class_="verdict")


def _notices(settings: Sequence[Setting]) -> list[str]:
    """A setting's seeds share their code, so the first speaks for all."""
    found = [f"{each.name} {each.first.notice}." for each in settings if each.first.notice]
    if not all(run.translations for each in settings for run in each.runs):
        found.append("Stored scores come from a greedy search, so all scores here do.")
    return found
