# After Belloni, Chernozhukov and Hansen (2014), "Inference on treatment effects after selection
# among high-dimensional controls". X1 is the treatment d, and the other 200 columns are controls.
# The claims summarise what this study finds; they are not quoted from the paper.
name: treatment
title: "A treatment among many controls: single selection against double"
replications: 600
seed: 2014

n: 100
p: 201
design: {kind: toeplitz, rho: 0.5}
data:
  kind: treatment
  effect: 0.5
  r2_d: [0, 0.2, 0.4, 0.6, 0.8]
  r2_y: [0, 0.2, 0.4, 0.6, 0.8]
penalty: plugin
estimators:
  - {kind: post_lasso, keep: X1, label: naive}
  - post_double_selection
  - {kind: post_double_selection, se: hc1, label: double_selection_hc1}
  - partialling_out
  - {kind: partialling_out, folds: 5, label: cross_fitted}
measures: [coverage, interval_length, studentised, target_error]

figures:
  - name: treatment-coverage
    kind: heatmap
    title: Coverage of 95% intervals for the treatment's effect
    x: data_r2_d
    y: data_r2_y
    measures: coverage
    estimators: &main [naive, post_double_selection, partialling_out, cross_fitted]
    labels: &names
      data_r2_d: R² of the treatment
      data_r2_y: R² of the outcome
      naive: Single selection
      post_double_selection: Double selection
      double_selection_hc1: Double selection, HC1
      partialling_out: Partialling out
      cross_fitted: Partialling out, cross-fitted
  - name: treatment-error
    kind: heatmap
    title: Root mean squared error of the estimated effect
    x: data_r2_d
    y: data_r2_y
    measures: rms(target_error)
    estimators: *main
    labels: *names
  - name: treatment-studentised
    kind: histogram
    title: The studentised estimate of the effect, where the outcome's R² is 0.4
    where: {data_r2_d: [0.4, 0.8], data_r2_y: 0.4}
    rows: data_r2_d
    measures: studentised
    estimators: *main
    labels: *names
  - name: treatment-zip
    kind: zip
    title: Intervals for the effect, where both R² are 0.8
    where: {data_r2_d: 0.8, data_r2_y: 0.8}
    measures: coverage
    estimators: *main
    labels: *names
  - name: treatment
    kind: table
    title: Coverage of 95% intervals for the treatment's effect
    measures: coverage
    labels: *names

claims:
  - says: With no confounding, the 95% interval after single selection covers over 90% of the time
    where: {data_r2_d: 0}
    measure: coverage
    estimator: naive
    above: 0.9
  - says: Under strong confounding, it misses the effect more often than not
    where: {data_r2_d: 0.8, data_r2_y: {from: 0.2}}
    measure: coverage
    estimator: naive
    less_than: 0.5
  - says: Double selection covers over 90% of the time, whatever the confounding
    measure: coverage
    estimator: post_double_selection
    above: 0.9
  - says: Partialling out covers over 85% of the time, cross-fitted or not
    measure: coverage
    estimator: [partialling_out, cross_fitted]
    above: 0.85
  - says: Cross-fitted intervals fall short of 95% under the strongest confounding
    where: {data_r2_d: 0.8, data_r2_y: 0.8}
    measure: coverage
    estimator: cross_fitted
    less_than: 0.95
  - says: Under strong confounding, selecting for the treatment too gives the smaller error
    where: {data_r2_d: {from: 0.6}, data_r2_y: {from: 0.2}}
    measure: rms(target_error)
    estimator: [post_double_selection, partialling_out, cross_fitted]
    less_than: naive
  - says: Where the controls do not affect y, double selection costs precision
    where: {data_r2_d: {from: 0.4}, data_r2_y: 0}
    measure: rms(target_error)
    estimator: post_double_selection
    above: naive
