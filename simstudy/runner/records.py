"""Collecting a task's results into the rows of its tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.config.result_columns import STANDARD_MEASURES, is_reserved
from simstudy.config.scenarios import Scenario
from simstudy.core.result_names import UNDEFINED
from simstudy.estimators.estimates import Estimates
from simstudy.measures.base import Values
from simstudy.measures.scores import Scores
from simstudy.runner.batch_measures import Measured
from simstudy.runner.gaps import Gap
from simstudy.store.rows import LISTS, Labels, Rows, length, select

_BYTES_PER_PIECE, _BYTES_PER_ROW, _BYTES_PER_COEFFICIENT = 2000, 100, 12


class Piece(NamedTuple):
    """The rows that one batch adds to a table, for one replication and estimator."""

    scenarios: Ints  # Each row's place among the task's scenarios
    replication: int
    label: int  # The estimator's place; 0 in a table with no estimators
    measured: Measured
    errors: Mapping[int, str]  # By row
    warnings: Mapping[int, str]
    lists: Mapping[str, Sparse | None]  # Such as `coef`


class Records:
    """The rows of one task. `missing` says, for each table, which of them to keep."""

    def __init__(self, scenarios: Sequence[Scenario], missing: Mapping[str, Bools]) -> None:
        self.missing, self._scenarios = missing, scenarios
        self.labels: list[int] = []  # The places of the estimators to fit
        if "replications" in missing:
            self.labels = np.flatnonzero(missing["replications"].any(axis=0)).tolist()
        self._pieces: dict[str, list[Piece]] = {table: [] for table in missing}
        self.gaps: set[Gap] = set()
        self.size = 0  # Roughly, in bytes

    def add(self, table: str, piece: Piece) -> None:
        self._pieces[table].append(piece)
        self.size += _BYTES_PER_PIECE + _BYTES_PER_ROW * len(piece.scenarios)
        for sparse in piece.lists.values():
            if sparse is not None:
                self.size += _BYTES_PER_COEFFICIENT * len(sparse.coef)

    def add_failure(self, scenarios: Ints, replication: int, reason: str) -> None:
        """In place of every row of these scenarios."""
        errors, nothing = dict.fromkeys(range(len(scenarios)), reason), Measured({})
        for label in self.labels:
            self.add("replications", Piece(scenarios, replication, label, nothing, errors, {}, {}))
        if "diagnostics" in self.missing:
            self.add("diagnostics", Piece(scenarios, replication, 0, nothing, errors, {}, {}))

    def own_numbers(self, estimates: Estimates) -> dict[str, Floats]:
        """What a fit reports beside its measures, under names that no other column has."""
        values, first = {"offset": estimates.offset}, self._scenarios[0]
        for name, extra in estimates.extras.items():
            is_taken = is_reserved(name) or name in first.measures or name in first.settings
            values[f"own_{name}" if is_taken else name] = extra
        return values

    def tables(self) -> dict[str, Rows]:
        return {
            table: self._joined(table, pieces) for table, pieces in self._pieces.items() if pieces
        }

    def _joined(self, table: str, pieces: list[Piece]) -> Rows:
        first, sizes = self._scenarios[0], np.array([len(piece.scenarios) for piece in pieces])
        scenario = np.concatenate([piece.scenarios for piece in pieces])
        label = np.array([piece.label for piece in pieces]).repeat(sizes)
        found: Rows = _numbers(pieces, sizes)
        found["scenario"] = Labels(scenario, [one.id for one in self._scenarios])
        found["replication"] = np.array([piece.replication for piece in pieces]).repeat(sizes)
        names = [name for name in columns_of(first, table) if name != "support"]
        if "estimator" in names:
            found["estimator"] = Labels(label, [method.label for method in first.methods])
        for name in LISTS:
            if name in names or any(piece.lists.get(name) for piece in pieces):
                found[name] = Sparse.stack([_list_of(piece, name) for piece in pieces])
        if "error" in names:
            found["error"] = _texts([piece.errors for piece in pieces], sizes)
        if any(piece.warnings for piece in pieces):
            found["warning"] = _texts([piece.warnings for piece in pieces], sizes)
        rows = {name: found.get(name, np.full(len(label), np.nan)) for name in names} | found
        if table == "replications":
            _blank_failures(rows)
        return select(rows, self.missing[table][scenario, label])


def _list_of(piece: Piece, name: str) -> Sparse:
    return piece.lists.get(name) or Sparse.allocate(len(piece.scenarios), 0)


def _numbers(pieces: list[Piece], sizes: Ints) -> dict[str, Floats]:
    """The numeric columns, with NaN for the rows of a piece that lacks one."""
    alike: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for place, piece in enumerate(pieces):
        alike[piece.measured.columns].append(place)
    columns: dict[str, Floats] = defaultdict(lambda: np.full(sizes.sum(), np.nan))
    for places in alike.values():
        has_them = np.isin(np.arange(len(pieces)), places).repeat(sizes)
        for name, values in _joined_values([pieces[place].measured for place in places]).items():
            columns[name][has_them] = values
    return dict(columns)


def _joined_values(parts: list[Measured]) -> dict[str, Values]:
    """Of parts that have the same columns."""
    first = parts[0]
    values: dict[str, Any] = {}
    if first.later:
        scores = Scores.joined([part.scores for part in parts if part.scores])
        values = {measure.kind: measure.of_scores(scores) for measure in first.later}
    for name in first.values:
        values[name] = np.concatenate([part.values[name] for part in parts])
    return values


def _texts(by_piece: list[Mapping[int, str]], sizes: Ints) -> Labels:
    """One column from each piece's texts by row."""
    starts = (sizes.cumsum() - sizes).tolist()
    texts = {
        start + row: text
        for start, by_row in zip(starts, by_piece, strict=True)
        for row, text in by_row.items()
    }
    codes, labels = np.full(sizes.sum(), -1, np.int32), Labels.of(list(texts.values()))
    codes[list(texts)] = labels.codes
    return Labels(codes, labels.names)


