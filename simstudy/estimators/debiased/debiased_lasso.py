"""The debiased lasso (van de Geer, Bühlmann, Ritov and Dezeure, 2014)."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ValidationInfo, model_validator

from simstudy.arrays import Sparse
from simstudy.core import names
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.estimators.base import EstimatorWithPvalues, Penalty
from simstudy.estimators.debiased.nodewise import shared_nodewise
from simstudy.estimators.estimates import Estimates, Promise
from simstudy.estimators.fits import report, residuals
from simstudy.estimators.inference.base import NormalTheory
from simstudy.estimators.inference.noise_level import check_rows_for_sigma, sigmas_from_lassos
from simstudy.estimators.inference.wald import add_wald_intervals
from simstudy.estimators.nested_options import Written, build_part
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import Lasso

_LASSO = Lasso.model_construct()
_APPROXIMATE = "they are approximate, and may cover non-zero coefficients less often than stated"


class DebiasedLasso(NormalTheory, EstimatorWithPvalues):
    """The lasso b, corrected to b_j + r_j'(y - Zb) / r_j'Z_j, with an interval for every column.

    r_j is the residual of a lasso of column j on the others, at the penalty `nodewise`: `auto`, a
    number or a rule. Without `adjust`, the selected columns are those of b.
    """

    kind = "debiased_lasso"
    nodewise: float | Written = "auto"

    @model_validator(mode="before")
    @classmethod
    def _respell_nodewise(cls, options: Any, info: ValidationInfo) -> Any:
        if "nodewise" not in options:
            return options
        return {**options, "nodewise": _respelt(options["nodewise"], info.context)}

    @cached_property
    def nodewise_rule(self) -> Penalty | None:
        return _rule_for(self.nodewise)

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        return (*super().needs(penalty), *self.noise_needs)

    def check(self, layout: Layout) -> None:
        if self.sigma == "estimated":
            check_rows_for_sigma("sigma", layout)
        rule = self.nodewise_rule
        if rule is None:
            return
        if rule.needs():
            raise OptionError("nodewise", "the rule must need nothing but X, as cv and bic do")
        if self.nodewise == 0 and layout.p >= layout.n:
            raise OptionError("nodewise", f"0 needs fewer columns than n = {layout.n}")
        if layout.p < 2 and not isinstance(rule, Fixed):
            raise OptionError("nodewise", "a rule needs two columns or more")
        try:
            rule.check(layout)
        except InputError as error:
            raise OptionError("nodewise", str(error)) from None

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        columns = problem.columns
        sigmas = self.known_sigmas(context)
        lassos = _LASSO.choose(problem, penalty, context).fits
        if sigmas is None:
            sigmas = sigmas_from_lassos(problem, lassos, context)
        directions, lengths = shared_nodewise(columns, self.nodewise_rule, context.streams)
        coef = lassos.sparse.to_dense(problem.p)
        # A column with no direction keeps the lasso's coefficient, and gets no interval.
        corrections = np.nan_to_num(residuals(problem, lassos) @ directions.T)
        debiased = lassos._replace(sparse=Sparse.from_dense(coef + corrections))
        estimates = replace(
            report(problem, debiased, sigmas),
            selected=Sparse.from_dense((coef != 0).astype(float)),
            promise=Promise(caveat=None if self.nodewise == 0 else _APPROXIMATE),
        )
        add_wald_intervals(estimates, sigmas[:, None] * (lengths / columns.scales), self.level)
        return self.adjusted(estimates)


def _rule_for(nodewise: Any, scope: Scope | None = None) -> Penalty | None:
    """None stands for `auto`."""
    if isinstance(nodewise, str) and names.match(nodewise, ["auto"]):
        return None
    if isinstance(nodewise, dict) or names.match(nodewise, Penalty.kinds):
        return build_part(Penalty, nodewise, scope)
    try:
        return Fixed.build({"value": nodewise}, scope)
    except OptionError:
        if isinstance(nodewise, str) and nodewise.isalpha():  # More likely a rule than a formula
            return build_part(Penalty, nodewise, scope)
        raise


def _respelt(nodewise: Any, scope: Scope | None) -> Any:
    """One spelling for all the ways to write the same penalty."""
    try:
        rule = _rule_for(nodewise, scope)
    except OptionError as error:
        raise OptionError("nodewise", error.message) from None
    if rule is None:
        return "auto"
    if isinstance(rule, Fixed):
        return rule.value
    return rule.identity if len(rule.identity) > 1 else rule.kind
