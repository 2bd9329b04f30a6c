"""The labelled lists of a config: estimators with their penalties, measures and diagnostics."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from simstudy.config import axes
from simstudy.config.nodes import Node
from simstudy.config.specs import Spec, default_spec, pop_entry, read_specs
from simstudy.core import limits, names
from simstudy.core.component import Layout, Scope
from simstudy.estimators.base import Estimator, Penalty
from simstudy.measures.base import Measure
from simstudy.usercode.code import reference_to

_PARTS = ("refit", "inference")  # A built-in estimator's options that are components themselves


class Method(NamedTuple):
    label: str
    estimator: Estimator
    penalty: Penalty
    is_run: bool = True  # False in a case that the estimator's `cases` leave out


class Entry(NamedTuple):
    """One labelled item of a list, with its axes expanded."""

    label: str
    spec: Spec
    penalty: Node | None = None  # An estimator's own
    cases: Node | None = None  # Where it applies, if not in all

    def case_labels(self) -> list[str]:
        return [read_label(item) for item in self.cases.items()] if self.cases else []

    def applies_to(self, case: str | None) -> bool:
        return not self.cases or case in self.case_labels()

    def companions(self) -> tuple[str, ...]:
        """The further columns that a measure stores."""
        kind = self.spec.builtin
        if kind is None or not issubclass(kind, Measure):
            return ()
        return kind.companions({name: node.value for name, node in self.spec.options.items()})

    def rule(self, study_rule: Spec | None) -> Spec:
        """The estimator's penalty: its own, or else the study's, or else its default."""
        default = getattr(self.spec.builtin or Estimator, "default_rule", None)
        inherited = study_rule
        if inherited is None:
            inherited = default_spec("penalty", default or "simulated", self.spec.kind.where)
        return read_specs("penalty", self.penalty, [inherited])[0] if self.penalty else inherited

    def method(self, rule: Spec, scope: Scope, layout: Layout) -> Method:
        estimator = self.spec.checked(scope, layout)
        if self.spec.builtin and not estimator.uses_penalty:
            if self.penalty:
                beside = "" if estimator.default_rule is None else " with these options"
                self.penalty.fail(f"{estimator.name} takes no penalty{beside}")
            return Method(self.label, estimator, rule.build(scope))
        penalty = rule.checked(scope, layout)
        if reason := estimator.refusal(penalty):
            hint = (
                ""
                if self.penalty
                else f". Give it a `penalty` of its own, such as {estimator.default_rule}"
            )
            (self.penalty or self.spec.kind).fail(
                f"{estimator.name} does not take the penalty `{penalty.name}`: {reason}{hint}"
            )
        return Method(self.label, estimator, penalty)

    def idle_method(self, rule: Spec, scope: Scope) -> Method:
        """For a case in which it is not run, and whose data it therefore need not suit."""
        return Method(self.label, self.spec.build(scope), rule.build(scope), is_run=False)

    def definition(self, study_rule: Spec | None, scope: Scope) -> dict[str, Any]:
        """The study's rule is part of the scenario, so only what departs from it counts here."""
        rule = self.rule(study_rule)
        own: dict[str, Any] = {}
        written = self.penalty.mapping() if self.penalty else {}
        if names.match("kind", written):
            own = rule.definition(scope)
        elif written:  # Even a default value counts here, since it overrides the study's.
            options = rule.build(scope).options() | rule.definition(scope)
            own = {name: options[name] for name in options if names.match(name, written)}
        if not study_rule and "kind" not in own and rule.kind.value != "simulated":
            own["kind"] = rule.kind.value
        return self._without_rule(scope) | ({"penalty": own} if own else {})

    def _without_rule(self, scope: Scope) -> dict[str, Any]:
        """A formula inside a part is stored as written, so its value in one scenario is not."""
        definition = self.spec.definition(scope)
        for name in _PARTS:
            if self.spec.builtin and isinstance(definition.get(name), dict):
                for option in set(definition) - {"kind"}:
                    if names.match(option, definition[name]):
                        del definition[option]
        return definition


