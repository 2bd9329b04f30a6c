"""The estimators on a table in a file."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.analysis.printed_tables import Rounded, Table
from simstudy.api.fitting import Fit, fit_method
from simstudy.arrays import Bools, Floats
from simstudy.config.fit_settings import fit_settings, method_for
from simstudy.config.labelled_lists import Entry
from simstudy.config.nodes import Node
from simstudy.config.settings import Overrides, read_overrides
from simstudy.core import names
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.data.tables.reader import read_table
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Intervals
from simstudy.estimators.problem import Problem

_TO_USE_SIGMA = "set penalty.sigma, inference.sigma or estimator.sigma to known"


@dataclass(frozen=True)
class TableFits:
    """Several estimators' fits to one table."""

    response: str
    names: tuple[str, ...]
    rows: int
    fits: list[Fit]
    notes: tuple[str, ...]

    def table(self, everything: bool) -> Table:
        """A column per estimator, and after it those of its intervals.

        For a reader, numbers are rounded, and empty rows and columns are left out.
        """
        closing = self._closing_rows()
        header, columns = ["term"], []
        for one in self.fits:
            header.append(one.estimator)
            numbers = [_closing_numbers(one).get(name, math.nan) for name in closing]
            columns.append([one.intercept, *one.coef.tolist(), *numbers])
            for name, values in _beside_coef(one).items():
                if everything or not np.isnan(values).all():
                    header.append(f"{one.estimator} {name}" if everything else name)
                    columns.append([math.nan, *values.tolist(), *[math.nan] * len(closing)])
        terms = ["(intercept)", *self.names, *(f"({name})" for name in closing)]
        rows = [list(row) for row in zip(terms, *columns, strict=True)]
        if not everything:
            used = [True, *np.any([_is_shown(one) for one in self.fits], axis=0)]
            used += [True] * len(closing)
            rows = [[term, *map(Rounded, values)] for term, *values in compress(rows, used)]
        return Table(header, rows)

    def _closing_rows(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.fits for name in _closing_numbers(one)))

    def interval_notes(self) -> list[str]:
        """What each estimator's intervals are for, and what may be wrong with them."""
        return [
            f"{one.estimator}: {_intervals_in_words(one)}."
            for one in self.fits
            if one.intervals_for
        ]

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
        if fit.intervals_for:
            for name in Intervals._fields:
                values = map(_for_json, getattr(fit, name).tolist())
                entries[name] = dict(zip(self.names, values, strict=True))
            entries |= {
                "level": fit.level,
                "intervals_for": fit.intervals_for,
                "caveat": fit.caveat,
            }
        if fit.ridge is not None:
            entries["ridge"] = fit.ridge
        if fit.unproven is not None:
            entries["unproven"] = fit.unproven
        return entries


def _closing_numbers(fit: Fit) -> dict[str, float]:
    numbers = {"selected": len(fit.support), "lam": fit.lam, "sigma_hat": fit.sigma_hat}
    if fit.ridge is not None:
        numbers["ridge"] = fit.ridge
    if fit.unproven is not None:
        numbers["unproven"] = int(fit.unproven)
    return numbers


def _beside_coef(fit: Fit) -> dict[str, Floats]:
    """Its intervals, and its selection if the coefficients do not show that."""
    columns = {name: getattr(fit, name) for name in Intervals._fields if fit.intervals_for}
    if fit.selected is not None and not np.array_equal(fit.selected, fit.coef != 0):
        columns["selected"] = fit.selected.astype(int)
    return columns


def _is_shown(fit: Fit) -> Bools:
    """Marks the columns that the fit has something to say about."""
    said = [np.nan_to_num(values) != 0 for values in _beside_coef(fit).values()]
    return np.any([fit.coef != 0, *said], axis=0).astype(bool)


def _for_json(number: float) -> float | str:
    """JSON has no infinite number, and null means that there is no interval."""
    return json.dumps(number) if math.isinf(number) else number


def _intervals_in_words(fit: Fit) -> str:
    if all(np.isnan(getattr(fit, name)).all() for name in Intervals._fields):
        if not len(fit.support):
            return "no intervals, since it selected no column"
        return "no intervals; they need columns that are not collinear, and an estimate of sigma"
    subject = "the true coefficients"
    if fit.intervals_for == "projection":
        subject = "the projection: the coefficients of the true mean on the selected columns"
    if fit.rows is not None:
        subject += (
            f", over the {np.count_nonzero(fit.rows)} rows that had no part in selecting them"
        )
    what = "inference"
    if fit.level and fit.lower is not None and not np.isnan(fit.lower).all():
        what = f"{100 * fit.level:g}% intervals"
    return f"{what} for {subject}" + (f"; {fit.caveat}" if fit.caveat else "")


def _require_target(entry: Entry) -> None:
    """A study's first column is its own choice, but a table's is there by chance."""
    kind = entry.spec.builtin
    if kind and "target" in kind.model_fields and "target" not in entry.spec.options:
        entry.spec.kind.fail(
            f"{kind.kind} needs the column whose effect it is to estimate: add --set target=COLUMN"
        )


def fit_table(
    path: Path, response: str, estimators: Sequence[str], drop: Sequence[str], overrides: Overrides
) -> TableFits:
    """Regress one column of a file on all the others."""
    settings, entries, rule = fit_settings(estimators, read_overrides(overrides))
    for entry in entries:
        _require_target(entry)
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
    if settings.sigma is not None and not any(
        "sigma" in method.estimator.needs(method.penalty) for method in methods
    ):
        doubts.append("sigma is not used, since nothing has `sigma: known`; " + _TO_USE_SIGMA)
    return TableFits(response, predictors, layout.n, fits, (*table.notes, *doubts))
