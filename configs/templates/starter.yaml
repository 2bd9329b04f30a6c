# A Monte Carlo study. Only n and p are required; `simstudy list` shows every kind and option.
# A list or a range in a setting is an axis of the grid. Each point of the grid is a scenario.
replications: 200
seed: 1

n: 100
p: 200
design: {kind: toeplitz, rho: [0, 0.7]}   # or your own matrix: {kind: file, path: X.csv}
model: {kind: parametric, s: 5}           # five coefficients equal to C
C: {from: 0.25, to: 1.5, step: 0.25}
noise: normal
sigma: 1                                  # or a signal-to-noise ratio, as in snr: 2

penalty: simulated                        # or analytic, plugin, cv, validation, bic, fixed
estimators:
  - lasso
  - post_lasso
  - oracle
  # - {kind: scad, penalty: cv}
  # - {kind: mine.py:estimate, label: mine}   # your own: def estimate(X, y): return coefficients

measures: [f1]                            # beside risk, bias, the number selected and others

claims:
  - says: Refitting lowers the lasso's risk
    measure: risk
    estimator: post_lasso
    less_than: lasso
