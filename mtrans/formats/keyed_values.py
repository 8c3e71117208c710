"""A file whose messages go by keys, as a tree of values that know their places in its text."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from mtrans.formats.document import LINE_END, Edit, Text
from mtrans.formats.icu_plurals import FORMS

_NAME = re.compile(r"[a-z0-9/][a-z0-9_./#?=&:-]*|#[0-9a-fA-F]{3,8}")
_EITHER_OR = ("and/or", "on/off", "yes/no", "true/false", "read/write", "he/she", "his/her", "n/a")
_KEY_END = r"(?:^|[._-]|(?<=[a-z])(?=[A-Z]))(?i:{})$"
_FOR_A_NAME = re.compile(
    _KEY_END.format("href|url|src|slug|route|path|icon|font(?:name)?|encoding|charset")
    + "|^(?:type|target|rel|locale|lang|dir|display|orientation|layout|variant|align|method)$"
)
_FOR_CLASSES = re.compile(_KEY_END.format("class(?:es|names?)?|css"))
_CLASSES = re.compile(r"[a-z][\w:/\[\].-]*+(?: -?[a-z][\w:/\[\].-]*+)*+", re.ASCII)
# Under any key: a link's target, a locale, and a class with its variant, as in `btn btn-primary`.
_CODE = re.compile(
    r"""_(?:blank|self|parent|top) | ltr | rtl
    | [a-z]{2,3} (?:[-_](?:Han[st]|Latn|Cyrl|Arab|[A-Z]{2}|419))+
    | ([a-z]++) (?:\ \1-[a-z0-9-]++)++""",
    re.VERBOSE,
)
BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_LOOK = 200  # characters, back over white space


class Shape(Enum):
    STRING = "a string"
    MAP = "an object"
    LIST = "a list"
    NULL = "nothing"
    BOOLEAN = "true or false"
    ALIAS = "another value's name"
    OTHER = "a number or the like"


@dataclass(eq=False, slots=True)
class Value:
    shape: Shape
    key: str | None  # in its map
    lead: int  # where its key starts, or else the value
    start: int
    end: int
    string: str = ""  # as its program reads it
    members: list["Value"] = field(default_factory=list)
    top: int = 0  # where the comment above it starts, or else `lead`
    tail: int = 0  # after what closes it and a comment on its line, or else `end`
    has_commas: bool = False  # between its members, which otherwise each start a line
    is_note: bool = False  # about a message, and so not one itself
    is_fixed: bool = False  # its format knows it for a setting
    is_unnamed: bool = False  # its key is no part of its members' paths
    id: str | None = None  # what an item of a list goes by, if not by its position
    path: str = ""  # the keys down to it, as in menu.items.0

    def __post_init__(self) -> None:
        self.top, self.tail = self.lead, self.tail or self.end

    def walk(self) -> Iterator["Value"]:
        yield self
        for member in self.members:
            yield from member.walk()

    def strings(self) -> Iterator["Value"]:
        return (value for value in self.walk() if value.shape is Shape.STRING)

    def get(self, key: str) -> "Value | None":
        return next((member for member in self.members if member.key == key), None)

    @property
    def is_plural(self) -> bool:
        return all(member.key in FORMS for member in self.members)

    @property
    def is_message(self) -> bool:
        return self.shape is Shape.STRING and not (self.is_note or self.is_code)

    @property
    def is_code(self) -> bool:
        """A path, a colour, or a name under a key such as `icon`. A key may spell its message."""
        key, string = self.key or "", self.string
        if self.is_fixed or self.is_its_key or string in _EITHER_OR:
            return self.is_fixed
        if _NAME.fullmatch(string) and (re.search("[/#]", string) or _FOR_A_NAME.search(key)):
            return True
        is_token = " " not in string or "-" in string or key in ("class", "className")
        is_class = is_token and _FOR_CLASSES.search(key) and _CLASSES.fullmatch(string)
        return bool(is_class or _CODE.fullmatch(string))

    @property
    def is_its_key(self) -> bool:
        key, string = (re.sub(r"[\W_]", "", text).lower() for text in (self.key or "", self.string))
        return key.endswith(string)


def completed(holder: Value, text: Text, path: str = "") -> Value:
    """Its members get what follows from where they stand: paths, comments and marks."""
    done = holder.start
    for number, member in enumerate(holder.members):
        name = member.key if member.key is not None else member.id or str(number)
        member.path = path + name
        member.is_note |= holder.is_note
        member.is_fixed |= holder.is_fixed
        if not holder.has_commas:
            member.top -= len(BLANK_LINE.split(text.content[done : member.lead])[-1].lstrip())
        completed(member, text, path if member.is_unnamed else f"{member.path}.")
        done = member.tail
    return holder


def space_before(text: Text, position: int) -> str:
    before = text.content[max(0, position - _LOOK) : position]
    return before[len(before.rstrip()) :]


def indentation(text: Text, value: Value) -> str:
    """In YAML, the dash of a list's item indents its first key."""
    line = LINE_END.split(text.content[max(0, value.lead - _LOOK) : value.lead])[-1]
    return "" if line.strip(" \t-") else line.replace("-", " ")


def separator(text: Text, holder: Value, beside: Value) -> str:
    if holder.has_commas:
        return "," + (space_before(text, beside.lead) or " ")
    return text.line_end + indentation(text, beside)


def replacing(text: Text, holder: Value, new: Mapping[Value, Sequence[str]]) -> Iterator[Edit]:
    """Some of its members each give way to others, or are removed with the comment above them."""
    follows = False  # a member that stays, whose comma it takes along
    for number, member in enumerate(holder.members):
        if new.get(member):
            yield member.lead, member.tail, separator(text, holder, member).join(new[member])
        elif member not in new:
            pass
        elif not holder.has_commas:
            yield member.top - len(space_before(text, member.top)), member.tail, ""
        elif follows:
            yield holder.members[number - 1].tail, member.tail, ""
        else:
            later = holder.members[number + 1 : number + 2]
            yield member.lead, later[0].lead if later else member.tail, ""
        follows = follows or bool(new.get(member, True))


def removing(text: Text, holder: Value, members: Collection[Value]) -> Iterator[Edit]:
    return replacing(text, holder, dict.fromkeys(members, ()))
