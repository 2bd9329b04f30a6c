# Zou and Hastie (2005), "Regularization and variable selection via the elastic net", Table 2.
# Example 3 states columns of variance 1. It is also run with Tibshirani's, of variance 2.
# No intercept is fitted. `--set intercept=true` fits one, and comes closer to the paper.
name: zou-hastie
title: "Zou and Hastie: the elastic net against the lasso and ridge"
replications: 1000
seed: 2005

n: 20
p: 8
design: {kind: toeplitz, rho: 0.5}
model: {kind: explicit, values: [3, 1.5, 0, 0, 2]}
sigma: 3
intercept: false
penalty: validation
cases:
  - {label: example-1}
  - {label: example-2, model: {values: [0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85]}}
  - &example-3
    label: example-3
    n: 100
    p: 40
    sigma: 15
    design: {kind: equicorrelated, rho: 0.5}
    model:
      values: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,
               0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
  - <<: *example-3
    label: variance-2
    design: {kind: grouped, groups: 1, size: 40, noise_variance: 1}
  - label: example-4
    n: 50
    p: 40
    sigma: 15
    design: {kind: grouped, groups: 3, size: 5, noise_variance: 0.01}
    model: {values: [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]}
estimators:
  - lasso
  - {kind: elastic_net, rescale: true}
  - ridge
  - {kind: elastic_net, ridge: [0, 0.01, 0.1, 1, 10, 100], label: naive_net}
measures: [model_error]

figures:
  - name: zou-hastie
    kind: table
    title: Zou and Hastie (2005), Table 2
    show: case
    measures: median(model_error)
    labels:
      case: Example
      example-1: "1"
      example-2: "2"
      example-3: "3"
      variance-2: 3, with variance 2
      example-4: "4"
      lasso: Lasso
      elastic_net: Elastic net
      ridge: Ridge
      naive_net: Naive net
    published:
      example-1: {lasso: 3.06 (0.31), elastic_net: 2.51 (0.29), ridge: 4.49 (0.46), naive_net: 5.70 (0.41)}
      example-2: {lasso: 3.87 (0.38), elastic_net: 3.16 (0.27), ridge: 2.84 (0.27), naive_net: 2.73 (0.23)}
      example-3: &example-3-figures
        {lasso: 65.0 (2.82), elastic_net: 56.6 (1.75), ridge: 39.5 (1.80), naive_net: 41.0 (2.13)}
      variance-2: *example-3-figures
      example-4: {lasso: 46.6 (3.96), elastic_net: 34.5 (1.64), ridge: 64.5 (4.78), naive_net: 45.9 (3.72)}

claims:
  - says: The elastic net has a lower median model error than the lasso in every example
    source: Table 2
    measure: median(model_error)
    estimator: elastic_net
    less_than: lasso
