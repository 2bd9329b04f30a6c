"""The array types that every stage exchanges."""

import ctypes
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

WIDTH = 8  # Numbers per vector instruction. Rows are padded with zeros to a multiple of it.
CONSTANT = 1e-13  # A column whose SD is at most this share of its largest value is constant.


def padded(count: int, multiple: int = WIDTH) -> int:
    return (count + multiple - 1) // multiple * multiple


def aligned(*shape: int) -> Floats:
    """An uninitialised array that starts on a cache line, which doubles the speed of loads."""
    size = prod(shape)
    buffer = np.empty(size + WIDTH)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))
    start = (WIDTH - address // buffer.itemsize) % WIDTH
    return buffer[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> Floats:
    array = aligned(*shape)
    array.fill(0.0)
    return array


class Sparse(NamedTuple):
    """Sparse rows: row i has `coef[indptr[i]:indptr[i + 1]]` at those entries of `support`."""

    indptr: Ints
    support: Ints
    coef: Floats

    @staticmethod
    def allocate(rows: int, entries: int) -> "Sparse":
        return Sparse(np.zeros(rows + 1, np.int64), np.empty(entries, np.int32), np.empty(entries))

    @staticmethod
    def from_dense(matrix: Floats) -> "Sparse":
        rows, support = (matrix != 0).nonzero()
        indptr = rows.searchsorted(np.arange(len(matrix) + 1))
        return Sparse(indptr, support.astype(np.int32), matrix[rows, support])

    @staticmethod
    def of_supports(supports: "list[Ints]") -> "Sparse":
        """Lists of columns, with no coefficients."""
        indptr = _pointers(np.array([len(support) for support in supports]))
        return Sparse(indptr, np.concatenate(supports).astype(np.int32), np.empty(0))

    @staticmethod
    def stack(parts: "list[Sparse]") -> "Sparse":
        indptrs, supports, coefs = zip(*parts, strict=True)
        # Differencing all the pointers at once gives a false size wherever two parts meet.
        joints = np.cumsum([len(indptr) for indptr in indptrs[:-1]], dtype=int) - 1
        sizes = np.delete(np.diff(np.concatenate(indptrs)), joints)
        return Sparse(_pointers(sizes), np.concatenate(supports), np.concatenate(coefs))

    @property
    def sizes(self) -> Ints:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def owners(self) -> Ints:
        """The row that each entry belongs to."""
        return np.arange(len(self.indptr) - 1).repeat(self.sizes)

    def trimmed(self) -> "Sparse":
        """Without the room that no row has used."""
        used = self.indptr[-1]
        return Sparse(self.indptr, self.support[:used], self.coef[:used])

    def row(self, index: int) -> tuple[Ints, Floats]:
        entries = slice(self.indptr[index], self.indptr[index + 1])
        return self.support[entries], self.coef[entries]

    def take(self, rows: Ints | slice) -> "Sparse":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self.indptr) - 1)
            indptr = self.indptr[start : stop + 1]
            entries = slice(indptr[0], indptr[-1])
            return Sparse(indptr - indptr[0], self.support[entries], self.coef[entries])
        sizes = self.sizes[rows]
        indptr = _pointers(sizes)
        shifts = self.indptr[rows] - indptr[:-1]  # From each row's new start to its old one
        entries = shifts.repeat(sizes) + np.arange(indptr[-1])
        return Sparse(indptr, self.support[entries], self.coef[entries])

    def where(self, stays: Bools) -> "Sparse":
        """With only the marked entries."""
        entries = stays.nonzero()[0]
        return Sparse(entries.searchsorted(self.indptr), self.support[entries], self.coef[entries])

    def in_order(self) -> "Sparse":
        """With each row's entries sorted by column."""
        order = np.lexsort((self.support, self.owners))
        return Sparse(self.indptr, self.support[order], self.coef[order])

    def to_dense(self, columns: int) -> Floats:
        matrix = np.zeros((len(self.indptr) - 1, columns))
        matrix[self.owners, self.support] = self.coef
        return matrix


def _pointers(sizes: Ints) -> Ints:
    indptr = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=indptr[1:])
    return indptr
