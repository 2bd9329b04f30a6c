"""The adapter for a user's whole generator of data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Floats, Sparse
from simstudy.core.errors import InputError, SimstudyError
from simstudy.core.needs import Need, in_words
from simstudy.core.signals import Signals
from simstudy.core.streams import Streams, streams_for
from simstudy.data.base import (
    TEST_ROWS,
    Data,
    Ingredients,
    NewRows,
    Population,
    Process,
    Sample,
    ranked,
)
from simstudy.usercode.plugin import Plugin

_TRIAL_DRAWS = 3  # A generator that fails on this many in a row is refused.
_OPTIONAL: tuple[Need, ...] = ("f", "theta", "sigma", "test", "validation")


class Drawn(NamedTuple):
    """What a generator returned, checked. None stands for what it does not know."""

    offers: frozenset[Need]
    rows: NewRows
    theta: Floats | None
    sigma: float | None
    test: NewRows | None
    validation: NewRows | None
    names: tuple[str, ...] | None  # Of the columns, if X is a DataFrame
    extras: dict[str, Any]


class UserData(Plugin, Data):
    """A function of `n`, `p` and `rng` that returns a dict of X, y and what else it knows."""

    supplied = ("n", "p", "rng")

    def sizes(self, scenario: Ingredients) -> dict[str, int]:
        p, n = self._trial(scenario).rows.Xt.shape
        return {"n": n, "p": p}

    def column_names(self, scenario: Ingredients) -> tuple[str, ...] | None:
        return self._trial(scenario).names

    def process(self, scenario: Ingredients, seed: int, needs: set[Need]) -> Process:
        layout = scenario.layout
        return UserProcess(
            layout=layout,
            group=(layout.n, layout.p, self.key),
            offers=self._trial(scenario).offers,
            direction=np.zeros(layout.p),
            generator=self,
            sizes=self._sizes_to_pass(scenario),
        )

    def _sizes_to_pass(self, scenario: Ingredients) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for name in ("n", "p"):
            if name not in self.wanted:
                continue
            parameter = self.parameters()[name]
            if not scenario.is_given(name) and parameter.default is parameter.empty:
                raise InputError(f"{self.name} takes `{name}`, so the config needs it")
            sizes[name] = scenario.value(name) if scenario.is_given(name) else parameter.default
        return sizes

    def _trial(self, scenario: Ingredients) -> Drawn:
        """One data set, which shows the shape of all of them. Its numbers are not kept."""

        def draw() -> Drawn:
            for replication in range(_TRIAL_DRAWS - 1):
                try:
                    return _without_numbers(self.draw(sizes, streams_for(0, replication)))
                except Exception:  # A generator may fail now and then.
                    continue
            return _without_numbers(self.draw(sizes, streams_for(0, _TRIAL_DRAWS - 1)))

        with scenario.blamed("data"):
            sizes = self._sizes_to_pass(scenario)
            return scenario.shared(("trial", self.key, *sizes.items()), draw)

    def draw(self, sizes: Mapping[str, int], streams: Streams) -> Drawn:
        # The stream ignores the options, so that their values are compared on like data.
        stream = streams.stream("data", self.name, *sizes.values())
        result = self.call({"n": lambda: sizes["n"], "p": lambda: sizes["p"]}, stream)
        result = self._as_dict(result, "its result")
        rows = self._rows(result, "", None)
        p, theta, sigma = len(rows.Xt), result.get("theta"), result.get("sigma")
        if theta is not None:
            theta = self.numbers(theta, (p,), "theta")
        if sigma is not None and (sigma := float(self.numbers(sigma, (), "sigma"))) < 0:
            raise SimstudyError(f"{self.name} returned a negative sigma")
        others = {
            key: self._rows(self._as_dict(result[key], f"`{key}`"), f"{key} ", p)
            for key in ("test", "validation")
            if result.get(key) is not None
        }
        names = tuple(map(str, result["X"].columns)) if hasattr(result["X"], "columns") else None
        extras = {key: value for key, value in result.items() if key not in ("X", "y", *_OPTIONAL)}
        known: dict[Need, Any] = {need: result.get(need) for need in _OPTIONAL}
        if "test" in others:
            known["test_f"] = self._as_dict(result["test"], "`test`").get("f")
        offers = frozenset(need for need, value in known.items() if value is not None)
        return Drawn(
            offers, rows, theta, sigma, others.get("test"), others.get("validation"), names, extras
        )

    def _as_dict(self, result: Any, what: str) -> Mapping[str, Any]:
        if isinstance(result, tuple) and len(result) == 2:
            return {"X": result[0], "y": result[1]}
        if not isinstance(result, Mapping) or "X" not in result or "y" not in result:
            found = (
                f"the keys {list(result)}"
                if isinstance(result, Mapping)
                else f"a {type(result).__name__}"
            )
            raise SimstudyError(f"{self.name}: {what} must be a dict of `X` and `y`, not {found}")
        return result

    def _rows(self, result: Mapping[str, Any], lead: str, p: int | None) -> NewRows:
        shape = np.shape(result["X"])
        if len(shape) != 2 or 0 in shape:
            raise SimstudyError(f"{self.name} returned {lead}X of shape {shape}, not a matrix")
        n, f = shape[0], result.get("f")
        X = self.numbers(result["X"], (n, p or shape[1]), f"{lead}X", order="F")
        y = self.numbers(_in_order_of(result["X"], result["y"]), (n,), f"{lead}y")
        f = (
            np.zeros(n)
            if f is None
            else self.numbers(_in_order_of(result["X"], f), (n,), f"{lead}f")
        )
        return NewRows(X.T, y[None], f[None])


def _in_order_of(X: Any, vector: Any) -> Any:
    """A Series goes with a DataFrame's rows by their labels."""
    is_labelled = hasattr(X, "reindex") and hasattr(vector, "reindex")
    return vector.reindex(X.index) if is_labelled and not vector.index.equals(X.index) else vector


