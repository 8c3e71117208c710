"""Java's .properties, as a resource bundle has them."""

import re
from functools import cached_property

import javaproperties

from mtrans.errors import UserError
from mtrans.formats.document import File, Text
from mtrans.formats.icu import HAS_CHOICE
from mtrans.formats.java_messages import JavaMessage, plain_text
from mtrans.formats.keyed import KeyedFile, Single, Written
from mtrans.formats.keyed_values import Shape, Value, completed
from mtrans.segments.messages import Message
from mtrans.segments.variables import for_printf

_SPACE = r"(?:[ \t\f]|\\(?:\r\n?|\n))*+"
_KEY = re.compile(
    rf"[ \t\f]*+((?:\\(?:\r\n?|\n)[ \t\f]*+|\\.|[^\\=: \t\f\r\n])*+){_SPACE}[=:]?{_SPACE}"
)
_UNFINISHED = re.compile(r"(?<!\\)(?:\\\\)*+\\(\r?\n?)\Z")  # it would run on into a new line
_ARGUMENT = re.compile(r"(?<![$\{])\{\d+\s*[,}]")
_LONE_APOSTROPHE = re.compile(r"[^\W\d_]'[^\W\d_]")
_FOR_A_KEYSTROKE = re.compile(r"(?i)(?:mnemonic|accelerator|accel|keystroke|accesskey|commandkey)$")
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f"})


class PropertiesFile(KeyedFile):
    def decoded(self, file: File) -> Text:
        """As Java does: what is not UTF-8 is Latin-1."""
        try:
            text, self._is_utf8 = Text(file), file.encoding == "utf-8"
        except UserError:
            text, self._is_utf8 = Text(file, "iso-8859-1"), False
        return text

    def parse(self) -> Value:
        if self.source and (last := _UNFINISHED.search(self.text.content)):
            self.text = self.text.rewritten([(*last.span(1), self.text.line_end * 2)])
        self._strings: dict[Value, str] = {}  # with MessageFormat's quotes
        done = 0
        try:
            for line in javaproperties.parse(self.text.content):
                if isinstance(line, javaproperties.KeyValue):
                    self._strings[self._value(line, done)] = line.value
                done += len(line.source)
        except javaproperties.InvalidUEscapeError as error:
            self.text.refuse(done, f"{error.escape} is no valid escape. Write a backslash twice")
        members = list(self._strings)
        for value in filter(self._is_pattern, members):
            value.string = plain_text(value.string)
        start, end = members[0].lead if members else 0, len(self.text.content.rstrip("\r\n"))
        return completed(Value(Shape.MAP, None, start, start, end, members=members), self.text)

    def message(self, value: Value, place: str) -> Written:
        string = self._strings[value]
        if HAS_CHOICE.search(string):
            return super().message(value, place)
        if self._is_pattern(value):
            return JavaMessage(string, place)
        return Single(Message([string], place, for_printf(string)))

    def literal(self, string: str, value: Value) -> str:
        escaped = re.sub(r"^[ =:]", r"\\\g<0>", string.translate(_ESCAPES))
        is_bare = not re.search(r"(?<!\\)[=: \t\f]", self.text.content[value.lead : value.start])
        return "=" * is_bare + self.fitted(escaped, value)

    def fitted(self, member: str, holder: Value) -> str:
        """Escapes are right for any Java. Only a file that is seen to be UTF-8 goes without."""
        escaped = r"[\x00-\x08\ud800-\udfff]" if self._has_letters else r"[^\t-\r -~]"
        return re.sub(escaped, lambda found: javaproperties.escape(found[0]), member)

    def _value(self, line: javaproperties.KeyValue, at: int) -> Value:
        key = _KEY.match(line.source)
        assert key, "every line has one, if an empty one"
        end = max(key.end(), len(line.source.removesuffix("\n").removesuffix("\r")))
        is_fixed = bool(_FOR_A_KEYSTROKE.search(line.key)) or line.value in ("true", "false")
        span = at + key.start(1), at + key.end(), at + end
        return Value(Shape.STRING, line.key, *span, line.value, is_fixed=is_fixed)

    def _is_pattern(self, value: Value) -> bool:
        """Most programs format only a message with arguments. `Can't` shows one that does not."""
        string = self._strings[value]
        if _LONE_APOSTROPHE.search(string) or HAS_CHOICE.search(string):
            return False
        return (
            bool(_ARGUMENT.search(string)) or "''" in string or (self.source or self)._formats_all
        )

    @cached_property
    def _formats_all(self) -> bool:
        plain = "\n".join(one for one in self._strings.values() if not _ARGUMENT.search(one))
        return bool(re.search(r"\w''\w", plain)) and not _LONE_APOSTROPHE.search(plain)

    @cached_property
    def _has_letters(self) -> bool:
        content = self.text.content
        if self.source and content.isascii() and "\\u" not in content:
            return self.source._has_letters
        return self._is_utf8 and not content.isascii()
