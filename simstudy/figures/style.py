"""How figures look: told apart by colour, dash and marker at once, for any reader or printer."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from simstudy.arrays import Floats
from simstudy.core import mathematics

# Okabe and Ito's palette, which survives the common kinds of colour blindness, without its yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# From Tol's muted palette, for the eighth line and on
_MORE_COLOURS = ("#882255", "#999933", "#332288", "#44AA99", "#994F00", "#AA4499")
DASHES = ((), (5, 1.6), (5, 1.3, 1.2, 1.3), (1.2, 1.3), (9, 2), (4, 1.2, 1, 1.2, 1, 1.2))
MARKERS = "os^DvP*X<>"
GREY, SHADE = "#8C8C8C", "#E4EEDC"
ORACLE_LINE: dict[str, Any] = {"color": "#777777", "linewidth": 1.0, "zorder": 1.9, "marker": ""}
REFERENCE_LINE: dict[str, Any] = {
    "color": "black",
    "linewidth": 0.7,
    "linestyle": (0, (2, 2)),
    "zorder": 1.8,
}
NOMINAL_LINE: dict[str, Any] = REFERENCE_LINE | {"linewidth": 0.9, "linestyle": (0, (6, 2))}
NORMAL_CURVE: dict[str, Any] = {"color": "black", "linewidth": 0.9}
STANDARD_NORMAL_CURVE: dict[str, Any] = NOMINAL_LINE | {"zorder": 3}
WIDTH = 7.0  # Inches: a journal's two columns

_SETTINGS: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # Fixed, which saves measuring every tick label again
    "grid.color": "#EBEBEB",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # A label such as $x stays text.
    "text.usetex": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.hashsalt": "simstudy",
}


@contextmanager
def styled() -> Iterator[None]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def canvas(rows: int, columns: int, panel_height: float = 2.2) -> tuple[Figure, list[Axes]]:
    size = (4.8, 3.6)
    if rows * columns > 1:
        size = (max(WIDTH, 2.2 * columns), panel_height * rows + 0.7)
    figure = Figure(figsize=size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def lay_out(figure: Figure) -> None:
    """Give the panels their places."""
    FigureCanvasAgg(figure)  # Measuring text needs a backend.
    _set_formulas(figure)
    figure.align_ylabels()
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def _set_formulas(figure: Figure) -> None:
    """Matplotlib reads mathematics only in the texts that have a marked formula."""
    for axis in figure.findobj(Axis):
        if isinstance(axis.get_major_locator(), ticker.FixedLocator):
            labels = [label.get_text() for label in axis.get_majorticklabels()]
            if any(map(mathematics.has_formula, labels)):
                axis.set_ticklabels(list(map(_as_mathtext, labels)), parse_math=True)
    for text in figure.findobj(Text):
        if mathematics.has_formula(text.get_text()):
            text.set(text=_as_mathtext(text.get_text()), parse_math=True)


def _as_mathtext(text: str) -> str:
    return mathematics.rewritten(text, lambda plain: plain.replace("$", r"\$"), "${}$".format)


def colour(index: int) -> str:
    colours = COLOURS + _MORE_COLOURS
    return colours[index % len(colours)]


def line_style(index: int, variant: int | None = None) -> dict[str, Any]:
    """Lines of one `index` share colour and marker. A `variant` then sets the dashes."""
    dashes = DASHES[(index if variant is None else variant) % len(DASHES)]
    return {
        "color": colour(index),
        "marker": MARKERS[index % len(MARKERS)],
        "markersize": 3.2 if index else 5.2,  # The first still shows under an equal curve.
        "linestyle": (0, dashes) if dashes else "-",
    }


def use_log_scale(axes: Axes, name: Literal["x", "y"], values: Floats) -> None:
    """A log scale. If values lie at or near zero, it turns linear below most of them."""
    positive = values[values > 0]
    if not len(positive):
        return
    axis = axes.xaxis if name == "x" else axes.yaxis
    set_scale = axes.set_xscale if name == "x" else axes.set_yscale
    set_limits = axes.set_xlim if name == "x" else axes.set_ylim
    floor = 10 ** np.floor(np.log10(np.quantile(positive, 0.1)))
    low, high = max(positive.min(), floor), positive.max()
    reaches_zero = values.min() < floor / 3
    if reaches_zero:
        set_scale("symlog", linthresh=floor, linscale=0.35)
        set_limits(min(values.min(), 0) - 0.2 * floor, high * 1.4)
    else:
        set_scale("log")
        start, _ = axes.get_xlim() if name == "x" else axes.get_ylim()
        if start < positive.min() / 4:  # A band that nears zero would stretch the axis.
            set_limits(positive.min() / 4, None)
    set_log_ticks(axis, low, high, with_zero=reaches_zero)


def set_log_ticks(
    axis: Axis, low: float, high: float, with_zero: bool = False, sparse: bool = False
) -> None:
    """Round numbers, written out. The wider the range, the fewer in each power of ten."""
    span = (high / low) ** 2 if sparse else high / low
    steps: tuple[float, ...]
    if span < 6:
        steps = (1, 1.5, 2, 3, 5, 7)
    elif span < 40:
        steps = (1, 2, 5)
    elif span < 2000:
        steps = (1, 3)
    else:
        steps = (1,)
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    stride = 1 + len(powers) // 8  # At most eight powers get a tick.
    ticks = np.outer(powers[::stride], steps).ravel().tolist()
    axis.set_major_locator(ticker.FixedLocator([0, *ticks] if with_zero else ticks))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(ticker.FuncFormatter(_plain_number))


def _plain_number(value: float, position: int) -> str:
    return f"{value:,.0f}" if 1e4 <= value < 1e8 else f"{value:g}"
