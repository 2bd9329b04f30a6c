"""Writing a user's text so that Markdown and LaTeX show it as it is."""

import re
import unicodedata
from collections.abc import Mapping

from simstudy.core import mathematics

# An underscore between two letters or digits has no meaning in Markdown, so it needs no escape.
_MARKDOWN_SYMBOL = re.compile(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])")
_TEXT_IN_FORMULA = re.compile(r"\\text\s*\{((?:\\.|[^\\}])*)\}")
_UNSAFE_IN_FORMULA = re.compile(r"[^\x00-\x7f]|(?<!\\)[%#&]")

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
    return mathematics.rewritten(text, _latex_text, _latex_formula)


def _latex_text(text: str) -> str:
    return "".join(map(_latex_character, text))


def _latex_formula(formula: str) -> str:
    r"""Matplotlib has accepted its commands, but takes whatever is in a \text as plain text."""
    parts = _TEXT_IN_FORMULA.split(formula)
    parts[0::2] = [_UNSAFE_IN_FORMULA.sub(_boxed, part) for part in parts[0::2]]
    parts[1::2] = [rf"\mbox{{{_latex_text(part)}}}" for part in parts[1::2]]
    return f"${''.join(parts)}$"


def _boxed(character: re.Match[str]) -> str:
    return rf"{{\mbox{{{_latex_text(character[0])}}}}}"


def as_latex_number(text: str) -> str:
    """With a minus sign in place of a leading hyphen, and a raised dagger."""
    return re.sub(r"^-(?=\d)", "$-$", text).replace("†", r"$^\dagger$")


def as_markdown(text: str) -> str:
    return _MARKDOWN_SYMBOL.sub(r"\\\g<0>", text)
