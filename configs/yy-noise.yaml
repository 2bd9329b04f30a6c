# Yang and Yang, Section 4.3: the same sparse model under four noise laws.
name: yy-noise
title: "Yang and Yang: four noise laws (Figure 2)"
replications: 1000
seed: 2017

n: 100
p: 1000
model: {kind: explicit, values: [9, 6, 8]}
intercept: true  # Two of the laws have a mean.
cases:
  - {label: normal, noise: {kind: normal, raw: true}}
  - {label: exponential, noise: {kind: exponential, raw: true}}
  - {label: uniform, noise: {kind: uniform, raw: true}}
  - {label: t, noise: {kind: t, df: 100, raw: true}}
estimators: []
diagnostics: [recoverable, irrepresentable]

figures:
  - name: yy-figure2
    kind: paths
    labels:
      normal: Normal noise
      exponential: Exponential noise, rate 1
      uniform: Uniform noise on (0, 1)
      t: Student's t noise, 100 degrees of freedom

claims:
  - says: The lasso finds the right model under all four noise laws, in 90% of data sets
    short: The lasso finds it in 90% of data sets under each noise law
    source: Figure 2
    measure: recoverable
    above: 0.9
