"""A covariance matrix is factored once for a whole study."""

import pickle

import numpy as np
from numpy.testing import assert_allclose
from scipy import linalg

from simstudy.core.streams import Stream
from simstudy.data.file_designs import Covariance

SIGMA = linalg.toeplitz(0.6 ** np.arange(12))


def count_factorisations(monkeypatch):
    calls = []
    for name in ("eigh", "eigvalsh"):
        function = getattr(np.linalg, name)
        monkeypatch.setattr(np.linalg, name, lambda a, f=function: calls.append(a) or f(a))
    return calls


def test_scenarios_share_the_root(study, monkeypatch):
    np.save("sigma.npy", SIGMA)
    calls, design = count_factorisations(monkeypatch), {"kind": "covariance", "path": "sigma.npy"}
    cases = [{"label": f"n{n}", "n": n, "design": design} for n in (20, 30)]
    assert study(p=None, n=None, cases=cases, C=[1, 2]).complete
    assert len(calls) == 1


def test_a_worker_gets_the_root_with_the_design(monkeypatch):
    np.save("sigma.npy", SIGMA)
    sent = pickle.dumps(Covariance.build({"path": "sigma.npy"}))
    calls = count_factorisations(monkeypatch)
    drawn = pickle.loads(sent).draw(5, 12, Stream("X"))
    assert not calls
    assert_allclose(drawn, linalg.sqrtm(SIGMA) @ Stream("X").normal(12, 5), atol=1e-12)
