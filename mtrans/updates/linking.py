"""What has become of each recorded block: in the source, and in the output that people edit."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from mtrans.alignment.beads import BLOCK, Piece
from mtrans.updates.blocks import Block, digest_of, words_in
from mtrans.updates.gaps import FEW, aligned, by_length
from mtrans.updates.likeness import Likeness, sketch_of
from mtrans.updates.matching import Keys, Matching
from mtrans.updates.record import Entry, digest

_NUMBERING = re.compile(r"\W*\d*[.)]?\s*")  # it shifts, and so tells no block from another
_NUMBER = re.compile(r"[\s>]*\d+[.)]")
_TITLE = re.compile(r'(.*\w)(?: "|\[)')
_EXAMPLES = 40
_Both = tuple[Keys, Keys]  # of the entries, and of the blocks
_Kinds = tuple[list[bool], list[bool]]  # whether each entry, and each block, is a text


def in_source(entries: Sequence[Entry], blocks: Sequence[Block]) -> Matching:
    """One to one. Two that are linked may differ: then the one has taken the other's place."""
    found = Matching(len(entries), len(blocks))
    whole = [entry.source for entry in entries], [block.source for block in blocks]
    kinds = [bool(entry.texts) for entry in entries], [bool(block.passages) for block in blocks]
    words = (
        [tuple(text.words for text in entry.texts) for entry in entries],
        [tuple(passage.words for passage in block.passages) for block in blocks],
    )
    _link_equals(found, whole, words, _names([entry.markup for entry in entries], blocks), kinds)
    ends = (
        ["".join(text.ends for text in entry.texts) for entry in entries],
        ["".join(passage.ends for passage in block.passages) for block in blocks],
    )
    for find, part in product((found.in_order, found.anywhere), (slice(3), slice(-3, None))):
        find(*([key[part] for key in side] for side in ends))
    found.in_order(*whole)
    found.beside_moved(*whole)
    old = [sum(text.length for text in entry.texts) for entry in entries]
    new = [sum(len(passage.plain) for passage in block.passages) for block in blocks]
    for olds, news in found.gaps():
        sides = [i for i in olds if kinds[0][i]], [i for i in news if kinds[1][i]]
        for one, other in by_length(*sides, old, new):
            found.link([one], [other])
    _link_markup(found, kinds)
    found.beside_moved(*kinds)
    return found


def in_output(
    entries: Sequence[Entry], blocks: Sequence[Block], sources: Mapping[int, Block]
) -> tuple[Matching, set[int]]:
    """People split, join and reorder texts. `sources` has the blocks that the entries have now.

    It also gives the entries that nothing but their order links to a block.
    """
    found = Matching(len(entries), len(blocks))
    whole = [entry.output for entry in entries], [block.output for block in blocks]
    kinds = [bool(entry.texts) for entry in entries], [bool(block.passages) for block in blocks]
    texts = (
        [tuple(text.output for text in entry.texts) for entry in entries],
        [tuple(digest_of(passage.text) for passage in block.passages) for block in blocks],
    )
    _link_equals(
        found, whole, texts, _names([entry.its_markup for entry in entries], blocks), kinds
    )
    kinds = _prose(entries, blocks, sources)
    olds = (i for i, is_text in enumerate(kinds[0]) if is_text and i not in found.by_old)
    news = (i for i, is_text in enumerate(kinds[1]) if is_text and i not in found.by_new)
    likeness = Likeness(
        {i: "".join(dict.fromkeys(text.sketch for text in entries[i].texts)) for i in olds},
        {i: words_in([blocks[i]]) for i in news},
    )
    if pairs := likeness.pairs():  # but a part of what was split or joined is left to the aligner
        _align(guess := found.copy(), entries, blocks, sources, kinds)
        ids = [0] * len(entries), [0] * len(blocks)
        for old, new in pairs.items():
            link = guess.by_old.get(old)
            if not (link and new in link.news and len(link.olds) != len(link.news)):
                ids[0][old] = ids[1][new] = old + 1
        found.in_order(*ids)
        found.anywhere(*ids)
    gaps = [([i for i in a if kinds[0][i]], [i for i in b if kinds[1][i]]) for a, b in found.gaps()]
    _align(found, entries, blocks, sources, kinds)
    unsure = {old for gap in gaps for old in _unsure(found, gap, entries, blocks, likeness)}
    found.in_order(*whole)
    found.beside_moved(*whole)
    _link_markup(found, kinds)
    return found, unsure


def _link_equals(found: Matching, whole: _Both, texts: _Both, names: _Both, kinds: _Kinds) -> None:
    """The sure rounds: by all of a block, then by its texts, then by markup that names it."""
    for keys in (_where(whole, kinds), texts):
        found.in_order(*keys)
        found.anywhere(*keys)
    found.in_order(*names)
    found.anywhere(*_where(names, kinds))


