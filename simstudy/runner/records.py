"""Collecting a task's results into the rows of its tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.config.scenarios import Scenario
from simstudy.core.columns import STANDARD_MEASURES, UNDEFINED, is_reserved
from simstudy.estimators.fits import Estimates
from simstudy.measures.base import Values
from simstudy.store.rows import Labels, Rows, select, stack


class _Piece(NamedTuple):
    """The rows of one batch, replication and estimator."""

    scenarios: Ints
    replication: int
    label: int
    values: Mapping[str, Any]
    errors: Mapping[int, str]


class Records:
    def __init__(self, scenarios: Sequence[Scenario], missing: Mapping[str, Bools]) -> None:
        self.missing, self._scenarios = missing, scenarios
        wanted = missing.get("replications")
        self.labels: list[int] = (
            [] if wanted is None else np.flatnonzero(wanted.any(axis=0)).tolist()
        )
        self._pieces: dict[str, list[_Piece]] = {table: [] for table in missing}
        self._coefs: dict[str, list[Sparse]] = {table: [] for table in missing}
        self.size = 0  # Roughly, in bytes

    def add_fits(
        self,
        scenarios: Ints,
        replication: int,
        label: int,
        estimates: Estimates,
        measures: dict[str, Values],
    ) -> None:
        values = {
            "lam": estimates.lam,
            "sigma_hat": estimates.sigma_hat,
            "offset": estimates.offset,
        }
        for name, extra in estimates.extras.items():
            taken = is_reserved(name) or name in measures or name in self._scenarios[0].columns
            values[f"own_{name}" if taken else name] = extra
        piece = _Piece(scenarios, replication, label, values | measures, estimates.errors)
        sparse = estimates.sparse
        # The copy frees the solver's buffer, which has room for the largest possible model.
        self._add(
            "replications", piece, Sparse(sparse.indptr, sparse.support.copy(), sparse.coef.copy())
        )

    def add_diagnostics(
        self, scenarios: Ints, replication: int, values: dict[str, Values], errors: dict[int, str]
    ) -> None:
        self._add("diagnostics", _Piece(scenarios, replication, 0, values, errors))

    def add_path(self, scenario: int, replication: int, lams: Floats, coefs: Sparse) -> None:
        self._add(
            "paths", _Piece(np.full(len(lams), scenario), replication, 0, {"lam": lams}, {}), coefs
        )

    def _add(self, table: str, piece: _Piece, sparse: Sparse | None = None) -> None:
        self._pieces[table].append(piece)
        self.size += 1500 + 100 * len(piece.scenarios)
        if sparse is not None:
            self._coefs[table].append(sparse)
            self.size += 12 * len(sparse.coef)

    def tables(self) -> dict[str, Rows]:
        tables = {}
        for table, pieces in self._pieces.items():
            if pieces:
                rows, label = self._join(table, pieces)
                rows = self._finish_fits(rows) if table == "replications" else rows
                if table == "paths":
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
        values = stack([{"replication": piece.scenarios, **piece.values} for piece in pieces])
        rows |= {
            name: column.astype(float) for name, column in values.items() if name != "replication"
        }
        if self._coefs[table]:
            rows["coef"] = Sparse.stack(self._coefs[table])
        rows["error"] = _errors(pieces, sizes)
        return rows, label

    def _finish_fits(self, rows: Rows) -> Rows:
        """Add the measures that follow from the others, and blank the fits that failed."""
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
