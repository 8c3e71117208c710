"""Aligning the segments of parsed documents."""

from collections.abc import Sequence

from mtrans.alignment.beads import BLOCK, Piece, align_texts
from mtrans.alignment.lattice import Bead
from mtrans.segments.fragment import ID
from mtrans.segments.segment import Segment


def align_segments(source: Sequence[Segment], target: Sequence[Segment]) -> list[Bead]:
    """Beads in order, each with a range of indices on both sides and a score from 0.5 to 1.

    A segment with no likely partner is in no bead. An untranslated copy pairs with its original.
    """
    return align_documents([(source, target)])[0]


def align_documents(
    pairs: Sequence[tuple[Sequence[Segment], Sequence[Segment]]],
) -> list[list[Bead]]:
    """The same for a folder's documents, and surer than one by one: they share their words."""
    return align_texts([(_pieces(source), _pieces(target)) for source, target in pairs])


def _pieces(segments: Sequence[Segment]) -> list[Piece]:
    return [
        Piece(" ".join(ID.sub(" ", each.source.restored()).split()), each.block or BLOCK)
        for each in segments
    ]
