# Fan and Li (2001), "Variable selection via nonconcave penalized likelihood and its oracle
# properties", Table 1. The paper gives its ratios in per cent, and with no standard errors.
name: fan-li
title: "Fan and Li: SCAD against the lasso, ridge, best subset and the garrote"
replications: 1000
seed: 2001

p: 8
design: {kind: toeplitz, rho: 0.5}
model: {kind: explicit, values: [3, 1.5, 0, 0, 2]}
intercept: false
penalty: {kind: gcv, df: trace}
cases:
  - {label: noisy, n: 40, sigma: 3}
  - {label: quiet, n: 40, sigma: 1}
  - {label: larger, n: 60, sigma: 1}
estimators:
  - {kind: scad, concavity: 3.7}
  - lasso
  - ridge
  - best_subset
  - {kind: garrote, penalty: {kind: cv, folds: 5}}
  - {kind: oracle, search: truth}
  - ols
measures: [model_error, true_zeros, false_zeros]

figures:
  - name: fan-li
    kind: table
    title: Fan and Li (2001), Table 1
    show: [n, sigma]
    measures: median(model_error)
    over: ols
    labels: &names
      scad: SCAD
      lasso: Lasso
      ridge: Ridge
      best_subset: Best subset
      garrote: Garrote
      oracle: Oracle
      ols: OLS
    published_replications: 100
    published:
      noisy: {scad: 0.6903, lasso: 0.6319, ridge: 0.8328, best_subset: 0.6826, garrote: "0.7690", oracle: 0.3331}
      quiet: {scad: 0.4725, lasso: 0.6319, ridge: 0.9521, best_subset: "0.5360", garrote: 0.5655, oracle: 0.3331}
      larger: {scad: 0.4379, lasso: 0.6522, ridge: 0.9736, best_subset: 0.4611, garrote: "0.5590", oracle: 0.2982}
  - name: fan-li-zeros
    kind: table
    title: "Fan and Li (2001), Table 1: coefficients set to zero"
    show: [n, sigma]
    measures: [true_zeros, false_zeros]
    estimators: [scad, lasso, ridge, best_subset, garrote, oracle]
    labels: *names
    published_replications: 100
    published:
      noisy: {scad: [4.31, 0.27], lasso: [3.53, 0.07], ridge: [0, 0], best_subset: ["4.50", 0.35],
              garrote: ["2.80", 0.09], oracle: [5, 0]}
      quiet: {scad: [4.34, 0], lasso: [3.51, 0], ridge: [0, 0], best_subset: [4.54, 0],
              garrote: [3.35, 0], oracle: [5, 0]}
      larger: {scad: [4.42, 0], lasso: [3.56, 0], ridge: [0, 0], best_subset: [4.73, 0],
               garrote: [3.38, 0], oracle: [5, 0]}
