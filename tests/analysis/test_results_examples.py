"""The examples in the docstrings of `load`, `merge` and `Results` give what they say."""

import doctest

import pytest

import simstudy

PUBLIC = {"load": simstudy.load, "merge": simstudy.merge, "Results": simstudy.Results}
PUBLIC |= {name: item for name, item in vars(simstudy.Results).items() if not name.startswith("_")}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0
    assert outcome.failed == 0
