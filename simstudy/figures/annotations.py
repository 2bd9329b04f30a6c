"""The words and lines around the data that several kinds of figure share."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.analysis.summary import Estimate
from simstudy.figures import style

_CHARACTERS_PER_INCH = 13


def left_out_note(rows: Iterable[Estimate]) -> str:
    """Empty unless some of these estimates leave replications out."""
    worst = max(rows, key=lambda row: row.failed, default=None)
    if worst is None or not worst.failed:
        return ""
    return (
        f"Leaves out up to {worst.failed:,} of {worst.failed + worst.replications:,} replications"
    )


def add_notes(axes: Axes, notes: Sequence[str], at_top: bool = False) -> None:
    """Small print in a right-hand corner of the panel."""
    text = "\n".join(filter(None, notes))
    if not text:
        return
    height, edge = (0.98, "top") if at_top else (0.02, "bottom")
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    axes.text(0.98, height, text, transform=axes.transAxes, ha="right", va=edge, size=6, bbox=box)


def add_footnote(canvas: Figure, sentences: Sequence[str]) -> None:
    if text := " ".join(filter(None, sentences)):
        canvas.supxlabel(textwrap.fill(text, round(17 * canvas.get_figwidth())), size=7)


def add_title(axes: Axes, title: str, across: int) -> None:
    """Wrapped to the width of one of `across` panels."""
    inches = axes.figure.bbox.width / axes.figure.dpi
    width = round(_CHARACTERS_PER_INCH * inches / across) - 3
    axes.set_title("\n".join(textwrap.fill(line, width) for line in title.splitlines()))


def add_references(axes: Axes, values: Sequence[float], vertical: bool = False) -> None:
    for value in values:
        if vertical:
            axes.axvline(value, **style.REFERENCE_LINE)
        else:
            axes.axhline(value, **style.REFERENCE_LINE)


def add_legend(canvas: Figure, handles: dict[str, Any]) -> None:
    """Below the panels, in as few rows as fit."""
    inches = sorted((0.62 + 0.064 * len(name) for name in handles), reverse=True)
    most_in_a_row = max(int(np.count_nonzero(np.cumsum(inches) <= canvas.get_figwidth())), 1)
    rows = math.ceil(len(handles) / most_in_a_row)
    canvas.set_figheight(canvas.get_figheight() + 0.18 * (rows - 1))
    across = math.ceil(len(handles) / rows)
    canvas.legend(
        handles.values(), handles, loc="outside lower center", ncols=across, columnspacing=1.2
    )


def name_x_ticks(axes: Axes, names: list[str]) -> None:
    """Names at 0, 1, 2 and so on: wrapped if their words fit side by side, and else slanted."""
    panel_width, figure = axes.get_position().width, axes.figure
    room = int(_CHARACTERS_PER_INCH * panel_width * figure.bbox.width / figure.dpi / len(names))
    longest_word = max((len(word) for name in names for word in name.split()), default=0)
    if room >= longest_word:
        axes.set_xticks(range(len(names)), [textwrap.fill(name, max(room, 1)) for name in names])
    else:
        lines = [textwrap.fill(name, 20, break_long_words=False) for name in names]
        axes.set_xticks(range(len(names)), lines, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.xaxis.grid(False)
