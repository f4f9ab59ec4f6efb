"""The design matrix, behind the few products that fits and sandwiches need."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from tdisc.numerics.arrays import Array, blocks, bordered_gram, take_rows, with_constant
from tdisc.numerics.cholesky import jittered_inverse
from tdisc.numerics.cluster_sums import Sums
from tdisc.numerics.moments import Moments


class Matrix(ABC):
    """X, whose rows are (1, x - center). A vector theta holds an intercept, then the slopes.

    A sparse or partitioned matrix stands in by supplying these products.

    Attributes:
        center: Centring keeps the digits that a column such as a year would cancel.
        free: The columns of X that earlier ones do not explain. The others get no slope.
    """

    center: Array
    free: Array

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: slice | Array) -> "Matrix": ...

    @abstractmethod
    def __matmul__(self, theta: Array) -> Array:
        """X theta, for a vector or for vectors in columns."""

    @abstractmethod
    def sums(self, w: Array) -> Array:
        """w X, for one weight per row or for a stack of such weights."""

    @abstractmethod
    def gram(self, w: Array) -> Array:
        """X' diag(w) X. `w` may be negative."""

    @abstractmethod
    def quadratic(self, form: Array) -> Array:
        """The diagonal of X form X'."""

    @abstractmethod
    def group_sums(self, w: Array, groups: Array) -> Array:
        """w X within each group: groups by columns."""

    def compact_sums(self, w: Array, groups: Array) -> Sums:
        """`group_sums`, as a scipy.sparse array if nearly all of them are zero."""
        return self.group_sums(w, groups)

    @abstractmethod
    def group_products(self, thetas: Sums, groups: Array) -> Array:
        """Each row times its own group's row of `thetas`."""

    @abstractmethod
    def local(self) -> tuple[Array, Array]:
        """Arrays Z and A with X = Z A, where Z has only a constant and the columns that vary."""

    @property
    def width(self) -> int:
        return len(self.center) + 1

    def invert(self, gram: Array) -> Array:
        """The inverse of a Gram matrix of the free columns, and zero for the others.

        Raises:
            LinAlgError: If it is not positive definite.
        """
        if len(self.free) == len(gram):
            return jittered_inverse(gram, gram.diagonal())
        free, inverse = np.ix_(self.free, self.free), np.zeros_like(gram)
        inverse[free] = jittered_inverse(gram[free], gram.diagonal()[self.free])
        return inverse

    def invert_sum(self, gram: Array, left: Array, right: Array) -> Array:
        """`invert` for gram + left right', which is symmetric. Those two have few columns."""
        return self.invert(gram + left @ right.T)

    def runaway(self, y: Array, highest: float) -> Array:
        """A theta that is -1 on the levels where `y` is always 0, and 1 where it is `highest`.

        It is only a head start for Newton's method, so a matrix may know of no levels.
        """
        return np.zeros(self.width)

    def uncentered(self, theta: Array) -> Array:
        """The same index as an intercept and slopes of x itself. It maps columns too."""
        return np.concatenate([[theta[0] - self.center @ theta[1:]], theta[1:]])

    def involves(self, directions: Array, sd: Array) -> Array:
        """Whether the intercept, and each slope, moves along any of these columns of thetas."""
        sizes = np.abs(self.uncentered(directions)) * np.append(1, sd)[:, None]
        return (sizes > 1e-5 * sizes[1:].max(axis=0, initial=0)).any(axis=1)

    def centered(self, intercept: float, coef: Array) -> Array:
        return np.append(intercept + self.center @ coef, coef)


@dataclass(frozen=True, eq=False)
class Dense(Matrix):
    """X for a column-major `x`, which is never copied whole."""

    x: Array
    center: Array
    free: Array

    @classmethod
    def of(cls, x: Array, moments: Moments) -> "Dense":
        return cls(x, moments.mean, np.append(0, moments.independent + 1))

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Array) -> "Dense":
        return replace(self, x=self.x[rows] if isinstance(rows, slice) else take_rows(self.x, rows))

    def __matmul__(self, theta: Array) -> Array:
        index = (theta[1:].T @ self.x.T).T
        index += theta[0] - self.center @ theta[1:]
        return index

    def sums(self, w: Array) -> Array:
        if w.ndim > 1 and len(w) < 4:  # BLAS is slow on a product with so few rows
            return np.array([self.sums(row) for row in w])
        total = w.sum(axis=-1, keepdims=True)
        return np.concatenate([total, w @ self.x - total * self.center], axis=-1)

    def gram(self, w: Array) -> Array:
        return bordered_gram(self.x, w, self.center)

    def quadratic(self, form: Array) -> Array:
        values = np.empty(len(self))
        for block in blocks(*self.x.shape):
            columns = with_constant(self.x[block], self.center)
            np.einsum("ij,ij->j", form @ columns, columns, out=values[block])
        return values

    def group_sums(self, w: Array, groups: Array) -> Array:
        sums = np.array([np.bincount(groups, w), *(np.bincount(groups, w * x) for x in self.x.T)])
        sums[1:] -= np.outer(self.center, sums[0])
        return sums.T

    def group_products(self, thetas: Array, groups: Array) -> Array:
        values = (thetas[:, 0] - thetas[:, 1:] @ self.center)[groups]
        for column, slopes in zip(self.x.T, np.ascontiguousarray(thetas.T[1:]), strict=True):
            values += column * slopes[groups]
        return values

    def local(self) -> tuple[Array, Array]:
        varying = np.flatnonzero(np.ptp(self.x, axis=0))
        lift = np.zeros((len(varying) + 1, self.width))
        lift[0] = np.append(1, self.x[0] - self.center)
        lift[np.arange(1, len(lift)), varying + 1] = 1
        return np.column_stack([np.ones(len(self)), self.x[:, varying] - self.x[0, varying]]), lift
