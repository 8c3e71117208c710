"""A Word file is made anew from its source, and then given the paragraphs that people wrote."""

from collections.abc import Sequence
from typing import cast

from mtrans.formats.docx_paragraphs import Paragraph
from mtrans.segments.fragment import ID
from mtrans.segments.segment import Segment
from mtrans.updates.assembling import Step
from mtrans.updates.blocks import Block
from mtrans.updates.earlier import Earlier
from mtrans.updates.fitting import forced


def text_of(segment: Segment) -> str:
    return ID.sub("", segment.translation or segment.source.text)


def arrange(
    ordered: Sequence[Step], steps: Sequence[Step], sources: list[Block], earlier: Earlier | None
) -> None:
    if not (earlier and sources):
        return
    last, first = None, _paragraph(sources[0])
    for step in ordered:
        own = [_paragraph(earlier.blocks[index]) for index in step.outputs]
        if not step.sources:
            (last.followers if last else first.leaders).extend(own)
            continue
        last = _paragraph(sources[step.sources[0]])
        if not step.is_fresh:
            last.translation = forced(last, own[0])
            last.stand_in, last.followers = own[0] if step.entries[0].is_human else None, own[1:]
    for step in steps:
        for index in step.sources[0 if step.text is None else 1 :]:
            paragraph = _paragraph(sources[index])
            paragraph.translation = "".join(ID.findall(paragraph.source.text)) or " "
            paragraph.is_deleted = True


def _paragraph(block: Block) -> Paragraph:
    return cast(Paragraph, block.passages[0].segments[0])
