# Hastie, Tibshirani and Tibshirani (2020), "Best subset, forward stepwise or lasso?".
# Their coefficient types 1, 2, 3 and 5 are the four models here.
name: hastie
title: "Hastie, Tibshirani and Tibshirani: best subset, forward stepwise or lasso?"
replications: 50
seed: 2020

design: {kind: toeplitz, rho: [0, 0.35, 0.7]}
model: {kind: [spaced, parametric, linear, geometric], s: 5}
snr: {from: 0.05, to: 6, count: 10, log: true}
intercept: false
penalty: {kind: validation, grid: 100}
cases:
  - {label: low, n: 100, p: 10, penalty: {grid: 50, min_ratio: 1e-4}}
  - {label: medium, n: 500, p: 100, penalty: {min_ratio: 1e-4}}
  - {label: high-5, n: 50, p: 1000, penalty: {min_ratio: 0.01}}
  - {label: high-10, n: 100, p: 1000, model: {s: 10}, penalty: {min_ratio: 0.01}}
estimators:
  - lasso
  - {kind: relaxed_lasso, mixes: 10, penalty: {grid: 50}}
  - {kind: forward_stepwise, steps: 50}
  - {kind: best_subset, cases: low}  # The one setting in which every size can be proven
measures: [relative_risk, relative_test_error, pve, f1]

figures:
  - name: hastie
    title: Five or ten equal coefficients, ρ = 0.35
    same_scale: false
    x: snr
    where: {model: parametric, design_rho: 0.35}
    measures: [relative_test_error, pve, selected, f1]
    scale: linear
    columns: case
    labels: &names
      lasso: Lasso
      relaxed_lasso: Relaxed lasso
      forward_stepwise: Forward stepwise
      best_subset: Best subset
      pve: Variance explained
      f1: F1 score
  - name: hastie-models
    title: n = 100, p = 1000, s = 10
    same_scale: false
    x: snr
    where: {case: high-10}
    measures: [relative_test_error]
    rows: model
    columns: design_rho
    labels: *names
