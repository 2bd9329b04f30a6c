# Tibshirani (1996), "Regression shrinkage and selection via the lasso", Tables 3, 6, 7 and 8.
# Table 3 states sigma = 3, but its OLS error is what sigma = 2 gives, so both are run.
# No intercept is fitted. `--set intercept=true` fits one, and comes closer to the paper.
name: tibshirani
title: "Tibshirani: the lasso against OLS, the garrote, best subset and ridge"
replications: 1000
seed: 1996

n: 20
p: 8
design: {kind: toeplitz, rho: 0.5}
model: {kind: explicit, values: [3, 1.5, 0, 0, 2]}
sigma: 3
intercept: false
penalty: {kind: cv, folds: 5}
cases:
  - {label: table-3, sigma: [3, 2]}
  - {label: table-6, model: {values: [0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85]}}
  - {label: table-7, model: {values: [5]}, sigma: 2}
  - label: table-8
    n: 100
    p: 40
    sigma: 15
    # Each column is one common factor plus its own noise: variance 2 and correlation 0.5.
    design: {kind: grouped, groups: 1, size: 40, noise_variance: 1}
    model:
      values: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,
               0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
estimators:
  - ols
  - {kind: lasso, label: lasso_cv, cases: &eight-columns [table-3, table-6, table-7]}
  - {kind: lasso, label: lasso_gcv, penalty: {kind: gcv, df: trace}}  # The paper's count
  - garrote
  - {kind: best_subset, cases: *eight-columns}
  - ridge
measures: [model_error, true_zeros, false_zeros]

figures:
  - name: tibshirani
    kind: table
    title: Tibshirani (1996)
    show: [case, sigma]
    measures: median(model_error)
    labels:
      case: Table
      table-3: "3"
      table-6: "6"
      table-7: "7"
      table-8: "8"
      ols: OLS
      lasso_cv: Lasso, CV
      lasso_gcv: Lasso, GCV
      garrote: Garrote
      best_subset: Best subset
      ridge: Ridge
    published:
      table-3: {ols: 2.79 (0.12), lasso_cv: 2.43 (0.14), lasso_gcv: 1.93 (0.09),
                garrote: 2.29 (0.16), best_subset: 2.44 (0.16), ridge: 3.21 (0.12)}
      table-6: {ols: 6.50 (0.64), lasso_cv: 5.30 (0.45), lasso_gcv: 4.87 (0.35),
                garrote: 7.40 (0.48), best_subset: 9.05 (0.78), ridge: 2.30 (0.22)}
      table-7: {ols: 2.89 (0.04), lasso_cv: 0.89 (0.01), lasso_gcv: 1.02 (0.02),
                garrote: 0.52 (0.01), best_subset: 0.64 (0.02), ridge: 3.53 (0.05)}
      table-8: {ols: 137.3 (7.3), lasso_gcv: 64.9 (2.3), garrote: 94.8 (3.2), ridge: 57.4 (1.4)}