def _without_numbers(drawn: Drawn) -> Drawn:
    """Every scenario's trial stays in memory, so only the shapes are kept."""

    def hollow(rows: NewRows) -> NewRows:
        return rows._replace(Xt=np.broadcast_to(0.0, rows.Xt.shape))

    test, validation = (hollow(rows) if rows else None for rows in (drawn.test, drawn.validation))
    return drawn._replace(rows=hollow(drawn.rows), test=test, validation=validation, extras={})


@dataclass(frozen=True, kw_only=True, eq=False)
class UserProcess(Process):
    generator: UserData
    sizes: dict[str, int]  # Those of n and p that it takes

    def draw_shared(self, streams: Streams) -> Drawn:
        drawn, (n, p, _) = self.generator.draw(self.sizes, streams), self.layout
        if drawn.rows.Xt.shape != (p, n):
            shape = drawn.rows.Xt.T.shape
            raise SimstudyError(f"{self.generator.name} returned X of shape {shape}, not {(n, p)}")
        if differences := sorted(drawn.offers ^ self.offers):
            raise SimstudyError(
                f"{self.generator.name} returns {in_words(differences[0])} only sometimes"
            )
        return drawn

    def population(self, processes: Sequence["UserProcess"]) -> Population:
        return _Copies(len(processes))


class _Copies(Population):
    """Scenarios with the same generator and options, which have the same data."""

    def __init__(self, count: int) -> None:
        self._count = count

    def sample(self, shared: Drawn, streams: Streams) -> Sample:
        return UserSample(shared, self._count)


class UserSample(Sample):
    def __init__(self, drawn: Drawn, count: int) -> None:
        self._drawn, self._count = drawn, count
        self.offers, self.extras = drawn.offers, drawn.extras
        self.Xt, self.Y, self.F = self._for_each(drawn.rows)
        theta = np.zeros(len(self.Xt)) if drawn.theta is None else drawn.theta
        self.thetas = theta[None].repeat(count, axis=0)
        self.totals = np.array([[theta @ theta, np.count_nonzero(theta)]] * count)
        self.sigmas = np.full(count, drawn.sigma or 0.0)
        if drawn.theta is not None:
            self.drawn_thetas = Sparse.from_dense(self.thetas)

    def _for_each(self, rows: NewRows | None) -> NewRows:
        if rows is None:
            raise SimstudyError("the generator returns no such rows")
        Y, F = (values.repeat(self._count, axis=0) for values in (rows.Y, rows.F))
        return NewRows(rows.Xt, Y, F)

    def signals(self) -> Signals:
        rankings = ranked(np.abs(self.thetas[:1]) * self.Xt.std(axis=1))
        return Signals(
            self.F[:1], rankings, np.zeros(self._count, np.int64), np.ones(self._count), self.thetas
        )

    def validation(self) -> NewRows:
        return self._for_each(self._drawn.validation)

    def test(self, rows: int = TEST_ROWS) -> NewRows:
        """As many as the generator returned."""
        return self._for_each(self._drawn.test)

    def signal_variances(self) -> Floats:
        return np.var(self.test().F, axis=1)