def _unsure(
    found: Matching,
    gap: tuple[list[int], list[int]],
    entries: Sequence[Entry],
    blocks: Sequence[Block],
    likeness: Likeness,
) -> Iterator[int]:
    """An edited text is for the source whose translation it is like, or the only one it can be."""
    olds, news = gap
    counts = Counter(entries[i].its_markup for i in olds)
    its_counts = Counter(digest(*blocks[i].markup) for i in news)
    for old in (old for old in olds if old in found.by_old):
        link, markup = found.by_old[old], entries[old].its_markup
        own = [new for new in link.news if blocks[new].passages]
        likes = list(map(likeness.likeliest, own))
        is_alone = len(news) == 1 and set(olds) <= set(link.olds)
        if len(own) == 1 and digest(*blocks[own[0]].markup) == markup:  # as a heading among others
            is_numbered = _NUMBER.match(blocks[own[0]].markup[0])  # which says only where it is
            is_alone |= counts[markup] == its_counts[markup] == 1 and not is_numbered
        is_alike = all(not like.isdisjoint(link.olds) for like in likes)
        sketch = entries[old].texts[0].sketch  # that of all the parts, if it was split before
        is_as_seen = sketch and sketch == sketch_of(words_in(blocks[i] for i in own))
        if not (is_alike or is_as_seen or (is_alone and not any(likes))):
            yield old


def _where(keys: _Both, wanted: _Kinds) -> list[Keys]:
    sides = zip(keys, wanted, strict=True)
    return [[is_wanted and key for key, is_wanted in zip(*side, strict=True)] for side in sides]


def _names(old: list[str], blocks: Sequence[Block]) -> _Both:
    """Markup that only one block has on each side, such as a row's id, a time or a line of code."""
    new = [digest(*block.markup) for block in blocks]
    counts = Counter(old), Counter(new)
    names = [
        counts[0][key] == counts[1][key] == 1
        and not _NUMBERING.fullmatch("".join(block.markup)[:100])
        and not re.fullmatch(r"(?:\s*</?\w+>)+", "".join(block.markup)[:100])
        and key
        for key, block in zip(new, blocks, strict=True)
    ]
    return old, names


def _prose(
    entries: Sequence[Entry], blocks: Sequence[Block], sources: Mapping[int, Block]
) -> _Kinds:
    """Not a line that elsewhere has no title, as people write `!!! tip "Tipp"` for `!!! tip`."""
    bare = {entry.output for entry in entries if not entry.texts}
    titled = {
        digest(*block.markup)
        for block in (*blocks, *sources.values())
        if (found := _TITLE.fullmatch(block.markup[0])) and digest(found[1]) in bare
    }
    old = [bool(entry.texts) and entry.markup not in titled for entry in entries]
    return old, [bool(b.passages) and digest(*b.markup) not in titled for b in blocks]


def _align(
    found: Matching,
    entries: Sequence[Entry],
    blocks: Sequence[Block],
    sources: Mapping[int, Block],
    kinds: _Kinds,
) -> None:
    gaps = []
    for olds, news in found.gaps():
        olds, news = [i for i in olds if kinds[0][i]], [i for i in news if kinds[1][i]]
        if len(olds) == len(news) <= FEW:
            for one, other in zip(olds, news, strict=True):
                found.link([one], [other])
        elif olds and news:
            gaps.append((olds, news))
    if not gaps:
        return

    def words(block: Block) -> Piece:
        kind = block.passages[0].segments[0].block or BLOCK
        return Piece(" ".join(passage.plain for passage in block.passages), kind)

    def source(index: int) -> Piece:
        """For one that has changed, the new one will do if it is about as long."""
        length, block = sum(text.length for text in entries[index].texts), sources.get(index)
        text, kind = words(block) if block and block.passages else ("", BLOCK)
        return Piece(text if abs(len(text) - length) <= length / 5 else "." * length, kind)

    # What is linked already shows how long a translation is, and which words go together.
    known = [
        (old, link.news[0])
        for old, link in sorted(found.by_old.items())
        if entries[old].texts and blocks[link.news[0]].passages and not link.has_moved
    ][:_EXAMPLES]
    examples = [source(old) for old, _ in known], [words(blocks[new]) for _, new in known]
    pairs = [([*map(source, olds)], [words(blocks[i]) for i in news]) for olds, news in gaps]
    for (olds, news), groups in zip(gaps, aligned(pairs, examples), strict=True):
        for ones, others in groups:  # with the markup between them
            found.link(
                [i for i in range(olds[ones[0]], olds[ones[-1]] + 1) if i not in found.by_old],
                [i for i in range(news[others[0]], news[others[-1]] + 1) if i not in found.by_new],
            )


def _link_markup(found: Matching, kinds: _Kinds) -> None:
    """Lines that stand in the same place."""
    for olds, news in found.gaps():
        sides = (i for i in olds if not kinds[0][i]), (i for i in news if not kinds[1][i])
        for one, other in zip(*sides, strict=False):
            found.link([one], [other])
