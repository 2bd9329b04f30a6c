"""Reading configs: what they mean, and what is said when they are wrong."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstudy import InputError
from simstudy.config.bundled import bundled_studies
from simstudy.config.papers import paper_studies
from simstudy.config.settings import STUDY_KEYS, read_overrides
from simstudy.config.study import load_study

BASE = "n: 50\np: 20\n"


def load(text, *changes):
    Path("mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_study("mine.yaml", read_overrides(changes))


def column(study, name):
    return [scenario.settings.get(name) for scenario in study.scenarios]


def labels(study):
    return list(study.definitions["estimators"])


def test_defaults():
    study = load(BASE)
    assert (study.name, study.replications, study.seed) == ("mine", 1000, 0)
    assert labels(study) == ["lasso", "post_lasso", "post_fit_lasso", "post_t_lasso", "oracle"]
    expected = {"design": "isotropic", "model": "parametric", "C": 1, "noise": "normal", "sigma": 1}
    expected |= {
        "intercept": True,
        "standardize": True,
        "penalty": "simulated",
        "penalty_start": "auto",
    }
    assert study.scenarios[0].settings.items() >= expected.items()


def test_ranges_include_both_ends_and_hold_tidy_numbers():
    assert column(load(BASE + "C: {from: -0.3, to: 0.3, step: 0.1}"), "C") == [
        -0.3,
        -0.2,
        -0.1,
        0,
        0.1,
        0.2,
        0.3,
    ]
    assert column(load("p: 20\nn: {from: 10, to: 1000, count: 3, log: true}"), "n") == [
        10,
        100,
        1000,
    ]
    assert column(load(BASE + "C: [0, {from: 1, to: p / 10, count: 3}]"), "C") == [0, 1, 1.5, 2]


def test_axes_are_crossed_and_cases_replace_them():
    study = load(BASE + """
design: {kind: toeplitz, rho: [0.1, 0.2]}
C: [1, 2]
cases:
  - {label: all}
  - {label: updated, design: {rho: 0.9}}
  - {label: replaced, design: isotropic, C: 3, snr: 5}
""")  # fmt: skip
    assert column(study, "case") == ["all"] * 4 + ["updated"] * 2 + ["replaced"]
    assert column(study, "design_rho") == [0.1, 0.1, 0.2, 0.2, 0.9, 0.9, None]
    assert column(study, "sigma")[-1] == pytest.approx(3)


def test_formulas_are_worked_out_in_dependency_order():
    study = load("""
n: ceil(t * s * log(p))
p: 100
let: {s: floor(sqrt(p)), t: [1, 2]}
model: {s: s}
C: 1 / model_s
penalty: {kind: fixed, value: 2 * n ** 0.5}
design: {kind: dependent, weights: [2/3, 1/t], residual: 1}
""")  # fmt: skip
    assert column(study, "n") == [47, 93]
    assert column(study, "C") == [0.1, 0.1]
    assert column(study, "penalty_value") == [2 * 47**0.5, 2 * 93**0.5]
    assert study.scenarios[1].process.parts.design.weights == (2 / 3, 0.5)


def test_set_updates_or_replaces():
    text = BASE + "design: {kind: block, size: 4}\nlet: {t: 1}\nsnr: 2\nestimators: [post_t_lasso]"
    assert column(load(text, "design.rho=[0.1, 0.2]"), "design_size") == [4, 4]
    assert column(load(text, "design=toeplitz", "design={rho: 0.3}"), "design_rho") == [0.3]
    assert column(load(text, "t=5"), "t") == column(load(text, "let.t=5"), "t") == [5]
    assert column(load(text, "sigma=3"), "sigma") == [3]
    assert labels(load(text, "estimators.0.threshold=[1]")) == ["post_t_lasso(threshold=1)"]


def test_estimators_fan_out_and_inherit_the_penalty():
    study = load(BASE + """
penalty: {kind: analytic, alpha: 0.2}
estimators:
  - {kind: post_t_lasso, threshold: [1, 2.5]}
  - {kind: lasso, label: mine, penalty: {c: [2, 3]}, keep: [0, 1]}
  - {kind: scad, penalty: [cv, bic]}
