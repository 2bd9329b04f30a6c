"""What estimators, selectors and penalty rules promise each other."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, ValidationInfo, model_validator

from simstudy.arrays import Bools, Floats, Sparse
from simstudy.core.component import Component, Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.names import ColumnRef
from simstudy.core.needs import Need
from simstudy.core.row_law import RowLaw
from simstudy.estimators import least_squares
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.fits import Fits, Jobs, report, residuals
from simstudy.estimators.inference.adjustments import Adjustment, rejections
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.nested_options import Written, part_of, respelt
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.refits.base import Refit

SMALLEST_PENALTY = 1e-7  # An estimated penalty is at least this share of the largest useful one.
UNCHANGED, REVISED = 0, 3  # What `revision` returns
TUNING_RULES = "cv, validation, gcv, aic, bic"  # For messages

# Options of a refit or of an inference that may also stand beside it, among the estimator's own
_BESIDE_REFIT = ("gamma", "threshold")
_BESIDE_INFERENCE = ("level",)
_OF_INFERENCE = {"inference", *_BESIDE_INFERENCE, "adjust", "alpha"}


class Choice(NamedTuple):
    """A selector's fit to each response at the penalty that a rule chose."""

    fits: Fits
    sigma_hat: Floats
    ols: Fits | None = None  # Their OLS refits, if the rule found those on its way


class Penalty(Component):
    """A rule that chooses a selector's penalty.

    A subclass provides `kind`, its options and `choose`. One that scores a grid of penalties
    derives from `rules.tuning.TuningRule` instead.
    """

    family = "penalty"
    kinds: ClassVar[dict[str, Any]] = {}
    scores_refit: ClassVar[bool] = False  # Whether it compares final fits, after any refit
    standardizes: ClassVar[bool] = False  # Whether it scales the columns even if not asked to

    def choose(self, problem: Problem, selector: "Selector", context: Context) -> Choice:
        raise NotImplementedError

    def needs(self) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return ()

    def revision(self, selector: "Selector") -> int:
        """The numerics revision that last changed this rule's choice for a selector, or 0."""
        return UNCHANGED


class Estimator(Component):
    """A way from data to a fit.

    A subclass provides `kind`, its options and `fit`. One that fits at a given penalty derives
    from `Selector` instead, and so gets every rule and refit.
    """

    family = "estimator"
    kinds: ClassVar[dict[str, Any]] = {}
    default_rule: ClassVar[str | None] = "simulated"  # None for an estimator with no penalty

    @property
    def uses_penalty(self) -> bool:
        return self.default_rule is not None

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return penalty.needs() if self.uses_penalty else ()

    def refusal(self, penalty: Penalty) -> str | None:
        """Why a penalty rule does not apply to this estimator, if it does not."""
        return None

    def check_design(self, law: RowLaw | None, layout: Layout, intercept: bool) -> None:
        """Raise InputError if a study's design does not suit it. None is an unknown law."""

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        raise NotImplementedError

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        """The numerics revision that last changed this estimator's numbers, or 0.

        Rows stored under an earlier revision cannot be pooled with new ones.
        """
        return UNCHANGED


class EstimatorWithPvalues(Estimator):
    """One that takes `adjust`. A subclass's `fit` passes its result through `adjusted`."""

    adjust: Adjustment | None = None
    alpha: float = Field(0.05, gt=0, lt=1)

    @model_validator(mode="after")
    def _refuse_idle_alpha(self) -> Self:
        if "alpha" in self.model_fields_set and self.adjust is None:
            raise OptionError("alpha", "has an effect only with `adjust`: holm, bh or none")
        return self

    def options(self) -> dict[str, Any]:
        options = super().options()
        if self.adjust is None:
            del options["adjust"], options["alpha"]
        return options

    def adjusted(self, estimates: Estimates) -> Estimates:
        """With `adjust`, the estimates select the columns whose nulls are rejected."""
        if self.adjust is None or len(estimates.errors) == len(estimates.offset):
            return estimates
        if estimates.intervals.pvalue is None:
            raise InputError(f"`adjust` needs p-values, and {self.name} returned no `pvalue`")
        rejected = rejections(estimates.intervals.pvalue, self.adjust, self.alpha)
        lacks = {need: rows for need, rows in estimates.lacks.items() if need != "selection"}
        selected = Sparse.from_dense(rejected.astype(float))
        return replace(estimates, selected=selected, lacks=lacks, is_adjusted=True)


