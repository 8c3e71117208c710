"""Apple's .strings: `/* A comment */ "key" = "A message";`."""

import re

import openstep_plist

from mtrans.errors import UserError
from mtrans.formats.document import File, Text
from mtrans.formats.keyed import KeyedFile, Single
from mtrans.formats.keyed_values import Shape, Value, completed
from mtrans.segments.messages import Message
from mtrans.segments.variables import for_printf

_GAP = r"(?:\s|/\*(?:[^*]|\*(?!/))*+\*/|//[^\r\n]*+)*+"
_STRING = r""" "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' | [\w$/:.-]++ """
_BETWEEN = re.compile(_GAP)
_ENTRY = re.compile(
    rf"""(?P<key>{_STRING}) (?: {_GAP} = {_GAP} (?P<value>{_STRING}) )? {_GAP} ;
    (?: [ \t]*+ (?: //[^\r\n]*+ | /\*(?:[^*\r\n]|\*(?!/))*+\*/ ) )?""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
_SMALL_U = re.compile(r"\\\\|\\u(?=[0-9a-fA-F]{4})")  # GNUstep's spelling of \U
_UNSEEN = re.compile(r"[\x00-\x1f\ud800-\udfff]")


class StringsFile(KeyedFile):
    def decoded(self, file: File) -> Text:
        if file.content.startswith((b"bplist", b"<?xml")):
            raise UserError(f"{file.name}: it is compiled. Take the one in the project's sources.")
        return Text(file)

    def parse(self) -> Value:
        content, members, done = self.text.content, [], 0
        while (gap := _BETWEEN.match(content, done)) and (start := gap.end()) < len(content):
            found = _ENTRY.match(content, start)
            entry = _SMALL_U.sub(lambda escape: escape[0].upper(), found[0]) if found else "="
            try:
                ((key, string),) = openstep_plist.loads(entry).items()
            except (openstep_plist.ParseError, UnicodeError):
                found = None
            if not found:
                self.text.refuse(start, 'not an entry such as "key" = "text";')
            span = found.span("value") if found["value"] else (found.end("key"),) * 2
            members.append(
                Value(Shape.STRING, key, start, *span, string, tail=(done := found.end()))
            )
        end = len(content.rstrip())
        return completed(Value(Shape.MAP, None, 0, 0, end, members=members), self.text)

    def message(self, value: Value, place: str) -> Single:
        return Single(Message([value.string], place, for_printf(value.string)))

    def literal(self, string: str, value: Value) -> str:
        """`"key";` is short for a text that is its own key."""
        escaped = _UNSEEN.sub(lambda found: rf"\U{ord(found[0]):04X}", string.translate(_ESCAPES))
        return " = " * (value.start == value.end) + f'"{escaped}"'
