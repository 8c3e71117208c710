"""A heading's id is made from its words. One that is translated is given its old id outright.

Then no link has to change, on this page, on another, or on someone else's site.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from html import unescape
from typing import NamedTuple

import regex

from mtrans.formats.html import Page
from mtrans.formats.markdown_sites import Site
from mtrans.formats.markdown_text import MarkdownText
from mtrans.segments.fragment import Kind, Part

_OWN_ID = re.compile(r"\{(?:[^{}]*[ :])?(?:#|id=)[^{}]*\}\s*$|\[#[\w-]+\]\s*$")
_ATTRIBUTES = re.compile(r"(?<![{\])`*])\\?\{(?=[^{}%]*[.=][^{}%]*\}$)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|`+|^<|>$")
_EMOJI = re.compile(r":[\w+-]+:")


class Heading(NamedTuple):
    place: int  # of its words in the page
    words: Callable[[], tuple[str, str] | None]  # old and new, unless it has an id of its own
    is_top: bool  # of the first level
    is_first: bool  # in its page
    is_html: bool = False


def _github_id(words: str) -> str:
    """Hugo, Jekyll and Docusaurus make the same."""
    return regex.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")


def _mkdocs_id(words: str) -> str:
    plain = unicodedata.normalize("NFKD", _EMOJI.sub("", words)).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


_STYLES = {"-": _github_id, "_": _mkdocs_id}  # by what comes before the number of a repeated id


def _words(parts: list[Part]) -> str:
    def shown(part: Part) -> str:
        if isinstance(part, str):
            return part
        if part.kind is not Kind.WORD:
            return ""
        return part.raw.strip("` ") if part.raw[0] == "`" else _MARKUP.sub("", part.raw)

    return " ".join("".join(map(shown, parts)).strip().split("\n"))


def markdown_words(heading: MarkdownText) -> tuple[str, str] | None:
    if _OWN_ID.search(str(heading.source)):
        return None
    return _words(heading.source.parts()), _words(heading.parts())


def html_words(page: Page, start: int, end: int) -> tuple[str, str]:
    old, new = (_words([unescape(_MARKUP.sub("", html))]) for html in page.versions(start, end))
    return old, new


def _ids(headings: list[str], mark: str) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for id in map(_STYLES[mark], headings):
        yield f"{id}{mark}{seen[id]}" if seen[id] and id else id
        seen[id] += 1


def lost_ids(
    headings: list[Heading], site: Site, page: str, all_are_lost: bool = False
) -> dict[int, list[str]]:
    """By each heading's place."""
    lost: dict[int, list[str]] = {heading.place: [] for heading in headings}
    words = {heading: both for heading in headings if (both := heading.words())}
    # MkDocs is often set up to make GitHub's ids.
    for mark in "_-" if site in (Site.UNKNOWN, Site.MKDOCS) else "-":
        # Only GitHub gives an id to a heading that is written as HTML.
        counts_html = mark == "-" and site not in (Site.HUGO, Site.DOCUSAURUS)
        counted = [heading for heading in words if counts_html or not heading.is_html]
        old, new = (_ids([words[heading][side] for heading in counted], mark) for side in (0, 1))
        for heading, was, now in zip(counted, old, new, strict=True):
            is_needless = _needs_no_id(heading, site, f"#{was}", page)
            if (
                was not in ("", "" if all_are_lost else now, *lost[heading.place])
                and not is_needless
            ):
                lost[heading.place].append(was)
    return lost


def _needs_no_id(heading: Heading, site: Site, link: str, page: str) -> bool:
    """Docusaurus gives a title none. A link that misses one still comes to the top of its page."""
    if site is Site.UNKNOWN:
        return heading.is_top and heading.is_first and link not in page
    return heading.is_top and site is Site.DOCUSAURUS


def with_ids(heading: str, ids: list[str], site: Site) -> str:
    """Hugo leaves HTML out, and Docusaurus sees no anchor in it. Elsewhere, braces may show."""
    if not ids or site not in (Site.HUGO, Site.DOCUSAURUS):
        return "".join(f'<a id="{id}"></a>' for id in ids) + heading
    if site is Site.DOCUSAURUS:
        return f"{heading} \\{{#{ids[0]}}}"
    joined, count = _ATTRIBUTES.subn(lambda found: f"{found[0]}#{ids[0]} ", heading)
    return joined if count else f"{heading} {{#{ids[0]}}}"


def renumbered(heading: str, ids: list[str], site: Site) -> str:
    """A translated heading, when others of its words have come or gone before it."""
    if not ids:
        return heading
    own = "|".join(re.escape(re.sub(r"[-_]\d+$", "", id)) for id in ids)
    id = rf"((?:{own})(?:[-_]\d+)?)"
    if site in (Site.HUGO, Site.DOCUSAURUS):
        return re.sub(rf"(?<=\{{#){id}(?=[ }}])", ids[0], heading)
    bare, count = re.subn(rf'<a id="{id}"></a>', "", heading)
    is_right = not count or (
        all(f'<a id="{id}"></a>' in heading for id in ids) and count == len(ids)
    )
    return heading if is_right else with_ids(bare, ids, site)
