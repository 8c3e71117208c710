"""The words of an earlier translation, given to a segment with that segment's own markup."""

from collections import defaultdict
from collections.abc import Sequence

from mtrans.segments.fragment import ID, Kind
from mtrans.segments.segment import Segment

_Groups = dict[tuple, list[str]]


def fitted(segment: Segment, earlier: Segment, contents: tuple[str, str] = ("", "")) -> str | None:
    """Nothing, unless it is clear which inline is which. One of each kind may have changed."""
    ids = _paired(segment, earlier, contents, is_strict=True)
    text = ID.sub(lambda id: ids.get(id[0], id[0]), earlier.source.text)
    is_whole = len(ids) == len(earlier.source.inlines) and segment.source.accepts(text)
    return text if is_whole else None


def readdressed(
    text: str, segments: Sequence[Segment], earlier: Sequence[Segment], contents: tuple[str, str]
) -> str | None:
    """The text of `earlier`, which people have split or joined, with the others' addresses."""
    own, its = map(_markups, (segments, earlier), contents)
    gained, lost = own - its, its - own
    for kind, *halves in lost:
        news = [new[1:] for new in gained if new[0] is kind]
        if len(news) != 1 or sum(old[0] is kind for old in lost) != 1:
            return None
        for old, new in zip(halves, news[0], strict=False):
            if old != new and text.count(old) != 1:
                return None
            text = text.replace(old, new)
    return text if len(gained) == len(lost) else None


def _markups(segments: Sequence[Segment], content: str) -> set[tuple]:
    return {key for segment in segments for key in _groups(segment, content, True, set())}


def forced(segment: Segment, earlier: Segment) -> str:
    """Markup that the segment lacks is dropped. Where its own has no place, it goes to the end."""
    ids = _paired(segment, earlier, ("", ""), is_strict=False)
    own = ID.findall(segment.source.text)
    text = ID.sub(lambda id: ids.get(id[0], ""), earlier.source.text)
    text += "".join(id for id in own if id not in text)
    return text if segment.source.accepts(text) else ID.sub("", text) + "".join(own)


def _paired(
    segment: Segment, earlier: Segment, contents: tuple[str, str], is_strict: bool
) -> dict[str, str]:
    """The segment's ids, by those of the earlier one."""
    ids: dict[str, str] = {}
    for by_markup in (True, False):
        own = _groups(segment, contents[0], by_markup, set(ids.values()))
        for key, olds in _groups(earlier, contents[1], by_markup, set(ids)).items():
            if is_strict and not by_markup and (olds[1:] or own[key][1:]):
                continue
            for old, new in zip(olds, own[key], strict=False):
                ids[old] = new
                if partner := earlier.source.inlines[old].partner:
                    ids[partner] = segment.source.inlines[new].partner
    return ids


def _groups(segment: Segment, content: str, by_markup: bool, done: set[str]) -> _Groups:
    groups: _Groups = defaultdict(list)
    inlines = segment.source.inlines
    for id in ID.findall(segment.source.text):
        if id not in done and inlines[id].kind is not Kind.CLOSE:
            halves = (inlines[half] for half in (id, inlines[id].partner) if half and by_markup)
            markup = (segment.markup_of(half, content) for half in halves)
            groups[inlines[id].kind, *markup].append(id)
    return groups
