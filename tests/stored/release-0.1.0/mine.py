import numpy as np
from lib import WEIGHT


def signs(n, p, rng):
    return rng.choice([-1.0, 1.0], (n, p))


def ridge(X, y):
    return {"coef": np.linalg.solve(X.T @ X + WEIGHT * np.eye(X.shape[1]), X.T @ y), "warning": 2}