def _blank_failures(rows: Rows) -> None:
    """A fit that failed, or whose errors overflowed, keeps no numbers."""
    error = rows["error"]
    errors = [rows[name] for name, kind in STANDARD_MEASURES.items() if kind.is_error]
    overflowed = np.isinf(errors).any(axis=0) & (error.codes < 0)
    if overflowed.any():
        error.codes[overflowed] = len(error.names)
        error.names.append("the estimate is too large to measure")
    failed = error.codes >= 0
    if failed.any():
        for name, column in rows.items():
            if isinstance(column, Sparse):
                rows[name] = column.where(~failed[column.owners])
            elif isinstance(column, np.ndarray) and name != "replication":
                column[failed] = np.nan


class RowCounts(NamedTuple):
    """What a task's rows came to. The names are estimators' labels, and `diagnostics`."""

    rows: int
    failed: int
    first_errors: dict[str, str]
    succeeded: set[str]


def count_rows(tables: Mapping[str, Rows]) -> RowCounts:
    count, failed, first_errors, succeeded = 0, 0, dict[str, str](), set[str]()
    for table, rows in tables.items():
        if "error" not in rows:
            continue
        error = rows["error"]
        owner = rows.get("estimator", Labels(np.zeros(length(rows), np.int32), [table]))
        is_failure = error.where(lambda text: not text.startswith(UNDEFINED))
        count, failed = count + length(rows), failed + int(is_failure.sum())
        succeeded |= set(owner.take(~is_failure).present())
        for row in np.flatnonzero(is_failure):
            first_errors.setdefault(owner.names[owner.codes[row]], error.names[error.codes[row]])
    return RowCounts(count, failed, first_errors, succeeded)


def columns_of(scenario: Scenario, table: str) -> list[str]:
    """A table's columns, before any that a user's code adds."""
    keys = ["scenario", "replication"]
    if table == "replications":
        return [*keys, "estimator", *scenario.measures, "offset", "support", "coef", "error"]
    if table == "diagnostics":
        return [*keys, *scenario.diagnostics, "error"]
    return [*keys, "lam", "support", "coef"]
