"""Designs that come from a user's file."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import numpy as np
from pydantic import PrivateAttr

from simstudy.arrays import CONSTANT, Floats
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.memo import Memo
from simstudy.core.names import listing
from simstudy.core.streams import Stream
from simstudy.core.threads import one_thread
from simstudy.data.designs import Design
from simstudy.data.models import Explicit, Model
from simstudy.data.tables.number_table import NumberTable
from simstudy.data.tables.options import TableFormat, TableOptions
from simstudy.data.tables.reader import read_table


class FromFile(TableFormat):
    """The options and the table of a component that reads a file."""

    vectors: ClassVar[tuple[str, ...]] = ("drop", "categories")
    unlisted: ClassVar[tuple[str, ...]] = ("fixed", *(set(TableOptions.model_fields) - {"drop"}))
    path: str

    def options(self) -> dict[str, Any]:
        unused = set(self.unlisted) - self.model_fields_set
        return {"path": self.path} | self.model_dump(mode="json", exclude=unused)

    def read(self, scope: Scope | None, response: str | None = None) -> NumberTable:
        path = (scope or Scope()).folder / Path(self.path).expanduser()
        try:
            table = read_table(path, self._table_options(), response)
        except InputError as error:
            raise OptionError("path", str(error)) from None
        return table._replace(notes=tuple(f"{self.path}: {note}" for note in table.notes))

    def _table_options(self) -> TableOptions:
        return TableOptions(**self.model_dump(include=set(TableOptions.model_fields)))


class _OnTable(Design):
    _table: NumberTable = PrivateAttr()

    def column_names(self) -> tuple[str, ...]:
        return self._table.names

    def notes(self) -> tuple[str, ...]:
        return self._table.notes


class RealMatrix(_OnTable):
    """Given rows, which are the same in every replication and stand for the population too."""

    path: str  # Where they come from

    def hold(self, table: NumberTable, scale: bool) -> None:
        """Take the table's columns, but for constant ones."""
        sds = table.values.std(axis=0)
        varies = sds > CONSTANT * np.abs(table.values).max(axis=0)
        if not varies.any():
            raise OptionError("path", f"{self.path}: every column is constant")
        values, names, notes = table.values[:, varies], np.array(table.names), table.notes
        if scale:
            values = (values - values.mean(axis=0)) / sds[varies]
        if not varies.all():
            notes += (
                f"{self.path}: Dropped constant columns: {listing(names[~varies].tolist())}.",
            )
        kept = tuple(names[varies].tolist())
        self._table = table._replace(names=kept, values=np.asfortranarray(values), notes=notes)

    @property
    def matrix(self) -> Floats:
        return self._table.values

    def sizes(self) -> dict[str, int]:
        n, p = self.matrix.shape
        return {"n": n, "p": p}

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        return self.matrix.T

    def covariance_times(self, vectors: Floats) -> Floats:
        fitted = vectors @ self.matrix.T
        fitted -= fitted.mean(axis=1, keepdims=True)
        return fitted @ self.matrix / fitted.shape[1]

    def variances(self, p: int) -> Floats:
        return self.matrix.var(axis=0)

    def means(self, layout: Layout) -> Floats:
        return self.matrix.mean(axis=0)


class File(FromFile, RealMatrix, TableOptions):
    """A real matrix, held fixed. Constant columns are dropped; `scale` standardises the rest."""

    kind = "file"
    scale: bool = True

    def model_post_init(self, scope: Scope | None, /) -> None:
        self.hold(self.read(scope), self.scale)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Without `keep_ids`: where that changes X it changes p, which tells scenarios apart."""
        options = self.model_dump(mode="json", exclude_defaults=True, exclude={"keep_ids", "fixed"})
        return {"kind": self.name, **options}

    def digests(self) -> dict[str, str]:
        return {self.path: self._table.digest}

    def notes_on(self, model: Model) -> tuple[str, ...]:
        if not isinstance(model, Explicit):
            return ()
        if not self.scale:
            return (f"The model's values are coefficients in the units of {self.path}.",)
        return (
            f"The model's values are coefficients of the columns of {self.path} scaled to SD 1. "
            "For the file's own units, as `fit` prints them, give the design `scale: false`, or "
            "use `data: fitted`.",
        )

    def variances(self, p: int) -> Floats:
        return np.ones(p) if self.scale else super().variances(p)

    def means(self, layout: Layout) -> Floats:
        return np.zeros(layout.p) if self.scale else super().means(layout)


class Covariance(FromFile, _OnTable):
    """Normal rows with the covariance matrix in a file."""

    kind = "covariance"
    _root: Floats = PrivateAttr()

    def model_post_init(self, scope: Scope | None, /) -> None:
        """One factorisation checks the matrix and serves every scenario, task and worker."""
        self._table = self.read(scope)
        memo = scope.memo if scope and scope.memo else Memo()
        key = "covariance root", self._table.digest, self._table_options()
        self._root = memo.shared(key, self._checked_root)

    def digests(self) -> dict[str, str]:
        return {self.path: self._table.digest}

    def _table_options(self) -> TableOptions:
        """The last row is a sum of the others whenever the last variable is, so it is data."""
        return super()._table_options().model_copy(update={"totals": False, "keep_ids": True})

    def _checked_root(self) -> Floats:
        """The symmetric root, which is unique even where eigenvalues repeat or vanish."""
        matrix, categories = self._table.values, self._table.categories
        if categories:
            self._refuse(f"column '{categories[0]}' holds text; drop it")
        if matrix.shape[0] != matrix.shape[1]:
            self._refuse(f"a covariance is square, not {matrix.shape}")
        if not np.allclose(matrix, matrix.T, rtol=1e-8, atol=1e-12 * np.abs(matrix).max()):
            self._refuse("the matrix is not symmetric")
        with one_thread():
            values, vectors = np.linalg.eigh(matrix)
            if values[0] < -1e-10 * values[-1]:
                self._refuse(f"not a covariance: an eigenvalue is {values[0]:.3g}")
            return (vectors * np.sqrt(values.clip(0))) @ vectors.T

    def _refuse(self, cause: str) -> NoReturn:
        raise OptionError("path", f"{self.path}: {cause}")

    def sizes(self) -> dict[str, int]:
        return {"p": len(self._table.values)}

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        return self._root @ stream.normal(p, n)

    def covariance_times(self, vectors: Floats) -> Floats:
        return vectors @ self._table.values

    def variances(self, p: int) -> Floats:
        return self._table.values.diagonal()
