# Intervals after the lasso: which keep their promise, and at what length or power.
# The designs are Belloni and Chernozhukov's three, and Yang and Yang's example 2a, whose last
# column is nearly a combination of the first seven.
name: inference
title: Intervals after selection
replications: 250
seed: 2016

n: 100
p: 500
cases:
  - {label: isotropic, design: isotropic}
  - {label: toeplitz, design: {kind: toeplitz, rho: 0.5}}
  - {label: equicorrelated, design: {kind: equicorrelated, rho: 0.5}}
  - label: dependent
    p: 400
    design: {kind: dependent, weights: [7/8, 3/8, 1/8, 1/8, 1/8, 1/8, 1/8], residual: 1/8}
model: {kind: parametric, s: [2, 5, 10]}
C: [0.25, 0.5, 1, 2]
sigma: 1

estimators:
  - {label: naive, kind: post_lasso, inference: naive}
  - {label: split, kind: post_lasso, inference: split}
  - {label: selective, kind: post_lasso, inference: selective}
  - label: exact  # Neither lambda nor sigma depends on y.
    kind: post_lasso
    penalty: {kind: simulated, sigma: known}
    inference: {kind: selective, sigma: known}
  - {label: debiased, kind: debiased_lasso}
  - {label: holm, kind: debiased_lasso, adjust: holm}
  - {label: oracle, kind: oracle, search: truth, inference: naive}

# Each method is held to its own promise: split and selective intervals are for the projection.
measures:
  - {label: covers_selected, kind: coverage, among: selected}
  - {label: covers_theta, kind: coverage, among: selected, of: theta}
  - {label: covers_nonzero, kind: coverage, among: nonzero}
  - {label: covers_zero, kind: coverage, among: zero}
  - {label: covers_first, kind: coverage, target: X1}
  - {label: length, kind: interval_length, among: selected}
  - {label: finds, kind: rejection, among: nonzero, of: theta}
  - familywise_error

figures:
  - name: inference
    title: Intervals for the selected columns, with five true ones
    where: {model_s: 5}
    x: C
    measures: [covers_selected, median(length), finds]
    estimators: [naive, split, selective, exact, debiased, oracle]
    columns: case
    labels: &names
      naive: Naive
      split: Split
      selective: Selective
      exact: Selective, σ known
      debiased: Debiased lasso
      holm: Debiased lasso, Holm
      oracle: Oracle
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated
      dependent: Yang and Yang's 2a
      model_s: s
      covers_selected: Coverage of what is promised
      covers_theta: Coverage of θ
      covers_nonzero: Coverage, non-zero θ
      covers_zero: Coverage, zero θ
      median(length): Median length
      finds: Power
