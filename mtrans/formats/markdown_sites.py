"""Which site generator a page is for. That decides what is code, and how a heading gets an id."""

import re
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import regex

from mtrans.files import plain_suffix
from mtrans.formats.document import File
from mtrans.formats.markdown_code import MODULE
from mtrans.segments.template_code import FLAGS


class Site(Enum):
    UNKNOWN = auto()
    MKDOCS = auto()
    JEKYLL = auto()
    HUGO = auto()
    DOCUSAURUS = auto()


_SETTINGS = {  # the folder of such a site has one of these, or both of a pair
    Site.DOCUSAURUS: "docusaurus.config.js docusaurus.config.ts docusaurus.config.mjs",
    Site.MKDOCS: "mkdocs.yml mkdocs.yaml",
    Site.HUGO: "hugo.toml hugo.yaml hugo.json config/_default "
    "config.toml+content config.yaml+content",
    Site.JEKYLL: "_config.yml _config.yaml",
}
_SIGNS = {
    Site.DOCUSAURUS: re.compile(r"""^import .*["']@(?:site|theme|docusaurus)/""", re.MULTILINE),
    Site.HUGO: re.compile(r"\A\+\+\+|\{\{[<%]"),
}
_FENCED = re.compile(r"^[ \t]*(```+|~~~+).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_MODULE = regex.compile(MODULE, FLAGS)


def site_of(file: File, content: str) -> tuple[Site, bool]:
    """By the nearest settings above it, or else by what it holds; and whether the page is MDX."""
    prose = _FENCED.sub("", content)
    folders = file.path.absolute().parents if file.path else ()
    sites = (site for folder in folders for site in _SETTINGS if _is_root(folder, site))
    signs = (site for site, sign in _SIGNS.items() if sign.search(prose))
    site = next(sites, None) or next(signs, Site.UNKNOWN)
    is_mdx = site is Site.DOCUSAURUS or plain_suffix(Path(file.name)) == ".mdx"
    return site, is_mdx or bool(_MODULE.search(prose))


def _is_root(folder: Path, site: Site) -> bool:
    with suppress(OSError):
        choices = (choice.split("+") for choice in _SETTINGS[site].split())
        return any(all((folder / name).exists() for name in names) for names in choices)
    return False
