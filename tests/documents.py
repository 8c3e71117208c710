"""Translators that need no model, for the tests of documents."""

import os
import re
import shutil
import subprocess

import pytest

from mtrans.formats.document import File
from mtrans.formats.registry import read_document
from mtrans.translation.doubts import Result
from mtrans.workflows.translate_document import translate_document
from tests.helpers import INPUTS

SAMPLES = INPUTS / "documents"
# What a real translator leaves as it is: stand-ins, tags, placeholders and options.
_KEPT_OR_WORD = re.compile(r"(<[^<>]*>|\{+[^{}]*\}+|%[\d$]*l?\w|--\w+|\$\w+)|[^\W\d_]+")


def unchanged(line):
    return line


def shouted(line):
    return _KEPT_OR_WORD.sub(lambda found: found[1] or found[0].upper(), line)


class Fake:
    """`translator` is a function of one line, or a dictionary of every line."""

    def __init__(self, translator=shouted, target="de"):
        self.source, self.target, self.asked = "en", target, []
        self._one = translator.__getitem__ if isinstance(translator, dict) else translator

    def translate_segments(self, lines, **options):
        if options == {"beam": 1}:  # the words inside a pair of tags, which are to stay in place
            return [Result("", 0.0, 1.0) for _ in lines]
        self.asked.append([text for text, _ in lines])
        return [Result(self._one(text), 0.0, 1 / (1 + len(text))) for text, _ in lines]


def translated(content, format, translator=shouted, target="de", **options):
    return translate_document(Fake(translator, target), content, format, **options)


def lines_of(content, format, target="de", **options):
    """What the translator is given."""
    data = content.encode() if isinstance(content, str) else content
    document = read_document(File("input", data, "en", target, **options), format)
    return [text for segment in document.segments for text, _ in segment.lines]


def sample(name):
    return (SAMPLES / name).read_bytes().decode()


def check_with_msgfmt(catalogue):
    if not shutil.which("msgfmt"):
        pytest.skip("GNU gettext is not installed")
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", os.devnull, "-"]
    content = catalogue.encode() if isinstance(catalogue, str) else catalogue
    done = subprocess.run(command, input=content, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
