"""Tables of estimates for a reader: aligned text, CSV, Markdown and LaTeX."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from simstudy.analysis.scenario_sets import shown
from simstudy.store.files import csv_text


def share_counted(replications: int, failed: int) -> str:
    """What follows a mean that leaves some replications out."""
    return f"[{replications} of {replications + failed}]" if failed else ""


class Estimated(NamedTuple):
    """An estimate and its standard error."""

    estimate: float
    mcse: float
    replications: int = 0
    failed: int = 0  # Replications that it leaves out

    def __str__(self) -> str:
        return f"{self.digits()} {share_counted(self.replications, self.failed)}".rstrip()

    def digits(self) -> str:
        """To the second significant digit of the standard error."""
        if math.isnan(self.estimate):
            return "-"
        if not 0 < self.mcse < math.inf:
            return f"{self.estimate:.4g} (0)" if self.mcse == 0 else f"{self.estimate:.4g}"
        decimals = 1 - math.floor(math.log10(float(f"{self.mcse:.1e}")))
        if not -6 < decimals < 8:
            return f"{self.estimate:.3g} ({self.mcse:.2g})"
        estimate, mcse = (round(value, decimals) + 0.0 for value in self[:2])
        return f"{estimate:.{max(decimals, 0)}f} ({mcse:.{max(decimals, 0)}f})"


class Rounded(NamedTuple):
    """A number that has no standard error, to seven digits."""

    value: float

    def __str__(self) -> str:
        return "" if math.isnan(self.value) else f"{self.value:.7g}"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]  # Text, numbers, Estimated or None

    def footnote(self) -> str:
        note = "Monte Carlo standard errors in brackets."
        if any(isinstance(cell, Estimated) and cell.failed for row in self.rows for cell in row):
            return f"{note} [9 of 10]: only 9 of the 10 replications gave a value."
        return note

    def texts(self) -> list[list[str]]:
        return [
            [str(cell) if isinstance(cell, Estimated | Rounded) else shown(cell) for cell in row]
            for row in self.rows
        ]

    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True) if self.rows else [()] * len(self.header)
        return [not any(isinstance(cell, str | bool) for cell in column) for column in columns]

    def aligned(self) -> str:
        rows = self._padded([self.header, *self.texts()])
        rule = ["-" * cell_len(cell) for cell in rows[0]]
        return "".join("  ".join(row).rstrip() + "\n" for row in [rows[0], rule, *rows[1:]])

    def markdown(self) -> str:
        rows = self._padded([list(map(_markdown, row)) for row in [self.header, *self.texts()]])
        rule = [
            "-" * max(len(cell) - 1, 2) + (":" if right else "-")
            for cell, right in zip(rows[0], self.numeric(), strict=True)
        ]
        return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]])

    def latex(self) -> str:
        """Needs the booktabs package."""
        numeric = self.numeric()
        body = [
            [
                _latex_number(cell) if right else _latex(cell)
                for cell, right in zip(row, numeric, strict=True)
            ]
            for row in self.texts()
        ]
        header, *lines = (
            " & ".join(row) + r" \\"
            for row in self._padded([list(map(_latex, self.header)), *body])
        )
        alignment = "".join("r" if right else "l" for right in numeric)
        parts = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *lines]
        return "\n".join([*parts, r"\bottomrule", r"\end{tabular}", ""])

    def csv(self) -> str:
        """At full precision, with each standard error in a column of its own."""
        columns = zip(self.header, *self.rows, strict=True)
        flat = [part for name, *cells in columns for part in _csv_columns(name, cells)]
        return csv_text(flat)

    def _padded(self, rows: list[list[str]]) -> list[list[str]]:
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        layout = list(zip(widths, self.numeric(), strict=True))
        return [
            [_pad(cell, *column) for cell, column in zip(row, layout, strict=True)] for row in rows
        ]


def _csv_columns(name: str, cells: list[Any]) -> list[Sequence[Any]]:
    if Estimated not in set(map(type, cells)):
        return [[name, *cells]]
    fields = {name: "estimate", f"{name} mcse": "mcse"}
    if any(cell and cell.failed for cell in cells):
        fields |= {f"{name} replications": "replications", f"{name} failed": "failed"}
    return [
        [key, *(cell and getattr(cell, field) for cell in cells)] for key, field in fields.items()
    ]


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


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


def _latex(text: str) -> str:
    """pdfLaTeX sets Latin letters; anything else that it would stop at becomes its code point."""

    def escaped(character: str) -> str:
        known = _LATEX.get(character) or _greek(character)
        accented = unicodedata.normalize("NFD", character)[0].isascii() and ord(character) < 0x180
        return known or (
            character if accented or character in "ßøØæÆłŁ" else f"{{[U+{ord(character):04X}]}}"
        )

    return "".join(map(escaped, text))


def _latex_number(text: str) -> str:
    return re.sub(r"^-(?=\d)", "$-$", text)