class EstimatorWithInference(EstimatorWithPvalues):
    """One that takes `inference`. A subclass provides `point_estimates` in place of `fit`."""

    unlisted: ClassVar[tuple[str, ...]] = ("inference", "level")
    selects_on_y: ClassVar[bool] = True  # False if its columns are settled before y is seen
    inference: Written | None = None
    level: float = Field(USUAL_LEVEL, gt=0, lt=1)

    @model_validator(mode="before")
    @classmethod
    def _respell_inference(cls, options: Any, info: ValidationInfo) -> Any:
        return respelt(options, Inference, _BESIDE_INFERENCE, info.context)

    @cached_property
    def inference_step(self) -> Inference | None:
        return None if self.inference is None else part_of(self, Inference, _BESIDE_INFERENCE)

    def without_inference(self) -> Self:
        given = self.model_fields_set - _OF_INFERENCE
        return type(self)(**{name: getattr(self, name) for name in given})

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        own = self.inference_step.needs() if self.inference_step else ()
        return (*super().needs(penalty), *own)

    def check(self, layout: Layout) -> None:
        if self.inference_step:
            self.inference_step.check_estimator(self, layout)
            return
        for option in ("level", "adjust"):
            if option in self.identity:
                raise OptionError(option, "has an effect only with `inference`")

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        """The fit, with no intervals."""
        raise NotImplementedError

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        if self.inference_step is None:
            return self.point_estimates(problem, penalty, context)
        return self.adjusted(self.inference_step.infer(self, problem, penalty, context))


