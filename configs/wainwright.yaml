# Wainwright (2009): the lasso recovers the signs once n passes 2 s log(p - s), that is t = 1.
name: wainwright
title: "Wainwright: the sharp threshold for sign recovery"
replications: 1000
seed: 2009

p: [128, 256, 512]
let:
  t: {from: 0.2, to: 2.4, step: 0.2}
  s: ceil(0.4 * p ** 0.75)
n: ceil(2 * t * s * log(p - s))
model: {kind: parametric, s: s}
C: 0.5
sigma: 0.5
intercept: false
standardize: false
penalty: {kind: fixed, value: 2 * n * sqrt(2 * sigma ** 2 * log(s) * log(p - s) / n)}
estimators: [lasso]
measures: [exact_signs]

figures:
  - name: wainwright
    x: t
    measures: [exact_signs]
    scale: probability
    labels: {t: "t = n / (2 s log(p − s))"}
