# Hastie, Tibshirani and Tibshirani (2020) with best subset, in the one setting where every size
# can be proven. The data and the other estimators' rows are those of `hastie`.
extends: hastie
name: hastie-subsets
title: "Hastie, Tibshirani and Tibshirani: best subset at n = 100, p = 10"

cases:
  - {label: low, n: 100, p: 10, penalty: {grid: 50, min_ratio: 1e-4}}
estimators:
  - inherited
  - best_subset

figures:
  - name: hastie-subsets
    title: Five equal coefficients, n = 100, p = 10
    x: snr
    where: {model: parametric}
    measures: [relative_test_error, pve, selected, f1]
    scale: linear
    columns: design_rho
    labels:
      lasso: Lasso
      relaxed_lasso: Relaxed lasso
      forward_stepwise: Forward stepwise
      best_subset: Best subset
      pve: Variance explained
      f1: F1 score
