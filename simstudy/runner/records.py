"""Collecting a task's results into the rows of its tables."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.config.scenarios import Scenario
from simstudy.core.columns import STANDARD_MEASURES, UNDEFINED, is_reserved
from simstudy.estimators.fits import Estimates
from simstudy.measures.base import SCORES, Values
from simstudy.store.rows import Labels, Rows, select, stack


class Scored(NamedTuple):
    """One estimator's fits to one batch."""

    estimates: Estimates
    scores: Floats  # A row for each of SCORES
    measures: dict[str, Values]

    @staticmethod
    def failed(rows: int, reason: str) -> "Scored":
        return Scored(Estimates.failed(rows, reason), np.full((len(SCORES), rows), np.nan), {})


class _Piece(NamedTuple):
    """The rows of one batch, replication and estimator."""

    scenarios: Ints
    replication: int
    label: int
    values: Mapping[str, Any]  # Of the columns that not every piece need have
    errors: Mapping[int, str]


class Records:
    def __init__(self, scenarios: Sequence[Scenario], missing: Mapping[str, Bools]) -> None:
        self.missing, self._scenarios = missing, scenarios
        wanted = missing.get("replications")
        self.labels: list[int] = (
            [] if wanted is None else np.flatnonzero(wanted.any(axis=0)).tolist()
        )
        self._pieces: dict[str, list[_Piece]] = {table: [] for table in missing}
        self._fits: list[Scored] = []
        self._paths: list[Sparse] = []
        self.size = 0  # Roughly, in bytes

    def add_fits(self, scenarios: Ints, replication: int, label: int, scored: Scored) -> None:
        estimates, _, values = scored
        for name, extra in estimates.extras.items():
            taken = (
                is_reserved(name) or name in scored.measures or name in self._scenarios[0].columns
            )
            values = {**values, f"own_{name}" if taken else name: extra}
        estimates.se = None  # Only the measures need these, and they are as large as X is wide.
        self._fits.append(scored)
        piece = _Piece(scenarios, replication, label, values, estimates.errors)
        self._add("replications", piece, len(estimates.sparse.coef))

    def add_diagnostics(
        self, scenarios: Ints, replication: int, values: dict[str, Values], errors: dict[int, str]
    ) -> None:
        self._add("diagnostics", _Piece(scenarios, replication, 0, values, errors))

    def add_path(self, scenario: int, replication: int, lams: Floats, coefs: Sparse) -> None:
        self._paths.append(coefs)
        piece = _Piece(np.full(len(lams), scenario), replication, 0, {"lam": lams}, {})
        self._add("paths", piece, len(coefs.coef))

    def _add(self, table: str, piece: _Piece, coefficients: int = 0) -> None:
        self._pieces[table].append(piece)
        self.size += 1500 + 100 * len(piece.scenarios) + 12 * coefficients

    def tables(self) -> dict[str, Rows]:
        tables = {}
        for table, pieces in self._pieces.items():
            if pieces:
                rows, label = self._join(table, pieces)
                rows = self._finish_fits(rows) if table == "replications" else rows
                if table == "paths":
                    rows["coef"] = Sparse.stack(self._paths)
                    del rows["error"]
                tables[table] = select(rows, self.missing[table][rows["scenario"].codes, label])
        return tables

    def _join(self, table: str, pieces: list[_Piece]) -> tuple[Rows, Ints]:
        sizes = np.array([len(piece.scenarios) for piece in pieces])
        label = np.array([piece.label for piece in pieces]).repeat(sizes)
        ids = [scenario.id for scenario in self._scenarios]
        rows: Rows = {
            "scenario": Labels(np.concatenate([piece.scenarios for piece in pieces]), ids),
            "replication": np.array([piece.replication for piece in pieces]).repeat(sizes),
        }
        first = self._scenarios[0]
        if table == "replications":
            rows["estimator"] = Labels(label, [method.label for method in first.methods])
        for name in columns_of(first, table):
            rows.setdefault(name, np.full(len(label), np.nan))
        rows.pop("support", None)
        if valued := [piece for piece in pieces if piece.values]:  # `stack` needs a key column.
            has_values = np.repeat([bool(piece.values) for piece in pieces], sizes)
            values = stack([{"replication": piece.scenarios, **piece.values} for piece in valued])
            for name in [name for name in values if name != "replication"]:
                rows.setdefault(name, np.full(len(label), np.nan))[has_values] = values[name]
        rows["error"] = _errors(pieces, sizes)
        return rows, label

    def _finish_fits(self, rows: Rows) -> Rows:
        """Add what every fit has, and blank the fits that failed."""
        estimates, scores, _ = zip(*self._fits, strict=True)
        rows |= zip(SCORES, np.concatenate(scores, axis=1), strict=True)
        for name in ("lam", "sigma_hat", "offset"):
            rows[name] = np.concatenate(list(map(attrgetter(name), estimates)))
        rows["coef"] = Sparse.stack([one.sparse for one in estimates])
        error, sparse = rows["error"], rows["coef"]
        overflowed = ~np.isfinite(rows["risk"] + rows["l2_error"]) & (error.codes < 0)
        if overflowed.any():
            error.codes[overflowed] = len(error.names)
            error.names.append("the estimate is too large to measure")
        true = np.array([np.count_nonzero(scenario.process.theta) for scenario in self._scenarios])
        rows["selected"] = sparse.sizes.astype(float)
        rows["false_positives"] = rows["selected"] - rows["true_positives"]
        complete = rows["true_positives"] == true[rows["scenario"].codes]
        rows["exact_support"] = (complete & (rows["false_positives"] == 0)).astype(float)
        if (failed := error.codes >= 0).any():
            rows["coef"] = sparse.where(~failed[sparse.owners])
            for name, column in rows.items():
                if isinstance(column, np.ndarray) and name != "replication":
                    column[failed] = np.nan
        return rows

    @staticmethod
    def failures(errors: Labels) -> list[str]:
        texts = errors.take((errors.codes >= 0).nonzero()[0]).texts()
        return [text for text in texts if text and not text.startswith(UNDEFINED)]


def _errors(pieces: list[_Piece], sizes: Ints) -> Labels:
    starts = (sizes.cumsum() - sizes).tolist()
    texts = {
        start + row: text
        for start, piece in zip(starts, pieces, strict=True)
        for row, text in piece.errors.items()
    }
    codes, labels = np.full(sizes.sum(), -1, np.int32), Labels.of(list(texts.values()))
    codes[list(texts)] = labels.codes
    return Labels(codes, labels.names)


def columns_of(scenario: Scenario, table: str) -> list[str]:
    """A table's columns, before any that a user's estimator adds."""
    if table == "replications":
        measures = [*STANDARD_MEASURES, *scenario.measures]
        return [
            "scenario",
            "replication",
            "estimator",
            *measures,
            "offset",
            "support",
            "coef",
            "error",
        ]
    if table == "diagnostics":
        return ["scenario", "replication", *scenario.diagnostics, "error"]
    return ["scenario", "replication", "lam", "support", "coef"]
