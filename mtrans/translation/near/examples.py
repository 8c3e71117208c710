"""A near match as the model would see it, with the placeholders of the chunk that it is near."""

from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from mtrans.segments import framing
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.masking import masked, texts_of
from mtrans.tokenizers.tokenizer import FOR_WORDS
from mtrans.translation.near import quotes

_TOKEN = regex.compile(r"\w+|\S")
_ALL_ALIKE = str.maketrans(dict.fromkeys(FOR_WORDS, FOR_WORDS[0]))


class Example(NamedTuple):
    source: str
    target: str
    source_ids: list[int]
    target_ids: list[int]
    marks: quotes.Marks | None  # people's quotation marks


def example_for(chunk: Chunk, source: str, target: str, chunker: Chunker) -> Example | None:
    """Nothing, unless it is one chunk whose inlines and letters can all be carried over."""
    marks = quotes.marks_in(target)
    if shown_marks := quotes.marks_in(chunk.source.restored()) or quotes.marks_in(source):
        source, target = (quotes.requoted(text, shown_marks) for text in (source, target))
    its, *more = chunker.cut(Fragment.of([source])) or [chunk._replace(ids=[])]
    if more or not its.ids or (its.recase is str.upper) != (chunk.recase is str.upper):
        return None
    renamed, translation = _renaming(its.text, chunk.text), with_all_inlines(Fragment.of([target]))
    translation = translation[slice(*framing.core_of(translation, 0, len(translation.text)))]
    if renamed is None or (twins := _twins(its, translation)) is None:
        return None
    tokenizers, shown = chunker.tokenizers, str.maketrans(chunk.masking.shown_as)
    source = its.text.translate(renamed)
    target = masked(translation, twins, tokenizers.target, marks=True).translate(renamed)
    (source_ids,) = tokenizers.source.encode([source.translate(shown)])
    (target_ids,) = tokenizers.target.encode([target.translate(shown)])
    spelt = chunk.masking.read(tokenizers.target.decode(target_ids))
    if not target_ids or _letters(spelt) != _letters(target):
        return None
    return Example(source, target, source_ids, target_ids, marks)


def _renaming(text: str, wanted: str) -> dict[int, str] | None:
    """Each placeholder becomes the one that stands in its place, or else one that is not in use."""
    tokens, others = _TOKEN.findall(text), _TOKEN.findall(wanted)
    own, theirs = ([token for token in each if token in FOR_WORDS] for each in (tokens, others))
    if len(own) == len(theirs):
        return dict(zip(map(ord, own), theirs, strict=True))
    one, other = ([token.translate(_ALL_ALIKE) for token in each] for each in (tokens, others))
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    twins = {tokens[a + n]: others[b + n] for a, b, size in blocks for n in range(size)}
    unused = [each for each in FOR_WORDS if each not in theirs]
    if sum(each not in twins for each in own) > len(unused):
        return None
    return {ord(each): twins.get(each) or unused.pop() for each in own}


def _twins(source: Chunk, translation: Fragment) -> dict[int, str] | None:
    """The source's placeholders, by the places of the same inlines in the translation."""
    unmatched, inlines, twins = texts_of(translation), translation.places(), {}
    for placeholder, text in source.masking.masked_texts():
        if (place := next((at for at in unmatched if unmatched[at] == text), None)) is None:
            return None
        twins[place] = placeholder
        del unmatched[place]
    ordered = [place for place in twins if inlines[place].kind.keeps_order]
    # A path or an option that only the translation has may be wrong for any other sentence.
    has_more = any(regex.search(r"[^\p{L}\d.,]", text) for text in unmatched.values())
    return twins if ordered == sorted(ordered) and not has_more else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()
