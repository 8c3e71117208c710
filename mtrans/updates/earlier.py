"""A translated document as people have left it, block by block beside its record."""

from collections.abc import Iterator, Mapping, Sequence

from mtrans.formats.document import Document
from mtrans.updates.blocks import Block, blocks_of, digest_of, words_in
from mtrans.updates.likeness import sketch_of
from mtrans.updates.linking import in_output
from mtrans.updates.matching import Link
from mtrans.updates.pool import Known
from mtrans.updates.record import Entry, digest


class Earlier:
    def __init__(
        self,
        document: Document,
        format: str,
        entries: Sequence[Entry],
        doubts: Mapping[str, str],
        sources: Mapping[int, Block],
        is_adopted: bool = False,
    ) -> None:
        self.text = document.spans.text if document.spans else None
        self.blocks, self._doubts = blocks_of(document, format), doubts
        self.links, unsure = in_output(entries, self.blocks, sources)
        self.entries = [
            seen(entry, [self.blocks[i] for i in link.news], len(link.olds) > 1).doubted(
                index in unsure and not is_adopted  # all that is known of those is the alignment
            )
            if (link := self.links.by_old.get(index))
            else entry  # someone has deleted it
            for index, entry in enumerate(entries)
        ]

    @property
    def is_untouched(self) -> bool:
        has_additions = len(self.links.by_new) < len(self.blocks)
        return not has_additions and not any(entry.is_human for entry in self.entries)

    def unit(self, index: int) -> Link:
        """The entry, with any that it is joined to, and their blocks."""
        return self.links.by_old.get(index) or Link([index], [])

    def is_unsure(self, unit: Link) -> bool:
        return bool(unit.news) and any(self.entries[old].is_unsure for old in unit.olds)

    def units(self) -> Iterator[Link]:
        return (unit for old in range(len(self.entries)) if (unit := self.unit(old)).olds[0] == old)

    def text_of(self, indices: Sequence[int]) -> str:
        *others, last = (self.blocks[index] for index in indices)
        return "".join(block.text + (block.gap or "\n") for block in others) + last.text

    def additions_after(self, index: int) -> range:
        end = index + 1
        while end < len(self.blocks) and end not in self.links.by_new:
            end += 1
        return range(index + 1, end)

    def known(self, unit: Link, is_leaving: bool) -> tuple[list[Known], Known | None]:
        """Each of its texts, if they can be told apart; and all of it, if people have done more."""
        if not unit.news:
            return [], None
        entry, block = self.entries[unit.olds[0]], self.blocks[unit.news[0]]
        content = self.text.content if self.text else ""
        texts = [
            Known(
                *(trace.source, passage.text, trace.is_human, is_leaving, trace.words),
                *(tuple(passage.segments), content, self._doubts.get(trace.source, "")),
                is_unsure=trace.is_unsure,
            )
            for trace, passage in zip(entry.texts, block.passages, strict=False)
            if entry.output and len(entry.texts) == len(block.passages)
        ]
        if not entry.has_human_markup:
            return texts, None
        source = source_of([self.entries[index].source for index in unit.olds])
        whole = self.text_of(unit.news)
        return texts, Known(source, whole, True, is_leaving, is_unsure=self.is_unsure(unit))


def source_of(sources: Sequence[str]) -> str:
    """Of blocks in a row."""
    return digest(*sources) if sources[1:] else sources[0]


def seen(entry: Entry, blocks: Sequence[Block], is_joined: bool = False) -> Entry:
    """Whatever is not as it was last seen is a person's."""
    block = blocks[0]
    is_single = len(blocks) == 1 and not is_joined
    if is_single and block.output == entry.output:
        return entry
    if not is_single or len(block.passages) != len(entry.texts):
        sketch = sketch_of(words_in(blocks))
        texts = tuple(t._replace(output="", is_human=True, sketch=sketch) for t in entry.texts)
        return Entry(entry.markup, "", True, block.output * is_single, entry.line_ends, texts)
    outputs = [digest_of(passage.text) for passage in block.passages]
    markup = digest(*block.markup)
    return entry._replace(
        its_markup=markup,
        has_human_markup=markup != entry.markup
        and (entry.has_human_markup or markup != entry.its_markup),
        output=block.output,
        texts=tuple(
            text._replace(output=output, is_human=True, sketch=sketch_of(passage.text))
            if output != text.output
            else text
            for text, output, passage in zip(entry.texts, outputs, block.passages, strict=True)
        ),
    )
