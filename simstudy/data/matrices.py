"""Designs that come from a user's file."""

from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import PrivateAttr

from simstudy.arrays import CONSTANT, Floats
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.names import listing
from simstudy.core.streams import Stream
from simstudy.core.tables import Table, read_table
from simstudy.data.designs import Design


class _FromFile(Design):
    vectors = ("drop",)
    path: str
    drop: tuple[str, ...] = ()
    _table: Table = PrivateAttr()

    def model_post_init(self, scope: Scope | None, /) -> None:
        try:
            path = (scope or Scope()).folder / Path(self.path).expanduser()
            self._table = self._prepare(read_table(path, self.drop))
        except InputError as error:
            raise OptionError("path", str(error)) from None

    def _prepare(self, table: Table) -> Table:
        raise NotImplementedError

    def digests(self) -> dict[str, str]:
        return {self.path: self._table.digest}

    def column_names(self) -> tuple[str, ...]:
        return self._table.names

    def notes(self) -> tuple[str, ...]:
        return tuple(f"{self.path}: {note}" for note in self._table.notes)


class File(_FromFile):
    """A real matrix, held fixed. Constant columns are dropped; `scale` standardises the rest."""

    kind = "file"
    fixed: ClassVar[bool] = True
    scale: bool = True

    def _prepare(self, table: Table) -> Table:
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
        return Table(tuple(names[varies].tolist()), np.asfortranarray(values), table.digest, notes)

    def sizes(self) -> dict[str, int]:
        return dict(zip("np", self._table.values.shape, strict=True))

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

    def _prepare(self, table: Table) -> Table:
        matrix = table.values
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
