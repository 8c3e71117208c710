"""A text and its translation in a form that fits any format's markup."""

from collections.abc import Callable, Hashable, Iterable

from mtrans.segments.fragment import Fragment, Inline, Kind, Part


def labelled(
    source: Iterable[Part], target: Iterable[Part], identity: Callable[[Inline], Hashable]
) -> tuple[str, str] | None:
    """With the same label, such as <g1> or {w2}, for an inline and its twin; if each has one."""
    one, other = Fragment.of(source), Fragment.of(target)
    unmatched, twins = _identities(other, identity), dict[str, str]()
    for id, own in _identities(one, identity).items():
        if not (twin := _twin(own, unmatched)):
            return None
        del unmatched[twin]
        twins |= {twin: id, other.inlines[twin].partner: one.inlines[id].partner}
    if unmatched:
        return None
    twins.pop("", None)
    labels = str.maketrans(one.labels())
    return one.text.translate(labels), other.text.translate(str.maketrans(twins)).translate(labels)


def _identities(text: Fragment, identity: Callable[[Inline], Hashable]) -> dict[str, tuple]:
    """A pair goes by both of its halves."""
    return {
        id: (its.kind, identity(its), its.partner and identity(text.inlines[its.partner]))
        for id, its in text.inlines.items()
        if its.kind not in (Kind.CLOSE, Kind.SYMBOL)
    }


def _twin(own: tuple, others: dict[str, tuple]) -> str | None:
    """A translator may give a link another address, but then it must be the only one left."""
    same = [id for id, its in others.items() if its == own]
    alike = [id for id, its in others.items() if its[:2] == own[:2]]
    return same[0] if same else alike[0] if len(alike) == 1 else None
