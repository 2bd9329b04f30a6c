"""The estimators on a table in a file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.analysis.printed_tables import Rounded, Table
from simstudy.api.fitting import Fit, fit_method
from simstudy.config.fit_settings import fit_settings, method_for
from simstudy.config.nodes import Node
from simstudy.config.settings import Overrides, read_overrides
from simstudy.core import names
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.data.tables.reader import read_table
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Problem


@dataclass(frozen=True)
class TableFits:
    """Several estimators' fits to one table."""

    response: str
    names: tuple[str, ...]
    rows: int
    fits: list[Fit]
    notes: tuple[str, ...]

    def table(self, everything: bool) -> Table:
        """A column per estimator. For a reader, numbers are rounded and empty rows left out."""
        columns = {}
        for one in self.fits:
            extras = [len(one.support), one.lam, one.sigma_hat]
            columns[one.estimator] = [one.intercept, *one.coef.tolist(), *extras]
            if one.se is not None:
                columns[f"{one.estimator} se"] = [math.nan, *one.se.tolist(), *[math.nan] * 3]
        terms = ["(intercept)", *self.names, "(selected)", "(lam)", "(sigma_hat)"]
        rows = [list(row) for row in zip(terms, *columns.values(), strict=True)]
        if not everything:
            used = [True, *np.any([one.coef for one in self.fits], axis=0), True, True, True]
            rows = [[term, *map(Rounded, values)] for term, *values in compress(rows, used)]
        if any(one.unproven is not None for one in self.fits):
            flags = {
                one.estimator: int(one.unproven) for one in self.fits if one.unproven is not None
            }
            cells = [flags.get(name, math.nan) for name in columns]
            rows.append(["(unproven)", *(cells if everything else map(Rounded, cells))])
        return Table(["term", *columns], rows)

    def as_dict(self) -> dict[str, Any]:
        """By estimator."""
        return {one.estimator: self._fit_as_dict(one) for one in self.fits}

    def _fit_as_dict(self, fit: Fit) -> dict[str, Any]:
        entries = {
            "intercept": fit.intercept,
            "coef": dict(zip(self.names, fit.coef.tolist(), strict=True)),
            "selected": [self.names[column] for column in fit.support],
            "lam": fit.lam,
            "sigma_hat": fit.sigma_hat,
        }
        if fit.se is not None:
            entries["se"] = dict(zip(self.names, fit.se.tolist(), strict=True))
        if fit.unproven is not None:
            entries["unproven"] = fit.unproven
        return entries


def fit_table(
    path: Path, response: str, estimators: Sequence[str], drop: Sequence[str], overrides: Overrides
) -> TableFits:
    """Regress one column of a file on all the others."""
    settings, entries, rule = fit_settings(estimators, read_overrides(overrides))
    settings = settings.model_copy(update={"drop": (*drop, *settings.drop)})
    table = read_table(path, settings, response)
    with Node(None, str(path)).blamed():
        response = names.choose("column", response, table.names)
        if len(table.names) < 2:
            raise InputError("needs a column beside the response")
    index = table.names.index(response)
    predictors = table.names[:index] + table.names[index + 1 :]
    raw = np.delete(table.values.T, index, axis=0)
    layout = Layout(len(table.values), len(predictors), predictors)
    methods = [method_for(entry, rule, layout) for entry in entries]
    columns = Columns(raw, settings.intercept, settings.standardize, layout.names)
    problem = Problem(columns, table.values[:, index].copy()[None])
    fits = [fit_method(problem, method, settings.sigma, settings.seed) for method in methods]
    for one in fits:
        if math.isnan(one.intercept):
            raise InputError(f"{one.estimator} gives no coefficients to print")
    doubts = [
        f"{one.estimator} is unproven: a better subset may exist; raise max_nodes or lower max_size"
        for one in fits
        if one.unproven
    ]
    return TableFits(response, predictors, layout.n, fits, (*table.notes, *doubts))
