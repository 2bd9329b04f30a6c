# Intervals after the lasso: which keep their promise, and at what length or power.
# The designs are Belloni and Chernozhukov's three, and Yang and Yang's example 2a, whose last
# column is nearly a combination of the first seven.
name: inference
title: Intervals after selection
replications: 200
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

# With `adjust: none`, a method selects the columns that it rejects at 5%, so `power` counts those.
estimators:
  - {label: naive, kind: post_lasso, inference: naive, adjust: none}
  - {label: split, kind: post_lasso, inference: split, adjust: none}
  - {label: selective, kind: post_lasso, inference: selective, adjust: none}
  - label: exact  # Neither lambda nor sigma depends on y.
    kind: post_lasso
    penalty: {kind: simulated, sigma: known}
    inference: {kind: selective, sigma: known}
    adjust: none
  - {label: debiased, kind: debiased_lasso, adjust: none}
  - {label: holm, kind: debiased_lasso, adjust: holm}
  - {label: oracle, kind: oracle, search: truth, inference: naive, adjust: none}

# Over all the intervals that a method gives, and by default for the quantity that it promises:
# the projection for split and selective intervals, and theta for the others.
measures:
  - {kind: coverage, among: all}
  - {label: covers_theta, kind: coverage, among: all, of: theta}
  - {label: covers_nonzero, kind: coverage, among: nonzero}
  - {label: covers_first, kind: coverage, target: X1}
  - {label: length, kind: interval_length, among: all}
  - power
  - familywise_error

figures:
  - name: inference
    title: 95% intervals after the lasso, with five true columns
    where: {model_s: 5}
    x: C
    measures: [coverage, covers_nonzero, median(length), power]
    estimators: &methods [naive, split, selective, exact, debiased, oracle]
    columns: case
    labels: &names
      naive: Naive
      split: Split
      selective: Selective
      exact: Selective with σ known
      debiased: Debiased lasso
      holm: Debiased lasso with Holm
      oracle: Oracle
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated
      dependent: Yang and Yang's 2a
      model_s: s
      coverage: Coverage, as promised
      covers_theta: Coverage of θ
      covers_nonzero: Coverage, true columns
      covers_first: Coverage, first column
      median(length): Median length
  - name: inference-sparsity
    title: 95% intervals as the true columns grow in number, at C = 1
    where: {C: 1}
    x: model_s
    measures: [covers_nonzero, covers_theta, power]
    estimators: *methods
    columns: case
    labels: *names
  - name: inference-holm
    title: Family-wise error of Holm's tests from the debiased lasso
    x: C
    measures: [familywise_error, power]
    estimators: holm
    columns: case
    labels: *names
  - name: inference-zip
    kind: zip
    title: Intervals for the first of five coefficients of 1, with equicorrelated columns
    where: {case: equicorrelated, model_s: 5, C: 1}
    measures: covers_first
    estimators: [naive, split, exact, debiased]
    labels: *names

claims:
  - says: With lambda and sigma free of y, selective intervals cover at least 88%
    source: Lee, Sun, Sun and Taylor (2016), with room for Monte Carlo error
    where: {C: {from: 0.5}}
    measure: coverage
    estimator: exact
    above: 0.88
  - says: With lambda and sigma estimated, selective intervals still cover at least 85%
    where: {C: {from: 0.5}}
    measure: coverage
    estimator: selective
    above: 0.85
  - says: Split intervals cover the projection at least 88% of the time
    where: {C: {from: 0.5}}
    measure: coverage
    estimator: split
    above: 0.88
  - says: Naive intervals cover less than their 95%
    by: case
    where: {C: {from: 0.5}}
    measure: coverage
    estimator: naive
    less_than: 0.95
  - says: Over all columns, the debiased lasso's intervals cover at least 94%
    source: van de Geer, Bühlmann, Ritov and Dezeure (2014)
    measure: coverage
    estimator: debiased
    above: 0.94
  - says: The debiased lasso covers the true columns' coefficients at least 80% of the time
    by: case
    measure: covers_nonzero
    estimator: debiased
    above: 0.8
  - says: Holm's tests from the debiased lasso err in under 15% of data sets
    by: case
    measure: familywise_error
    estimator: holm
    less_than: 0.15
  - says: Where the lasso takes a wrong column for true ones, valid intervals miss theta
    where: {case: dependent, model_s: 5, C: {from: 1}}
    measure: covers_theta
    estimator: [split, exact]
    less_than: 0.9
  - says: Splitting makes intervals longer than the oracle's, by over 1.4 times
    measure: median(length)
    estimator: split
    above: oracle
    ratio: 1.4
  - says: For a weak signal, the debiased lasso has more power than split or selective tests
    where: {C: 0.5}
    measure: power
    estimator: debiased
    above: [split, selective, exact]
