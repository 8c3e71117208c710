"""An updated document in the order that people gave it, with what the source has gained."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from mtrans.formats.document import LINE_END
from mtrans.updates.blocks import Block
from mtrans.updates.earlier import Earlier, seen
from mtrans.updates.pool import Known
from mtrans.updates.record import Entry

_ALIKE = 0.4  # the share of letter trigrams that two translations of one text have in common
_LOOK = 20  # blocks


@dataclass(eq=False)
class Step:
    """Some blocks of the source, and what is written for them. An addition has none."""

    sources: list[int]
    outputs: list[int] = field(default_factory=list)  # the earlier blocks that it has or replaces
    stays: bool = False  # in the place of those
    text: str | None = None  # nothing, for what people have deleted
    entries: list[Entry] = field(default_factory=list)
    is_fresh: bool = False
    known: list[Known | None] = field(default_factory=list)  # for each text of a fresh block
    markup: list[str] | None = None  # a person's
    has_new_gap: bool = False


def ordered(
    steps: Sequence[Step], earlier: Earlier, dropped: set[int], held: Sequence[int]
) -> list[Step]:
    """What is new or has moved follows its neighbour in the source, and any additions to that."""
    added = {
        index: Step([], [index], True, block.text)
        for index, block in enumerate(earlier.blocks)
        if index not in earlier.links.by_new and index not in dropped
    }
    places: dict[Step, tuple[float, int]] = {}
    last = -1
    for stays, group in groupby((s for s in steps if s.text is not None), lambda s: s.stays):
        run = list(group)
        if stays:
            places |= {step: (step.outputs[0], 0) for step in run}
            last = run[-1].outputs[-1]
            continue
        beside = earlier.additions_after(last)
        twins = _twins(run, [added[index] for index in beside if index in added], earlier)
        place = min(twins.values(), default=beside.stop) - 0.5
        for step in run:
            along = earlier.additions_after(step.outputs[-1]) if step.outputs else ()
            if (twin := twins.get(step)) is not None:
                step.text, step.outputs, place = added.pop(twin).text, [twin], twin
                step.entries = [seen(step.entries[0], [earlier.blocks[twin]])]
            for each in (step, *(added.pop(index) for index in along if index in added)):
                places[each] = place, len(places)
    added |= {index: Step([], [index], True, earlier.blocks[index].text) for index in held}
    places |= {step: (index, 0) for index, step in added.items()}
    return sorted(places, key=places.__getitem__)


def _twins(run: list[Step], added: list[Step], earlier: Earlier) -> dict[Step, int]:
    """What is new may be there already: from someone who edited both sides, or a stopped run."""
    twins, start = {}, 0
    for step in (step for step in run if step.is_fresh and len(step.sources) == 1):
        for at in range(start, len(added))[:_LOOK]:
            block = earlier.blocks[index := added[at].outputs[0]]
            has_texts = block.passages and step.entries[0].texts
            if block.output == step.entries[0].output or (has_texts and _is_like(step, block)):
                twins[step], start = index, at + 1
                break
    return twins if len(twins) == len(run) or any(s.entries[0].texts for s in twins) else {}


def _is_like(step: Step, block: Block) -> bool:
    one, other = (
        {text[at : at + 3] for at in range(len(text) - 2)}
        for text in ((step.text or "").casefold(), block.text.casefold())
    )
    return 2 * len(one & other) > _ALIKE * (len(one) + len(other))


def assembled(steps: Sequence[Step], sources: Sequence[Block], earlier: Earlier) -> str:
    """With the white space that stood between the same two blocks; or else, the widest."""
    assert earlier.text
    content, line_end, outputs = earlier.text.content, earlier.text.line_end, earlier.blocks

    def gap(one: Step, other: Step) -> str:
        in_source = one.sources and other.sources[:1] == [one.sources[-1] + 1]
        in_output = one.outputs and other.outputs[:1] == [one.outputs[-1] + 1]
        if in_output and not (in_source and one.has_new_gap):
            return outputs[one.outputs[-1]].gap
        gaps = [sources[one.sources[-1]].gap] if one.sources else []
        if not in_source:
            gaps += [outputs[index].gap for index in one.outputs[-1:]]
            gaps += [sources[index - 1].gap for index in other.sources[:1] if index]
            gaps += [outputs[index - 1].gap for index in other.outputs[:1] if index]
        return LINE_END.sub(line_end, max(gaps, key=lambda gap: len(LINE_END.findall(gap))))

    if not steps or not outputs:
        return ""
    texts = [LINE_END.sub(line_end, s.text or "") if s.is_fresh else s.text or "" for s in steps]
    gaps = [*(gap(*pair) for pair in pairwise(steps)), outputs[-1].gap]
    return content[: outputs[0].start] + "".join(map(str.__add__, texts, gaps))
