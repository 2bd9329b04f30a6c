"""A last row of totals, as a spreadsheet may have below its data."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.errors import InputError
from simstudy.data.tables.cells import FileCells

_LABELS = {"total", "totals", "grand total", "sum", "mean", "average"}
_FEWEST_ROWS = 5
_SMALL_SUM = 20  # Whole numbers can add up to one this small by chance.


def check_last_label(cells: FileCells) -> None:
    first = cells.columns[0].text
    if first is None:
        return
    label = first[-1].as_py()
    is_a_level = first.index(label).as_py() < len(first) - 1  # As in good, average and poor
    if label.lower().rstrip(":") in _LABELS and not is_a_level:
        raise _question(cells)


def check_last_sums(cells: FileCells, columns: list[Floats]) -> None:
    """Ask about a last row that is the sum of the others, unless chance can explain that."""
    if len(cells.places) < _FEWEST_ROWS:
        return
    for column in columns:
        if not np.isclose(np.nansum(column[:-1]), column[-1], rtol=1e-6, atol=0):
            return
    sums = np.array([column[-1] for column in columns])
    beyond_chance = (sums != sums.round()) | (np.abs(sums) > _SMALL_SUM)
    if np.count_nonzero(beyond_chance) >= 2:
        raise _question(cells)
    if np.count_nonzero(sums) >= 2:
        cells.notes.append(
            "The last row is the sum of the others, and is read as data. Set `totals` to true "
            "to leave it out."
        )


def _question(cells: FileCells) -> InputError:
    return InputError(
        f"{cells.unit} {cells.places[-1]} holds totals or averages, it seems; set `totals` to "
        "true to leave it out, or to false if it is data"
    )
