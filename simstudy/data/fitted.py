"""Data simulated from one's own fit to one's own table, in the table's units."""

import hashlib
import math
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr, field_validator

from simstudy.arrays import Floats
from simstudy.core import names
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.core.streams import Streams
from simstudy.data.base import Data, Ingredients, Process, RealFit
from simstudy.data.file_designs import FromFile, RealMatrix
from simstudy.data.linear import LinearParts, linear_process
from simstudy.data.noise import Noise, Normal
from simstudy.data.tables.options import TableOptions


class Fitted(FromFile, Data, TableOptions):
    """A real X, with an estimator's fit to the real response as the truth."""

    kind = "fitted"
    uses = ("C", "sigma", "snr")
    response: str
    estimator: Any = "post_lasso"
    noise: Literal["normal", "residuals"] = "normal"

    @field_validator("estimator", mode="after")
    @classmethod
    def _is_written_out(cls, estimator: Any) -> Any:
        if not isinstance(estimator, str | dict):
            raise InputError("needs a name, file.py:name, or a mapping of `kind` and options")
        return estimator

    _design: RealMatrix = PrivateAttr()
    _y: Floats = PrivateAttr()
    _file_digest: str = PrivateAttr()

    def model_post_init(self, scope: Scope | None, /) -> None:
        table = self.read(scope, self.response)
        response = names.choose("column", self.response, table.names)
        if len(table.names) < 2:
            raise OptionError("path", f"{self.path} needs a column beside the response")
        column = table.names.index(response)
        others = table.names[:column] + table.names[column + 1 :]
        self._y, self._file_digest = table.values[:, column].copy(), table.digest
        self._design = _Predictors(path=self.path, source=self.key)
        values = np.delete(table.values, column, axis=1)
        self._design.hold(table._replace(names=others, values=values), scale=False)

    def digests(self) -> dict[str, str]:
        return {self.path: self._file_digest}

    def sizes(self, scenario: Ingredients) -> dict[str, int]:
        return self._design.sizes()

    def column_names(self, scenario: Ingredients) -> tuple[str, ...]:
        return self._design.column_names()

    def process(self, scenario: Ingredients, seed: int, needs: set[Need]) -> Process:
        Xt, y = self._design.matrix.T, self._y
        settings = (
            f"intercept {scenario.value('intercept')}, standardize {scenario.value('standardize')}"
        )
        name = f"the fit of {self.key} with {settings}"
        with scenario.blamed("data"):
            fit = scenario.shared(name, lambda: scenario.fit(self.estimator, Xt, y))
            noise, sigma = self._noise(fit, y - fit.intercept - fit.coef @ Xt)
        selected = names.counted(int(np.count_nonzero(fit.coef)), "column")
        truth = (
            f"The truth is the fit to {self.response}, in the file's units: {selected}, and "
            f"noise of SD {sigma:.4g}."
        )
        return linear_process(
            scenario,
            LinearParts(self._design, fit.coef, noise, fit.intercept),
            scenario.value("sigma") if scenario.is_given("sigma") else sigma,
            needs,
            notes=(*self._design.notes(), truth),
            digests={name: {"fit": _digest([fit.intercept, sigma, *fit.coef])}},
        )

    def _noise(self, fit: RealFit, residuals: Floats) -> tuple[Noise, float]:
        """Its law, and its SD."""
        freedom = len(residuals) - np.count_nonzero(fit.coef) - (fit.intercept != 0)
        if freedom <= 0 or not residuals.std() > 0:
            raise InputError("the fit leaves no residuals to take the noise from")
        if self.noise == "residuals":
            standard = (residuals - residuals.mean()) / residuals.std()
            return _Resampled(values=standard.tolist()), float(residuals.std())
        has_estimate = math.isfinite(fit.sigma_hat)
        return Normal(), fit.sigma_hat if has_estimate else math.sqrt(
            residuals @ residuals / freedom
        )


class _Predictors(RealMatrix):
    source: str  # Tells apart the matrices that one file can give

    @property
    def name(self) -> str:
        return "predictors"


class _Resampled(Noise):
    """Draws with replacement from values that have mean 0 and SD 1."""

    values: list[float]

    @property
    def name(self) -> str:
        return "residuals"

    def draw(self, layout: Layout, Xt: Floats, streams: Streams) -> Floats:
        return streams.stream("residuals", layout.n).generator().choice(self.values, layout.n)


def _digest(numbers: list[float]) -> str:
    """To six digits, since processors differ in the last ones."""
    return hashlib.sha256(" ".join(f"{number:.6g}" for number in numbers).encode()).hexdigest()
