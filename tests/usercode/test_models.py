"""A model in the style of scikit-learn is scored by what it predicts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, PoissonRegressor


def shifted(n, p, rng):
    return 3 + rng.normal(size=(n, p)) * np.arange(1, p + 1)


class OnScaledColumns:
    def fit(self, X, y):
        self.means, self.sds = X.mean(axis=0), X.std(axis=0)
        self.coef_ = np.linalg.lstsq((X - self.means) / self.sds, y - y.mean())[0]
        self.intercept_ = y.mean()

    def predict(self, X):
        return self.intercept_ + (X - self.means) / self.sds @ self.coef_


@pytest.mark.parametrize("model", [PLSRegression(6), OnScaledColumns])
def test_predict_decides(study, model):
    """Both are least squares, but their attributes refer to centred or scaled columns."""
    rows = study(p=6, design=shifted, estimators=[LinearRegression, model]).replications
    for measure in ("risk", "l2_error", "offset"):
        both = rows.pivot(index="replication", columns="estimator", values=measure).to_numpy()
        assert_allclose(*both.T, rtol=1e-6)


def test_a_model_with_a_link_keeps_its_coefficients_and_is_scored_by_its_predictions(study):
    class Counts(PoissonRegressor):
        def fit(self, X, y):
            return super().fit(X, np.abs(y))

    results = study(p=6, estimators=[Counts])
    for row in results.replications.itertuples():
        X, y, f, _ = results.data(row.scenario, row.replication)
        model = Counts().fit(X, y)
        assert_allclose(row.coef, model.coef_, rtol=1e-6)
        assert row.risk == pytest.approx(((f - model.predict(X)) ** 2).mean())