def read_entries(family: str, node: Node, lookup: axes.Lookup) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for item in node.items():
        for entry in _expand(family, item, lookup):
            if entry.label in entries:
                item.fail(
                    f"two {family}s have the label '{entry.label}'; give each its own `label`"
                )
            entries[entry.label] = entry
            if len(entries) > limits.ESTIMATORS:
                item.fail(f"a study may have {limits.ESTIMATORS} {family}s at most")
    return list(entries.values())


def _expand(family: str, item: Node, lookup: axes.Lookup) -> Iterator[Entry]:
    options = item.entries()
    label = pop_entry(options, "label")
    own = pop_entry(options, "penalty") if family == "estimator" else None
    cases = pop_entry(options, "cases")
    for written in read_specs(family, item.holding(options), []):
        stem = read_label(label) if label else _default_label(written)
        for spec in _with_parts_expanded(written, lookup).expanded(lookup):
            for penalty, named in _penalties(own, lookup):
                varied = {name: spec.options[name] for name in spec.varied} | named
                values = ", ".join(_described(spec, *option) for option in varied.items())
                yield Entry(f"{stem}({values})" if values else stem, spec, penalty, cases)


def _with_parts_expanded(spec: Spec, lookup: axes.Lookup) -> Spec:
    """A list inside a part, as in `refit: {kind: t, threshold: [1, 2]}`, makes a list of parts."""
    options = dict(spec.options)
    for name in _PARTS:
        if not spec.builtin or name not in options:
            continue
        parts, is_axis = [], axes.is_axis(options[name])
        for item in options[name].items():
            if isinstance(item.value, dict):
                points, varied = axes.crossed(item.mapping(), lookup)
                parts += [item.holding(point) for point in points]
                is_axis = is_axis or bool(varied)
            else:
                parts.append(item)
        if is_axis:
            options[name] = options[name].holding(parts)
    return Spec(spec.family, spec.kind, options)


def _described(spec: Spec, name: str, node: Node) -> str:
    """An option as a label shows it, such as `threshold=2` or `refit=t(threshold=2)`."""
    if not (spec.builtin and name in _PARTS and isinstance(node.value, dict)):
        return f"{name}={_shown(node)}"
    options = node.mapping()
    kind = pop_entry(options, "kind")
    shown = _shown(kind) if kind else ""
    inside = ", ".join(f"{option}={_shown(value)}" for option, value in options.items())
    return f"{name}={shown}({inside})" if inside else f"{name}={shown}"


def _penalties(
    own: Node | None, lookup: axes.Lookup
) -> Iterator[tuple[Node | None, dict[str, Node]]]:
    """Each value of an estimator's own penalty, with what tells it from the others."""
    if own is None:
        yield None, {}
        return
    for item in own.some_items():
        entries = item.entries()
        # The rule that this updates may differ between scenarios, so only the axes are read here.
        points, varied = axes.crossed(entries, lookup)
        for point in points:
            shown = point if len(own.items()) > 1 else varied
            named = {"penalty" if key == "kind" else key: point[key] for key in shown}
            yield item.holding(point), named


def read_label(node: Node) -> str:
    text = str(node.value).strip()
    if not isinstance(node.value, str | int | float) or not 0 < len(text) <= 200:
        node.fail("needs a text of up to 200 characters")
    if not text.replace("\N{NO-BREAK SPACE}", " ").isprintable():
        node.fail("must be one line of printable text")
    return text


def _default_label(spec: Spec) -> str:
    kind = spec.kind.value
    if spec.builtin:
        return spec.builtin.kind
    if isinstance(kind, str) and spec.family == "estimator":
        return kind
    reference = kind if isinstance(kind, str) else reference_to(kind)
    return reference.rpartition(":")[2].rpartition(".")[2]


def _shown(node: Node) -> str:
    value = node.as_json()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
