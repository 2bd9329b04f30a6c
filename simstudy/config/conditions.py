"""How figures and claims refer to a study's scenarios, estimators and measures."""

from typing import Annotated, Any

from pydantic import AfterValidator

from simstudy.core.errors import InputError


def check_condition(wanted: Any) -> Any:
    """A condition on a column is a value, {from, to} with either end open, or a list of these."""
    if isinstance(wanted, list):
        return list(map(check_condition, wanted))
    if isinstance(wanted, dict):
        numbers = all(type(end) in (int, float) for end in wanted.values())
        if not numbers or not set(wanted) <= {"from", "to"}:
            raise InputError(f"a range here has the numbers `from` and `to`, not {wanted}")
    return wanted


Where = dict[str, Annotated[Any, AfterValidator(check_condition)]]
Reference = tuple[str, str, str]  # (option, "measure" | "estimator" | "column", name)
