"""Tables of estimates for a reader: aligned text, CSV, Markdown and LaTeX."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from simstudy.analysis.escaping import as_latex, as_latex_number, as_markdown
from simstudy.analysis.scenario_sets import shown
from simstudy.store.files import csv_text

_UNPROVEN_NOTE = "† Some of its subsets are not proven best."


def with_share_counted(text: str, replications: int, failed: int) -> str:
    """An estimate that leaves some replications out says how many it kept."""
    return f"{text} [{replications} of {replications + failed}]" if failed else text


class Estimated(NamedTuple):
    """An estimate and its standard error."""

    estimate: float
    mcse: float
    replications: int = 0
    failed: int = 0  # Replications that it leaves out
    unproven: bool = False

    def __str__(self) -> str:
        text = with_share_counted(self.digits(), self.replications, self.failed)
        return f"{text}†" if self.unproven else text

    def digits(self) -> str:
        """To the second significant digit of the standard error."""
        if math.isnan(self.estimate):
            return "-"
        if not 0 < self.mcse < math.inf:
            return f"{self.estimate:.4g} (0)" if self.mcse == 0 else f"{self.estimate:.4g}"
        rounded_error = float(f"{self.mcse:.1e}")  # 0.0996 has the digits of 0.10.
        decimals = 1 - math.floor(math.log10(rounded_error))
        if not -6 < decimals < 8:
            return f"{self.estimate:.3g} ({self.mcse:.2g})"
        estimate = round(self.estimate, decimals) + 0.0  # Adding zero turns -0.0 into 0.0.
        mcse = round(self.mcse, decimals)
        places = max(decimals, 0)
        return f"{estimate:.{places}f} ({mcse:.{places}f})"


class Rounded(NamedTuple):
    """A number that has no standard error, to seven digits."""

    value: float

    def __str__(self) -> str:
        return "" if math.isnan(self.value) else f"{self.value:.7g}"


class Written(NamedTuple):
    """A number that a reader sees as `text`, and a spreadsheet as `value`."""

    text: str
    value: float

    def __str__(self) -> str:
        return self.text


_PRINT_THEMSELVES = Estimated | Rounded | Written


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]  # Text, numbers, the classes above, or None
    note: str = ""  # Ends the footnote
    short_headings: Mapping[int, str] = {}  # By column. They may repeat, so CSV has the full ones.

    def printed_header(self) -> list[str]:
        return [self.short_headings.get(column, full) for column, full in enumerate(self.header)]

    def footnote(self) -> str:
        note = "Monte Carlo standard errors in brackets."
        cells = self._estimates()
        if any(cell.failed for cell in cells):
            note += " [9 of 10]: only 9 of the 10 replications gave a value."
        if any(math.isnan(cell.mcse) and math.isfinite(cell.estimate) for cell in cells):
            note += " An estimate with none has too few replications for one."
        if any(math.isinf(cell.estimate) for cell in cells):
            note += " inf: some replications gave an infinite value; a few do not affect a median."
        return " ".join(filter(None, [note, self._unproven_note(), self.note]))

    def _estimates(self) -> list[Estimated]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Estimated)]

    def _unproven_note(self) -> str:
        return _UNPROVEN_NOTE if any(cell.unproven for cell in self._estimates()) else ""

    def texts(self) -> list[list[str]]:
        return [
            [str(cell) if isinstance(cell, _PRINT_THEMSELVES) else shown(cell) for cell in row]
            for row in self.rows
        ]

    def numeric(self) -> list[bool]:
        """For each column, whether it has no text, and so is set flush right."""
        return [
            not any(isinstance(row[column], str | bool) for row in self.rows)
            for column in range(len(self.header))
        ]

    def first_columns(self, count: int) -> "Table":
        return self._replace(header=self.header[:count], rows=[row[:count] for row in self.rows])

    def width(self) -> int:
        """Of its aligned text."""
        return max(map(cell_len, self.aligned().splitlines()))

    def aligned(self) -> str:
        rows = self._padded([self.printed_header(), *self.texts()])
        rule = ["-" * cell_len(cell) for cell in rows[0]]
        return "".join("  ".join(row).rstrip() + "\n" for row in [rows[0], rule, *rows[1:]])

    def markdown(self) -> str:
        lines = [self.printed_header(), *self.texts()]
        rows = self._padded([list(map(as_markdown, row)) for row in lines])
        rule = [
            "-" * max(len(cell) - 1, 2) + (":" if right else "-")
            for cell, right in zip(rows[0], self.numeric(), strict=True)
        ]
        text = "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]])
        return f"{text}\n{note}\n" if (note := self._unproven_note()) else text

    def latex(self) -> str:
        """Needs the booktabs package."""
        numeric = self.numeric()
        body = [
            [
                as_latex_number(cell) if right else as_latex(cell)
                for cell, right in zip(row, numeric, strict=True)
            ]
            for row in self.texts()
        ]
        header, *lines = (
            " & ".join(row) + r" \\"
            for row in self._padded([list(map(as_latex, self.printed_header())), *body])
        )
        alignment = "".join("r" if right else "l" for right in numeric)
        parts = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *lines]
        parts.append(r"\bottomrule")
        for note in filter(None, [self._unproven_note(), self.note]):
            text = rf"\footnotesize {as_latex_number(note)}"
            parts.append(rf"\multicolumn{{{len(numeric)}}}{{l}}{{{text}}} \\")
        return "\n".join([*parts, r"\end{tabular}", ""])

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
    """A column of estimates becomes several. Each starts with its heading."""
    estimates = [cell for cell in cells if isinstance(cell, Estimated)]
    if not estimates:
        return [[name, *(cell.value if isinstance(cell, Written) else cell for cell in cells)]]
    fields = {name: "estimate", f"{name} mcse": "mcse"}
    if any(cell.failed for cell in estimates):
        fields |= {f"{name} replications": "replications", f"{name} failed": "failed"}
    if any(cell.unproven for cell in estimates):
        fields[f"{name} unproven"] = "unproven"
    return [
        [heading, *(None if cell is None else getattr(cell, field) for cell in cells)]
        for heading, field in fields.items()
    ]


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space
