"""Writing a user's text so that Markdown and LaTeX show it as it is."""

import re
import unicodedata
from collections.abc import Mapping

# An underscore between two letters or digits has no meaning in Markdown, so it needs no escape.
_MARKDOWN_SYMBOL = re.compile(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])")

_LATEX: Mapping[str, str] = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*`"},  # These would join the command before.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{LESS-THAN OR EQUAL TO}": r"$\le$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\ge$",
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{SCRIPT SMALL L}": r"$\ell$",
}
# Where Unicode's name for a letter is not LaTeX's
_GREEK = {"LAMDA": "lambda", "OMICRON": "mathit{o}", "FINAL SIGMA": "varsigma"}


def _greek(character: str) -> str | None:
    if not ("α" <= character <= "ω" or character in "ΓΔΘΛΞΠΣΦΨΩ"):
        return None
    letter = unicodedata.name(character).partition("LETTER ")[2]
    name = _GREEK.get(letter, letter.lower())
    return f"$\\{name if character.islower() else name.capitalize()}$"


def _latex_character(character: str) -> str:
    """pdfLaTeX sets Latin letters; anything else that it would stop at becomes its code point."""
    if command := _LATEX.get(character) or _greek(character):
        return command
    without_accent = unicodedata.normalize("NFD", character)[0]
    is_latin = without_accent.isascii() and ord(character) < 0x180
    if is_latin or character in "ßøØæÆłŁ":
        return character
    return f"{{[U+{ord(character):04X}]}}"


def as_latex(text: str) -> str:
    return "".join(map(_latex_character, text))


def as_latex_number(text: str) -> str:
    """With a minus sign in place of a leading hyphen, and a raised dagger."""
    return re.sub(r"^-(?=\d)", "$-$", text).replace("†", r"$^\dagger$")


def as_markdown(text: str) -> str:
    return _MARKDOWN_SYMBOL.sub(r"\\\g<0>", text)