class Selector(EstimatorWithInference):
    """A first step that selects columns at a given penalty, and the refit that may follow.

    A subclass provides `kind`, its options and `solve`. Where the lasso's ways do not suit it, it
    also overrides:

    - `largest_penalties` and `grid_ratio`, which place the grid that a rule searches;
    - `candidates`, if a rule is to choose among something other than one fit for each penalty;
    - `degrees_of_freedom`, if those are not the number of selected columns.
    """

    vectors: ClassVar[tuple[str, ...]] = ("keep",)
    pivotal: ClassVar[bool] = False  # Whether its penalty is free of the noise level
    has_lasso_penalty: ClassVar[bool] = True  # Whether lambda is on the scale of an l1 penalty
    is_least_squares: ClassVar[bool] = False  # Whether its own fit is OLS on its columns
    drops_columns: ClassVar[bool] = True  # False if it only shrinks

    refit: Written = "none"
    gamma: Literal["half", "zero"] = "half"
    threshold: float = Field(1.0, ge=0)
    keep: tuple[ColumnRef, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _respell_refit(cls, options: Any, info: ValidationInfo) -> Any:
        return respelt(options, Refit, _BESIDE_REFIT, info.context)

    @cached_property
    def refit_step(self) -> Refit:
        return part_of(self, Refit, _BESIDE_REFIT)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        """A fit for each job, on the scaled columns."""
        raise NotImplementedError

    def candidates(self, problem: Problem, response: int, lams: Floats) -> Fits:
        """The fits that a tuning rule chooses among, from the most penalised down."""
        return self.solve(problem, Jobs(np.full(len(lams), response), lams, self.weights(problem)))

    @property
    def rivals_per_penalty(self) -> int:
        """How many neighbouring candidates differ in a second penalty, and never draw together."""
        return 1

    def degrees_of_freedom(self, problem: Problem, fits: Fits) -> Floats:
        """Of each of its own fits, before any refit and without the intercept."""
        return fits.sparse.sizes.astype(float)

    def penalty_for(self, lasso_penalty: Floats) -> Floats:
        """This selector's penalty that holds back as large a score as the lasso's does."""
        return lasso_penalty

    def largest_penalties(self, problem: Problem) -> Floats:
        """For each response, the smallest penalty that selects only the kept columns."""
        weights = self.weights(problem)
        if weights is problem.columns.weights:
            return self.penalty_for(problem.largest_penalties)
        gradients = residuals(problem, self.kept_fits(problem)) @ problem.columns.Z.T
        pressures = np.abs(gradients) / np.where(weights > 0, weights, np.inf)
        return self.penalty_for(2 * pressures.max(axis=1))

    def grid_ratio(self, problem: Problem) -> float:
        """The last penalty of a grid over its first, unless the rule states that."""
        return 1e-4 if problem.n > problem.p else 0.01

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return penalty.revision(self) if self.is_built_in else REVISED

    def refusal(self, penalty: Penalty) -> str | None:
        if self.has_lasso_penalty or penalty.scores_refit or penalty.kind == "fixed":
            return None
        return f"that rule sets an l1 penalty; use {TUNING_RULES} or fixed"

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if len({layout.column("keep", column) for column in self.keep}) >= layout.n:
            raise OptionError("keep", f"needs fewer columns than n = {layout.n}")
        refit = self.refit_step
        for option, kind in (("gamma", "fit"), ("threshold", "t")):
            if option in self.identity and option not in type(refit).model_fields:
                raise OptionError(option, f"has an effect only with `refit: {kind}`")
        if refit.needs_lasso_penalty and not self.has_lasso_penalty:
            raise OptionError("refit", f"`{refit.kind}` needs a lasso penalty to set its threshold")
        if self.inference and not (refit.is_least_squares or self.is_least_squares):
            raise OptionError("inference", "needs a least-squares fit; add `refit: ols`")

    def kept(self, problem: Problem) -> Bools | None:
        """Marks the columns in `keep`, if there are any."""
        if not self.keep:
            return None
        kept = np.zeros(problem.columns.width, bool)
        kept[[problem.columns.layout.column("keep", column) for column in self.keep]] = True
        return kept

    def kept_fits(self, problem: Problem) -> Fits:
        """OLS on the unpenalised columns alone."""
        is_unpenalised = self.weights(problem) == 0
        return least_squares.ols_on(problem, np.tile(is_unpenalised, (len(problem.Y), 1)))

    def weights(self, problem: Problem) -> Floats:
        """The weight of each column's penalty, as one padded row; 0 for a kept column."""
        kept = self.kept(problem)
        weights = problem.columns.weights
        return weights if kept is None else np.where(kept, 0.0, weights)

    @property
    def is_built_in(self) -> bool:
        """Whether the class is simstudy's own. Another may override any method, so shares less."""
        return type(self).__module__.startswith("simstudy.")

    @property
    def selects_as(self) -> "type[Selector]":
        """The class whose selection this one makes."""
        return type(self)

    @cached_property
    def first_step(self) -> Hashable:
        """Names the selection alone, so that estimators that differ in their refit share it."""
        later_steps = {"refit", *_BESIDE_REFIT, *_OF_INFERENCE}
        options = self.model_dump(exclude=later_steps if self.is_built_in else None)
        return self.selects_as, repr(options)

    def finish(self, problem: Problem, fits: Fits) -> Fits:
        """The fits after the refit."""
        return self.refit_step.apply(problem, fits, self.kept(problem))

    def choose(self, problem: Problem, penalty: Penalty, context: Context) -> Choice:
        """The rule's choice, made once for all the estimators that would get the same."""
        refit = self.refit_step.key if penalty.scores_refit else None
        key = self.first_step, refit, type(penalty), penalty.key
        return problem.shared(key, lambda: penalty.choose(problem, self, context))

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        choice = self.choose(problem, penalty, context)
        if choice.ols is not None and self.refit == "ols":
            finished = choice.ols
        else:
            finished = self.finish(problem, choice.fits)
        return report(problem, finished, choice.sigma_hat)


def with_residual_sd(problem: Problem, fits: Fits) -> Choice:
    """For rules that need no noise level: report the OLS refit's, where it has one."""
    freedom = problem.n - problem.columns.intercept - fits.sparse.sizes
    variances = least_squares.refit_rss(problem, fits) / np.where(freedom > 0, freedom, np.nan)
    return Choice(fits, np.sqrt(variances))
