"""What pandoc leaves to us in LaTeX: macros for numbers, and the letters that pdflatex lacks."""

import re
import unicodedata
from collections.abc import Iterable

from pylatexenc.latexencode import get_builtin_uni2latex_dict

_GREEK = map(chr, range(ord("Α"), ord("ω") + 1))
# pylatexenc knows many more, which need fonts or packages that a journal's template may lack.
_SIGNS = {
    sign: f"{{{command}}}" if command[-1].isalpha() else command
    for sign in [*"&%$#_{}\\~^≥≤→≈≠∞", *_GREEK]
    if (command := get_builtin_uni2latex_dict().get(ord(sign)))
} | {"−": r"\ensuremath{-}", "ʻ": "`"}
_PUNCTUATION = "–—‘’“”…•€"
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"
_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def escape(text: str) -> str:
    """Plain text as LaTeX that runs no command."""
    return "".join(map(_character, " ".join(text.split())))


def for_pdflatex(latex: str) -> str:
    """A letter beyond pdflatex's fonts loses its accent or, failing that, shows as its code."""
    return re.sub(r"[^\t\n -~]", lambda s: _character(s[0]), unicodedata.normalize("NFC", latex))


def macro_names(names: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A distinct command for each (study, number), such as `triageFlanTFiveBaseDisparities`."""
    macros: dict[tuple[str, str], str] = {}
    for study, name in names:
        plain = unicodedata.normalize("NFKD", f"{study} {name}").encode("ascii", "ignore").decode()
        words = [
            _DIGITS[int(word)] if word.isdigit() else word.capitalize()
            for word in re.findall(r"[A-Za-z]+|\d", plain)
        ]
        macro = words[0].lower() + "".join(words[1:] or ["Number"])
        while macro in macros.values():
            macro += "Too"
        macros[study, name] = macro
    return macros


def _character(sign: str) -> str:
    if sign in _SIGNS:
        return _SIGNS[sign]
    if (
        " " <= sign <= "~"
        or sign in _PUNCTUATION
        or ("¡" <= sign <= "ž" and sign not in _NOT_IN_T1)
    ):
        return sign
    bare = unicodedata.normalize("NFD", sign)[0]
    return bare if bare.isascii() and bare.isalpha() else f"{{[}}U+{ord(sign):04X}{{]}}"