""")  # fmt: skip
    assert labels(study) == [
        *("post_t_lasso(threshold=1)", "post_t_lasso(threshold=2.5)", "mine(c=2)", "mine(c=3)"),
        *("scad(penalty=cv)", "scad(penalty=bic)"),
    ]
    assert study.scenarios[0].methods[3].penalty.identity == {
        "kind": "analytic",
        "alpha": 0.2,
        "c": 3,
    }


def test_a_selector_has_its_own_default_rule_unless_the_study_names_one():
    for extra, rule in (("", "cv"), ("penalty: analytic", "analytic")):
        assert (
            load(BASE + "estimators: [scad]\n" + extra).scenarios[0].methods[0].penalty.kind == rule
        )


def test_an_id_depends_on_the_scenario_alone():
    alone = load(BASE + "design: toeplitz").scenarios[0].id
    among = load(
        BASE + "design: {kind: toeplitz, rho: 1/2}\nC: [0, 1.0]\nseed: 4\nestimators: [mcp]"
    )
    assert alone == among.scenarios[1].id != among.scenarios[0].id


@pytest.mark.parametrize(
    "typed",
    [
        "N: 1_000\nP: 2e1\ndesign: Equi-Correlated\nc: 2\nestimators: Post-Lasso\nreplications: 1e3\npenalty: {Alpha: 1e-3}",
        "\ufeff# note\r\nn: '1000'\r\np: 20.0\r\ndesign: {Kind: equicorrelated}\r\nC: 4/2\r\nintercept: yes\r\nestimators: [post lasso]\r\npenalty: {alpha: .001, sigma: Post-Lasso}",
        "<<: {n: 1000, p: 20}\ndesign: equicorrelated\nC: 2\nestimators: [post_lasso]\npenalty: {alpha: 0.001}".encode("utf-16"),
    ],
)  # fmt: skip
def test_as_people_type_it(typed):
    clean = load(
        "n: 1000\np: 20\ndesign: equicorrelated\nC: 2\nestimators: [post_lasso]\npenalty: {alpha: 0.001}"
    )
    found = load(typed)
    assert found.scenarios[0].settings == clean.scenarios[0].settings
    assert (found.definitions, found.replications) == (clean.definitions, 1000)


MISTAKES = {
    "n: 60": "line 3: 'n' is given twice",
    "N: 60": "line 3: 'n' is given twice",
    "replicatons: 10": "line 3: unknown key 'replicatons'; did you mean 'replications'",
    "design: toeplits": "line 3: design: unknown design 'toeplits'; did you mean 'toeplitz'",
    "design:\n  kind: toeplitz\n  roh: 1": "line 5: design.roh: unknown option of toeplitz 'roh'; did you mean 'rho'",
    "design:\n  kind: toeplitz\n  rho: 1": "line 5: design.rho: must be less than 1",
    "design: {kind: equicorrelated, rho: -0.1}": "line 3: design.rho: must be above -1/19",
    "design: {kind: toeplitz, rho: 0,5}": "line 3: design: a comma split",
    "design: {kind: file, path: none.csv}": "line 3: design.path: cannot read",
    "C: 0,5": "line 3: C: '0,5' has a comma",
    "C: 2^3": r"line 3: C: .*\*\*",
    "C: 1/0": "line 3: C: .*division by zero",
    "C: .nan": "line 3: C: must be a finite number",
    "C: true": "line 3: C: needs a number",
    "C:": "line 3: C: must be a number, not nothing",
    "C: []": "line 3: C: the list is empty",
    "C: [1, 2, 1.0]": "line 3: C: this value is in its list twice",
    "C: 2 * nn": "line 3: C: unknown name 'nn'; did you mean 'n'",
    "C: __import__('os')": "line 3: C: unknown function",
    "C: 9 ** 9 ** 9 ** 9": "line 3: C: .* has no value",
    "C: {from: 0, to: 1, step: 0.3}": "line 3: C.step: misses 1",
    "C: {from: 0, to: 1, step: 1e-12}": "line 3: C: a range may have 10,000 values",
    "C: {from: 0, to: 2, count: 1}": "line 3: C.count: must be 2 or more",
    "let: {a: " + "9" * 400 + "}": "line 3: let.a: is too large",
    "C: 2027-13-45": "line 3: C: ",
    "let: {a: b, b: a + 1}": "line 3: .*circle: a -> b -> a",
    "let: {risk: 1}": "line 3: let.risk: 'risk' is a setting, function, column",
    "model: {s: 21}": "line 3: model.s: s = 21 coefficients do not fit in p = 20",
    "replications: 2.5": "line 3: replications: must be a whole number",
    "sigma: 1\nsnr: 2": "line 4: snr: give either",
    "C: 0\nsnr: 2": "line 4: snr: the signal is zero",
    "penalty: fixed": "line 3: penalty: value: is required",
    "penalty: {start: 0}": "line 3: penalty.start: must be `auto` or above 0",
    "penalty: {sigma: knwon}": "line 3: penalty.sigma: .*did you mean 'known'",
    "penalty: {kind: cv, folds: 51}": "line 3: penalty.folds: 51 folds",
    "estimators: [lasso, Lasso]": "line 3: estimators: two estimators have the label 'lasso'",
    "estimators: []": "line 3: estimators: with no estimators",
    "estimators: [{kind: lasso, threshold: 2}]": "line 3: estimators.threshold: has an effect only",
    "penalty: analytic\nestimators: [forward_stepwise]": "line 4: .*does not take the penalty `analytic`",
    "measures: [recoverable]": "line 3: measures: 'recoverable' belongs under `diagnostics:`",
    "cases: [{n: 10}]": "line 3: cases: each case needs a `label`",
    "name: ../escape": "line 3: name: .*cannot name a file",
    "figures: [{name: /tmp/x}]": "line 3: figures.name: .*cannot name a file",
    "figures: [{measures: [rsik]}]": "line 3: figures.measures: .*did you mean 'risk'",
    "claims: [{says: x, measure: risk}]": "line 3: claims: needs exactly one of",
    "claims: [{says: x, measure: risk, less_than: laso}]": "line 3: .*did you mean 'lasso'",
    "claims: [{says: x, measure: risk, above: 1, where: {C: {form: 1}}}]": "line 3: claims.where: a range",
    "C: [1, 2\nsigma: 1": "line 3: .*flow sequence",
    "design:\n\tkind: toeplitz": "line 4: a tab",
    "C: !!python/object:os.system x": "line 3: C: the tag",
}


@pytest.mark.parametrize(("mistake", "message"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_mistakes_name_file_line_and_cause(mistake, message):
    with pytest.raises(InputError, match=f"mine.yaml, {message}"):
        load(BASE + mistake)


BOMB = "let:\n  a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"  a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12)
)
TOO_MUCH = {
    "size": (BASE + "#" * 300_000, "256 kB"),
    "nesting": (BASE + "C: " + "[" * 50_000, "nested more than"),
    "aliases": (BASE + BOMB, "100,000 items"),
    "an alias of itself": (BASE + "C: &a [*a]", "nested more than"),
    "formula": (BASE + "C: " + "1+" * 300 + "1", "500 characters"),
    "chain": (
        BASE + "let:\n" + "".join(f"  a{i}: a{i + 1}\n" for i in range(99)) + "  a99: 1",
        "30 deep",
    ),
    "scenarios": (
        BASE + "let:\n" + "".join(f"  a{i}: [1, 2, 3]\n" for i in range(70)),
        "limit is 10,000",
    ),
    "memory": ("n: 1e6\np: 1e6", "limit is 8 GB"),
    "replications": (BASE + "replications: 1e12", "less than or equal to 10000000"),
    "no sizes": ("p: 3", "`n` is required"),
    "nothing": ("", "empty"),
    "not UTF-8": (b"n: 50\n# \xe9\np: 3", "line 2: not plain text"),
}


@pytest.mark.parametrize(("text", "message"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_limits(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


WORDS = st.sampled_from(
    [
        "kind",
        "from",
        "to",
        "step",
        "count",
        "label",
        "lasso",
        "cv",
        "toeplitz",
        "rho",
        "s",
        "n",
        "p",
        "1/n",
        "literal",
        "risk",
        "says",
        "measure",
        "above",
        "where",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | WORDS | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(0, 1), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=1500)
@given(st.sampled_from(STUDY_KEYS), VALUES)
def test_any_value_gives_a_study_or_a_message(key, value):
    try:
        assert load_study({"n": 20, "p": 10, key: value}).scenarios
    except InputError as error:
        assert str(error).startswith("config")


@pytest.mark.parametrize("name", bundled_studies())
def test_bundled_studies_load_by_name(name):
    assert load_study(name).name == name
    assert set(paper_studies()) < set(bundled_studies())


def test_a_run_imports_nothing_heavy_before_the_workers_do():
    script = """
import sys, simstudy
simstudy.run({"n": 20, "p": 10}, reps=2, jobs=2, quiet=True)
print(*{"numba", "pandas", "scipy", "matplotlib"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ""
