"""Translators that need no model, for the tests of documents."""

import os
import re
import shutil
import string
import subprocess

import pytest

from mtrans.config.schema import DecodingConfig
from mtrans.formats.document import File
from mtrans.formats.registry import read_document
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.translation.engines.engine import Hypothesis
from mtrans.translation.translator import Result, Translator
from mtrans.workflows.translate_document import translate_document
from tests.helpers import INPUTS

SAMPLES = INPUTS / "documents"
# What a real translator leaves as it is: inlines, tags, placeholders and options.
_KEPT_OR_WORD = re.compile(r"(<[^<>]*>|\{+[^{}]*\}+|%[\d$]*l?\w|--\w+|\$\w+)|[^\W\d_]+")


def unchanged(line):
    return line


def shouted(line):
    return _KEPT_OR_WORD.sub(lambda found: found[1] or found[0].upper(), line)


class Fake:
    """`translator` is a function of one line, or a dictionary of every line. Markup is <g1>."""

    def __init__(self, translator=shouted, target="de"):
        self.direction, self.asked = Direction("en", target), []
        self._one = translator.__getitem__ if isinstance(translator, dict) else translator

    def results(self, lines, **_):
        self.asked.append(list(map(str, lines)))
        for line in (Fragment.of([each]) if isinstance(each, str) else each for each in lines):
            text = self._one(str(line))
            for id, label in line.labels().items():
                text = text.replace(label, id, 1)
            yield Result(text, confidence=1 / (1 + len(line.text)))


class Scripted:
    """An engine, for the whole way through. It answers a masked text, with | between hypotheses."""

    name = "scripted"

    def __init__(self, tokenizer, answer, score=-0.1):
        self.tokenizer, self.answer, self.best_score, self.seen = tokenizer, answer, score, []

    def search(self, sources, config, seeds):
        texts = list(map(self.tokenizer.decode, sources))
        self.seen += texts
        beams = (self.tokenizer.encode(self.answer(text).split("|")) for text in texts)
        return [[Hypothesis(ids, self.best_score - i) for i, ids in enumerate(b)] for b in beams]

    def translator(self, max_length=200, languages=("en", "de"), habits=None):
        both = Tokenizers(self.tokenizer, self.tokenizer, habits=habits or Habits())
        return Translator(self, both, Direction(*languages), DecodingConfig(), max_length)


LETTERS = Subwords.learn([" ".join(string.printable + "äöüßé狗")], vocab_size=50)


def translated(content, format, translator=shouted, target="de", **options):
    return translate_document(Fake(translator, target), content, format, **options)


def _segments(content, format, target="de", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_document(File("input", data, Direction("en", target), **options), format).segments


def lines_of(*document, **options):
    """What the translator is given."""
    return [str(line) for segment in _segments(*document, **options) for line in segment.lines]


def left_in(*document):
    """Why its format leaves texts untranslated."""
    return [segment.faults[0] for segment in _segments(*document) if segment.is_left_untranslated]


def sample(name):
    return (SAMPLES / name).read_bytes().decode()


def check_with_msgfmt(catalogue):
    if not shutil.which("msgfmt"):
        pytest.skip("GNU gettext is not installed")
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", os.devnull, "-"]
    content = catalogue.encode() if isinstance(catalogue, str) else catalogue
    done = subprocess.run(command, input=content, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def marked(line):
    """Shows what is translated together."""
    return f"«{line}»"
