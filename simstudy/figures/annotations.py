"""The words and lines around the data that several kinds of figure share."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from simstudy.core.mathematics import has_formula, printed_length
from simstudy.figures import style

_CHARACTERS_PER_INCH = 13
_LONGEST_WORD = 28


def wrapped(text: str, width: int) -> str:
    """Lines end at spaces. Only a word far too long for one is cut, and a formula never."""
    width, lines = max(width, 1), []
    for paragraph in text.splitlines():
        line = ""
        for word in _words(paragraph, max(width, _LONGEST_WORD)):
            if line and printed_length(f"{line} {word}") > width:
                lines.append(line)
                line = word
            else:
                line = f"{line} {word}" if line else word
        lines.append(line)
    return "\n".join(lines)


def _words(text: str, longest: int) -> Iterator[str]:
    """An equation such as "n = 50" counts as one word."""
    for word in re.split(r"(?<! =) (?!= )", text):
        if has_formula(word):
            yield word
        else:
            yield from textwrap.wrap(word, longest, break_on_hyphens=False)


def panels_note(drawn: int, wanted: int) -> str:
    return f"{drawn} of {wanted} panels; `where` chooses others." if drawn < wanted else ""


def add_heading(canvas: Figure, lines: Sequence[str | None]) -> None:
    if text := "\n".join(filter(None, lines)):
        canvas.suptitle(wrapped(text, round(13.5 * canvas.get_figwidth())))


def add_notes(axes: Axes, notes: Sequence[str], at_top: bool = False) -> None:
    """Small print in a right-hand corner of the panel."""
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    text = wrapped("\n".join(filter(None, notes)), round(22 * inches))
    if not text:
        return
    height, edge = (0.98, "top") if at_top else (0.02, "bottom")
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    axes.text(0.98, height, text, transform=axes.transAxes, ha="right", va=edge, size=6, bbox=box)


def add_footnote(canvas: Figure, sentences: Sequence[str]) -> None:
    """In a strip that is added to the figure's foot. Call it after `add_legend`."""
    text = wrapped(" ".join(filter(None, sentences)), round(18 * canvas.get_figwidth()))
    if not text:
        return
    inches = 0.06 + 0.125 * len(text.splitlines())
    canvas.set_figheight(canvas.get_figheight() + inches)
    share = inches / canvas.get_figheight()
    canvas.text(0.5, share / 2, text, size=7, ha="center", va="center")
    FigureCanvasAgg(canvas)  # Measuring text needs a backend.
    taken = share
    for legend in canvas.legends:  # The layout leaves no room for a legend that has been moved.
        legend.set_bbox_to_anchor((0, share, 1, 1 - share))
        height = legend.get_window_extent().height
        taken += (height / canvas.dpi + 0.08) / canvas.get_figheight()
    canvas.set_layout_engine("constrained", rect=(0, taken, 1, 1 - taken))


def add_title(axes: Axes, title: str, across: int) -> None:
    """Wrapped to the width of one of `across` panels."""
    inches = axes.figure.bbox.width / axes.figure.dpi
    width = round(_CHARACTERS_PER_INCH * inches / across) - 3
    axes.set_title(wrapped(title, width))


def add_references(axes: Axes, values: Sequence[float], vertical: bool = False) -> None:
    for value in values:
        if vertical:
            axes.axvline(value, **style.REFERENCE_LINE)
        else:
            axes.axhline(value, **style.REFERENCE_LINE)


def add_legend(canvas: Figure, handles: dict[str, Any]) -> None:
    """Below the panels, in as few rows as fit."""
    inches = np.array([0.62 + 0.064 * printed_length(name) for name in handles])
    for rows in range(1, len(handles) + 1):
        across = math.ceil(len(handles) / rows)
        if sum(column.max() for column in np.array_split(inches, across)) <= canvas.get_figwidth():
            break
    canvas.set_figheight(canvas.get_figheight() + 0.18 * (rows - 1))
    canvas.legend(
        handles.values(), handles, loc="outside lower center", ncols=across, columnspacing=1.2
    )


def name_x_ticks(axes: Axes, labels: list[str]) -> None:
    """Names at 0, 1, 2 and so on: wrapped if their words fit side by side, and else slanted."""
    panel_width, figure = axes.get_position().width, axes.figure
    room = int(_CHARACTERS_PER_INCH * panel_width * figure.bbox.width / figure.dpi / len(labels))
    words = [word for name in labels for word in _words(name, _LONGEST_WORD)]
    longest_word = max(map(printed_length, words), default=0)
    if room >= longest_word:
        axes.set_xticks(range(len(labels)), [wrapped(name, room) for name in labels])
    elif room < 3:  # Slanted names would touch.
        axes.set_xticks(range(len(labels)), labels, rotation=90, size=7)
    else:
        lines = [wrapped(name, 30) for name in labels]
        axes.set_xticks(range(len(labels)), lines, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.xaxis.grid(False)


def make_room_for_ticks(canvas: Figure, rows: int) -> None:
    """Add the height of slanted names to each row of panels, which they would otherwise squash."""
    heights = [
        max(map(printed_length, label.get_text().splitlines()), default=0)
        * math.sin(math.radians(label.get_rotation()))
        for axes in canvas.axes
        for label in axes.get_xticklabels()
        if label.get_rotation()
    ]
    inches = min(max(heights, default=0) / _CHARACTERS_PER_INCH, 4.0)
    canvas.set_figheight(canvas.get_figheight() + rows * max(inches - 0.3, 0))
