"""Designs that come from a user's file."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from simstudy.arrays import CONSTANT, Floats
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.names import listing
from simstudy.core.streams import Stream
from simstudy.data.designs import Design
from simstudy.data.tables.number_table import NumberTable
from simstudy.data.tables.options import TableFormat, TableOptions
from simstudy.data.tables.reader import read_table


class _FromFile(Design, TableFormat):
    vectors = ("drop", "categories")
    path: str
    _table: NumberTable = PrivateAttr()

    def model_post_init(self, scope: Scope | None, /) -> None:
        try:
            path = (scope or Scope()).folder / Path(self.path).expanduser()
            self._table = self._prepare(read_table(path, self._table_options()))
        except InputError as error:
            raise OptionError("path", str(error)) from None

    def _table_options(self) -> TableOptions:
        return TableOptions(**self.model_dump(include=set(TableOptions.model_fields)))

    def _prepare(self, table: NumberTable) -> NumberTable:
        raise NotImplementedError

    def options(self) -> dict[str, Any]:
        """Each becomes a column of the results, so those for reading count only where given."""
        unused = TableOptions.model_fields.keys() - self.model_fields_set - {"drop"}
        return {"path": self.path} | self.model_dump(mode="json", exclude=unused)

    def digests(self) -> dict[str, str]:
        return {self.path: self._table.digest}

    def column_names(self) -> tuple[str, ...]:
        return self._table.names

    def notes(self) -> tuple[str, ...]:
        return tuple(f"{self.path}: {note}" for note in self._table.notes)


class File(_FromFile, TableOptions):
    """A real matrix, held fixed. Constant columns are dropped; `scale` standardises the rest."""

    kind = "file"
    fixed: ClassVar[bool] = True
    scale: bool = True

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Without `keep_ids`: where that changes X it changes p, which tells scenarios apart."""
        options = self.model_dump(mode="json", exclude_defaults=True, exclude={"keep_ids"})
        return {"kind": self.name, **options}

    def _prepare(self, table: NumberTable) -> NumberTable:
        sds = table.values.std(axis=0)
        varies = sds > CONSTANT * np.abs(table.values).max(axis=0)
        if not varies.any():
            raise InputError(f"{self.path}: every column is constant")
        values, names = table.values[:, varies], np.array(table.names)
        if self.scale:
            values = (values - values.mean(axis=0)) / sds[varies]
        notes = table.notes
        if not varies.all():
            notes += (f"Dropped constant columns: {listing(names[~varies].tolist())}.",)
        kept = tuple(names[varies].tolist())
        return table._replace(names=kept, values=np.asfortranarray(values), notes=notes)

    def sizes(self) -> dict[str, int]:
        n, p = self._table.values.shape
        return {"n": n, "p": p}

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        return self._table.values.T

    def covariance_times(self, vectors: Floats) -> Floats:
        fitted = vectors @ self._table.values.T
        fitted -= fitted.mean(axis=1, keepdims=True)
        return fitted @ self._table.values / fitted.shape[1]

    def variances(self, p: int) -> Floats:
        return np.ones(p) if self.scale else self._table.values.var(axis=0)

    def means(self, layout: Layout) -> Floats:
        return np.zeros(layout.p) if self.scale else self._table.values.mean(axis=0)


class Covariance(_FromFile):
    """Normal rows with the covariance matrix in a file."""

    kind = "covariance"

    def _table_options(self) -> TableOptions:
        """The last row is a sum of the others whenever the last variable is, so it is data."""
        return super()._table_options().model_copy(update={"totals": False, "keep_ids": True})

    def _prepare(self, table: NumberTable) -> NumberTable:
        matrix = table.values
        if table.categories:
            raise InputError(f"{self.path}: column '{table.categories[0]}' holds text; drop it")
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"{self.path}: a covariance is square, not {matrix.shape}")
        if not np.allclose(matrix, matrix.T, rtol=1e-8, atol=1e-12 * np.abs(matrix).max()):
            raise InputError(f"{self.path}: the matrix is not symmetric")
        eigenvalues = np.linalg.eigvalsh(matrix)
        if eigenvalues[0] < -1e-10 * eigenvalues[-1]:
            raise InputError(
                f"{self.path}: not a covariance: an eigenvalue is {eigenvalues[0]:.3g}"
            )
        return table

    @cached_property
    def _root(self) -> Floats:
        """The symmetric root, which is unique even where eigenvalues repeat or vanish."""
        values, vectors = np.linalg.eigh(self._table.values)
        return (vectors * np.sqrt(values.clip(0))) @ vectors.T

    def sizes(self) -> dict[str, int]:
        return {"p": len(self._table.values)}

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        return self._root @ stream.normal(p, n)

    def covariance_times(self, vectors: Floats) -> Floats:
        return vectors @ self._table.values

    def variances(self, p: int) -> Floats:
        return self._table.values.diagonal()
