"""The words by which a language says no."""

import regex

from mtrans.languages import Language

_WORDS = {
    "ar": "[وف]?(?:لا|لم|لن|ليست?|غير|بدون)",
    "cs": r"ne\w* bez nikdy nic žádn\w+ není",
    "da": "ikke ingen intet aldrig uden",
    "de": r"nicht nichts kein\w{0,2} nie niemals niemand ohne weder unmöglich "
    r"fehlgeschlagen\w* gescheitert\w*",
    "en": r"not no cannot \w+n['’]t never none nothing nobody neither without unable fail\w*",
    "es": r"no nunca jamás nada nadie ning[uú]n\w{0,2} sin ni tampoco",
    "fi": r"e[int] emme ette eivät älä ilman",
    "fr": r"pas non jamais rien aucune? sans ni impossible",
    "hi": "नहीं न मत बिना",
    "it": r"non no mai niente nulla nessun\w? senza né impossibile",
    "nl": "niet niets geen nooit niemand zonder",
    "pl": r"nie bez nigdy nic brak żad\w+",
    "pt": r"não nunca nada ninguém nenhuma? sem nem",
    "ro": r"nu niciodată nimic nici\w{0,3} fără",
    "ru": r"не нет ни нельзя невозможно никогда ничего без",
    "sv": "inte ej ingen inget inga aldrig utan",
    "uk": r"не немає ні неможливо ніколи нічого без",
    "vi": "không chưa đừng chẳng",
}
_INSIDE_WORDS = {
    "ja": "ない|なかっ|なく|なし|ません|ず|[不非未無]",
    "ko": r"않|없|못|아[니닙닌]|\b안\b|마(?:세요|십시오)",
    "th": "ไม่|อย่า(?!ง)|ห้าม",
    "zh": "[不没沒未无無非勿]",
}
_PATTERNS = _INSIDE_WORDS | {
    code: rf"\b(?:{words.replace(' ', '|')})\b" for code, words in _WORDS.items()
}


def negations(text: str, language: str) -> int:
    """None, in a language that is not listed."""
    pattern = _PATTERNS.get(Language.of(language).code)
    return len(regex.findall(pattern, text, regex.IGNORECASE)) if pattern else 0
