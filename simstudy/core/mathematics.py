"""Mathematics in a figure's labels, marked so that no other text can be taken for it.

A label is joined with text that must stay text, such as a case named $5, and then wrapped. So its
dollar signs give way to marks that no other text has, until the moment that it is printed.
"""

import re
from collections.abc import Callable

from simstudy.core.errors import InputError

# Unicode keeps these for a program's own use. The third stops a formula being wrapped at a space.
_START, _END, _SPACE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKED = re.compile(f"{_START}([^{_START}{_END}]*){_END}")
_DOLLAR = re.compile(r"(?<!\\)\$")
_LONGEST_FORMULA = 200


def marked(label: str) -> str:
    r"""What stands between dollar signs becomes a formula, and \$ becomes a dollar sign."""
    parts = _DOLLAR.split(label)
    parts[0::2] = [text.replace(r"\$", "$") for text in parts[0::2]]
    parts[1::2] = [_START + re.sub(r"\s", _SPACE, formula) + _END for formula in parts[1::2]]
    return "".join(parts)


def has_formula(text: str) -> bool:
    return _MARKED.search(text) is not None


def rewritten(text: str, plain: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Marked text, with one function applied to its plain parts and another to its formulas."""
    parts = _MARKED.split(text)
    parts[0::2] = [plain(part) for part in parts[0::2]]
    parts[1::2] = [formula(part.replace(_SPACE, " ")) for part in parts[1::2]]
    return "".join(parts)


def as_typed(text: str) -> str:
    return rewritten(text, str, "${}$".format)


def printed_length(text: str) -> int:
    r"""About how many characters wide it is. A command such as \sigma counts as one."""
    return len(rewritten(text, str, lambda one: re.sub(r"(\\[a-zA-Z]+)+|[{}^_ ]+", _width, one)))


def _width(found: re.Match[str]) -> str:
    return "m" if found[1] else ""


def check_formulas(label: str) -> None:
    """Raise unless Matplotlib can set every formula in the label."""
    parts = _DOLLAR.split(label)
    if len(parts) % 2 == 0:
        raise InputError(rf"'{label[:80]}' has a $ without its partner; a dollar sign itself is \$")
    if re.search(r"[\x00-\x09\x0b-\x1f]", label):
        raise InputError(
            f"{label[:80]!r} has a control character, since YAML reads a backslash between double "
            "quotes as an escape; put the label in single quotes"
        )
    for formula in parts[1::2]:
        if cause := _fault_in(formula):
            raise InputError(f"cannot set the mathematics ${formula[:80]}$: {cause}")


def _fault_in(formula: str) -> str | None:
    from matplotlib.mathtext import MathTextParser

    if not formula.strip():
        return "it is empty; write one $ at each end of a formula"
    if len(formula) > _LONGEST_FORMULA:
        return f"a formula may have {_LONGEST_FORMULA} characters at most"
    if "\n" in formula:
        return "a formula must be on one line, and in single quotes if it has a backslash"
    try:
        MathTextParser("path").parse(f"${formula}$")
    except RecursionError:
        return "it is nested too deeply"
    except ValueError as error:
        cause = re.sub(r"^Parse\w*Exception: |\s*\(at char.*", "", str(error).splitlines()[-1])
        is_vague = cause.startswith("Expected end of text")
        return "its brackets or symbols are not valid" if is_vague else cause
    return None
