"""The lasso path of each scenario's first data set."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simstudy.analysis import scenario_sets
from simstudy.analysis.bias import theta_of
from simstudy.analysis.printed_tables import Estimated
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.source import Source, present
from simstudy.store.reading import CELL, windows
from simstudy.store.rows import select

_MOST_PANELS, _MOST_LABELS = 12, 15
_SMALLEST_SHOWN = 1e-3  # As a share of the largest penalty


def draw_paths(source: Source, figure: FigureSpec) -> Figure | None:
    manifest = source.manifest
    stored = next(windows(source.folder, manifest, "paths", 1), None)
    wanted = scenario_sets.matching(manifest.scenarios, figure.where)
    scenarios = wanted[:_MOST_PANELS]
    numbers = [manifest.ids.index(row["scenario"]) for row in scenarios]
    numbers = [number for number in numbers if stored and number in stored[CELL]]
    if stored is None or not numbers:
        return None
    across = min(figure.across, len(numbers))
    canvas, all_axes = style.canvas(math.ceil(len(numbers) / across), across, 2.5)
    columns = scenario_sets.distinguishing(scenarios, manifest.axes)
    directions, wording = source.folder.directions(), source.wording(figure)
    for index, (axes, number) in enumerate(zip(all_axes, numbers, strict=False)):
        row, path = manifest.scenarios[number], select(stored, stored[CELL] == number)
        _draw(
            axes,
            path["lam"],
            path["coef"].to_dense(row["p"]),
            theta_of(manifest, directions, number),
        )
        lines = [wording.scenario(row, columns)]
        for measure in present(figure.measures or ["recoverable"], manifest.diagnostics):
            if found := source.means.get((row["scenario"], "", measure)):
                value = Estimated(found.estimate, found.mcse)
                lines.append(
                    f"{wording.heading(measure)} = {value}, {found.replications:,} data sets"
                )
        axes.set_title("\n".join(filter(None, lines)))
        if index + across >= len(numbers):  # No panel is below this one.
            axes.set_xlabel("Penalty λ")
        if index % across == 0:
            axes.set_ylabel("Coefficient")
    for axes in all_axes[len(numbers) :]:
        axes.remove()
    key = {
        "True variables": Line2D([], [], color=style.COLOURS[0]),
        "First wrong one": Line2D([], [], color="black", linewidth=0.9),
        "Others": Line2D([], [], color=style.GREY, linewidth=0.5),
        "Right model (first data set)": Patch(color=style.SHADE),
    }
    canvas.legend(key.values(), key, loc="outside lower center", ncols=2 * across, handlelength=2)
    annotations.add_footnote(canvas, [annotations.panels_note(len(scenarios), len(wanted))])
    return canvas


def right_stretches(lams: Floats, coefs: Floats, theta: Floats) -> list[tuple[float, float]]:
    """The ranges of the penalty over which every sign is right."""
    between_knots = (coefs[1:] + coefs[:-1]) / 2
    right = (np.sign(between_knots) == np.sign(theta)).all(axis=1)
    return [(lams[knot + 1], lams[knot]) for knot in np.flatnonzero(right)]


def _draw(axes: Axes, lams: Floats, coefs: Floats, theta: Floats) -> None:
    top = lams[0] or 1.0
    stretches = right_stretches(lams, coefs, theta)
    # The axis goes on far enough to show each stretch.
    low = min([top * _SMALLEST_SHOWN, *(high / 3 for _, high in stretches)])
    # Straight in the penalty is curved on a log axis, so points are added between the knots.
    grid = np.unique(np.concatenate([np.geomspace(low, 1.15 * top, 150), lams[lams > low]]))
    shown = np.flatnonzero(coefs.any(axis=0) | (theta != 0))
    curves = {j: np.interp(grid, lams[::-1], coefs[::-1, j]) for j in shown}
    wrong = [j for j in curves if theta[j] == 0 and curves[j].any()]
    # The grid rises, so the first to enter the path is the last to be non-zero on it.
    first = max(wrong, key=lambda j: curves[j].nonzero()[0][-1], default=None)
    faint = [np.column_stack([grid, curves[j]]) for j in wrong if j != first]
    axes.add_collection(LineCollection(faint, colors=style.GREY, linewidths=0.4))
    labelled = []
    largest_first = np.argsort(-np.abs(theta), kind="stable")
    true_columns = [j for j in largest_first if theta[j] != 0]
    for index, j in enumerate(true_columns):
        # The last colour is black, which is kept for the first wrong variable.
        look: dict[str, Any] = style.line_style(index % (len(style.COLOURS) - 1))
        look |= {"marker": "", "linewidth": 1.5}
        axes.plot(grid, curves[j], zorder=3, **look)
        if index < _MOST_LABELS:
            labelled.append((curves[j][0], f"X{j + 1}", look["color"]))
    if first is not None:
        axes.plot(grid, curves[first], color="black", linewidth=0.9)
        labelled.append((curves[first][0], f"X{first + 1}", "black"))
    for start, end in stretches:
        axes.axvspan(max(start, low), end, color=style.SHADE, linewidth=0, zorder=0)
    style.use_log_scale(axes, "x", np.array([low, low, top]))
    axes.set_xlim(1.15 * top, low)
    axes.grid(False)
    _label_ends(axes, labelled)


def _label_ends(axes: Axes, labels: list[tuple[float, str, str]]) -> None:
    """Beside the end of each curve, moved up where two would overlap."""
    low, high = axes.get_ylim()
    height = -math.inf
    for value, text, colour in sorted(labels):
        height = max(value, height + 0.06 * (high - low))
        axes.text(
            1.01, height, text, color=colour, va="center", transform=axes.get_yaxis_transform()
        )
