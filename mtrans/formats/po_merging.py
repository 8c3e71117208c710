"""An existing gettext catalogue brought in line with its template, as by `msgmerge -N`."""

import re

import polib

from mtrans.formats.document import File
from mtrans.formats.po_entries import Catalogue, Entry, field, translations

_OBSOLETE = re.compile(r'^[ \t]*#~ ?(?=[ \t]*(?:msg|"))|(?<=^#)~(?=\|)', re.M)
# After a translator's own comments: a programmer's, places in the code, flags, an earlier source.
_KINDS = ("#.", "#:", "#,", "#|")


def merged(template: Catalogue, existing: Catalogue, file: File) -> str:
    """The template's entries in its order, and then all others as obsolete ones."""
    revived = _OBSOLETE.sub("", existing.text.content)
    whole = Catalogue(file._replace(content=revived.encode("utf-8-sig")))
    in_use = {existing.text.place(found.start("msgid")) for _, found in existing.entries}
    known = {_key(entry): entry for entry in whole.entries}
    known |= {_key(e): e for e in whole.entries if whole.text.place(e[1].start("msgid")) in in_use}
    wanted = [(new, known.pop(_key(new), None)) for new in template.entries]
    used = {old.found for _, old in wanted if old}
    blocks = [top[0] for top in [whole.top or template.top] if top]
    blocks += [_updated(old, new) if old else _own(new.found[0]) for new, old in wanted]
    blocks += [_obsolete(found[0]) for _, found in whole.entries if found not in used]
    ends = [found.end() for found in (whole.top, *(e.found for e in whole.entries)) if found]
    blocks.append(revived[max(ends, default=0) :])
    content = "\n\n".join(filter(None, map(str.strip, blocks))) + "\n"
    return re.sub(r"\r?\n", existing.text.line_end, content)


def _key(entry: Entry) -> tuple[str | None, str]:
    return entry.message.msgctxt, entry.message.msgid


def _updated(old: Entry, new: Entry) -> str:
    """What the template says about the code is taken from it. All else stays."""
    comments = _comments(old)
    comments |= {kind: lines for kind, lines in _comments(new).items() if kind in ("#.", "#:")}
    # A source that is not a template may have translations of its own.
    translated = new if any(translations(new.message)) else old
    translated = old if any(translations(old.message)) else translated
    flags = [flag for flag in new.message.flags if flag != "fuzzy"]
    is_fuzzy, source, target = translated.message.fuzzy, old.found["source"], translated.found
    msgstr = target["msgstr"]
    if old.message.msgid_plural != new.message.msgid_plural:
        source = new.found["source"]
    if translated.message.msgid_plural != new.message.msgid_plural:
        first, *others = translations(translated.message)
        is_fuzzy = is_fuzzy or any([first, *others])
        if not new.message.msgid_plural:
            comments.setdefault("#", []).extend(f"# {polib.escape(o)}" for o in others if o)
            msgstr = field("msgstr", first)
        elif not translated.message.msgid_plural:
            msgstr = field("msgstr[0]", first) + '\nmsgstr[1] ""'
    has_format = any(flag.endswith("-format") for flag in flags)
    own = (flag for flag in old.message.flags if not (has_format and flag.endswith("-format")))
    flags = [*["fuzzy"] * is_fuzzy, *flags, *(flag for flag in own if flag != "fuzzy")]
    if set(flags) != set(old.message.flags):
        comments["#,"] = ["#, " + ", ".join(dict.fromkeys(flags))] if flags else []
    lines = [line for kind in ("#", *_KINDS) for line in comments.get(kind, [])]
    return "\n".join([*lines, source, msgstr])


def _comments(entry: Entry) -> dict[str, list[str]]:
    by_kind: dict[str, list[str]] = {}
    for line in re.findall(r"#[^\r\n]*", _own(entry.found["comments"])):
        kind = line[:2].replace("=", ",")  # `#=` is for flags too
        by_kind.setdefault(kind if kind in _KINDS else "#", []).append(line)
    return by_kind


def _own(text: str) -> str:
    """Without the obsolete entries that stand above an entry, among its comments."""
    return re.split(r"(?m)^#~.*", text)[-1]


def _obsolete(entry: str) -> str:
    entry = re.sub(r"(?m)^[ \t]*#\|", "#~|", entry)
    return re.sub(r"(?m)^(?=[ \t]*[^#\s])", "#~ ", entry)
