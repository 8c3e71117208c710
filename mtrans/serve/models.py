"""The served models: which languages they join, and which of them a request goes through."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations
from threading import Lock
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.identification import identify
from mtrans.languages import Direction, english_name, matching
from mtrans.serve.batcher import Batcher, Lanes
from mtrans.serve.route import Route
from mtrans.translation.translator import Translator

AUTO = "auto"
# One English word in eleven looks German, and would come back from a German server untranslated.
_ODDS_FOR_A_SOURCE = 4
# A word or two often looks a little more like one of a hundred other languages than like its own.
_ODDS_FOR_A_SERVED_LANGUAGE = 50


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class Models:
    def __init__(self, translators: Sequence[Translator], beam: int | None = None) -> None:
        self.codes = list(dict.fromkeys(c for t in translators for c in (t.source, t.target)))
        self._routes: dict[tuple[str, str], Route] = {}
        self._identifying = Lock()  # or each of the first requests would load the identifier
        lanes = Lanes()
        shared = [one.through(partial(Batcher, lanes=lanes)) for one in translators]
        for one in shared:
            if (pair := (one.source, one.target)) in self._routes:
                raise UserError(
                    f"Two models translate {one.source} to {one.target}. "
                    "Serve one, or give the other with --ensemble."
                )
            self._routes[pair] = Route(one.direction, [one], beam)
            # So that a wrong option fails now, and the first request is not slow.
            next(self._routes[pair].results(["a"]))
        for first, second in permutations(shared, 2):
            pair = first.source, second.target
            if _is(first.target, second.source) and not _is(*pair):
                self._routes.setdefault(pair, Route(Direction(*pair), [first, second], beam))

    def languages(self) -> list[dict[str, object]]:
        return [
            named(code) | {"targets": [to for source, to in self._routes if source == code]}
            for code in self.codes
        ]

    def route(self, source: str, target: str) -> Route:
        """`de-DE` finds `de`, but where both `pt-BR` and `pt-PT` are served, each finds its own."""
        wanted = self._served(source), self._served(target)
        near = (pair for pair in self._routes if all(map(_is, wanted, pair)))
        if pair := wanted if wanted in self._routes else next(near, None):
            return self._routes[pair]
        if wanted[0] == wanted[1] and wanted[0] in self.codes:
            return Route(Direction(*wanted), [])
        offered = ", ".join(f"{source} to {target}" for source, target in self._routes)
        raise UserError(f"This server only translates {offered}; not {source:.20} to {target:.20}.")

    def detect(self, text: str) -> list[Guess]:
        """The likeliest of all languages, and then those that are served."""
        best, *others = self._guesses(text)
        return [best, *(guess for guess in others if guess.language in self.codes)]

    def detect_source(self, text: str, target: str) -> Guess:
        """In doubt, a language that can be translated into the target."""
        sources = {source for source, to in self._routes if _is(self._served(target), to)}

        def weight(guess: Guess) -> tuple[float, bool]:
            is_doubted = guess.language in self.codes and guess.language not in sources
            return guess.confidence / (_ODDS_FOR_A_SOURCE if is_doubted else 1), not is_doubted

        best = max(self._guesses(text), key=weight)
        if best.language not in self.codes:
            raise UserError(
                f"The text looks like {english_name(best.language)}, which this server does not "
                "translate. If it is in another language, choose that as the source."
            )
        return best

    def _guesses(self, text: str) -> list[Guess]:
        """Likeliest first. A text with no letters is in no language."""
        if not any(map(str.isalpha, text)):
            return [Guess(code, 0.0) for code in self.codes]
        with self._identifying:
            ranked = identify(text, self.codes, others=1 / _ODDS_FOR_A_SERVED_LANGUAGE)
        return [Guess(code, round(100 * chance, 1)) for code, chance in ranked]

    def _served(self, language: str) -> str:
        places = matching(language, self.codes, or_nearest=True)
        return self.codes[places[0]] if places else language


def named(code: str) -> dict[str, object]:
    return {"code": code, "name": english_name(code)}


def _is(language: str, other: str) -> bool:
    return bool(matching(language, [other]))
