# Knockoffs (Barber and Candès, 2015) are fixed-X in the tall case, and model-X in the wide one.
# Stability selection is Meinshausen and Bühlmann's (2010). Every level here is 0.2.
name: error-control
title: "Error control: which selections hold their rate, and at what power"
replications: 200
seed: 2015

design: {kind: toeplitz, rho: [0.3, 0.8]}
model: {kind: parametric, s: 20, signs: random, support: random}
let:
  amplitude: [0, 2, 4, 6, 9]  # A coefficient's expected z score, if the columns were independent
C: amplitude / sqrt(n)
cases:
  - {label: tall, n: 400, p: 100}
  - {label: wide, n: 200, p: 300}
estimators:
  - {kind: knockoffs, fdr: 0.2}
  - {kind: knockoffs, fdr: 0.2, plus: false, label: no_plus}
  - {kind: ols, inference: naive, adjust: bh, alpha: 0.2, label: ols_bh, cases: tall}
  - {kind: debiased_lasso, adjust: bh, alpha: 0.2, label: debiased_bh, cases: wide}
  - kind: post_lasso
    penalty: {kind: fixed, value: 3 * sqrt(n)}  # Holds back scores of up to 1.5 standard errors
    inference: naive
    adjust: bh
    alpha: 0.2
    label: naive_bh
  - {kind: lasso, penalty: {kind: cv, folds: 5, grid: 15, min_ratio: 0.02}}
  - {kind: ols, inference: naive, adjust: holm, alpha: 0.2, label: ols_holm, cases: tall}
  - {kind: debiased_lasso, adjust: holm, alpha: 0.2, label: debiased_holm, cases: wide}
  - {kind: stability_selection, label: stability}
measures: [fdp, power, familywise_error]

figures:
  - name: false-discoveries
    title: Methods that aim at a false discovery rate of 0.2, and the lasso
    x: amplitude
    measures: [fdp, power]
    estimators: [knockoffs, no_plus, ols_bh, debiased_bh, naive_bh, lasso]
    columns: [case, design_rho]
    labels: &names
      amplitude: Amplitude, √n × coefficient
      tall: 400 × 100
      wide: 200 × 300
      knockoffs: Knockoffs+
      no_plus: Knockoffs without the plus
      ols_bh: BH on OLS
      debiased_bh: BH on the debiased lasso
      naive_bh: BH on naive post-lasso
      lasso: Lasso, cross-validated
      ols_holm: Holm on OLS
      debiased_holm: Holm on the debiased lasso
      stability: Stability selection
  - name: false-positives
    title: Holm's method at 0.2, and stability selection with at most 1 false positive on average
    x: amplitude
    measures: [familywise_error, false_positives, power]
    estimators: [ols_holm, debiased_holm, stability]
    scale: linear
    columns: [case, design_rho]
    labels: *names

# A rate that sits at its level can be shown to hold only within a margin. These margins are about
# four standard errors of 200 replications.
claims:
  - says: Knockoffs+ keep the false discovery rate below 0.2, within 0.05
    source: Barber and Candès (2015)
    by: case
    measure: fdp
    estimator: knockoffs
    less_than: 0.2
    margin: 0.05
  - says: With no signal, knockoffs without the plus have a false discovery rate above 0.2
    where: {amplitude: 0}
    measure: fdp
    estimator: no_plus
    above: 0.2
  - says: With a signal, BH on OLS or the debiased lasso keeps the rate below 0.2, within 0.05
    where: {amplitude: {from: 4}}
    by: case
    measure: fdp
    estimator: [ols_bh, debiased_bh]
    less_than: 0.2
    margin: 0.05
  - says: BH on the naive p-values of post-lasso keeps the rate below 0.2, within 0.05
    by: case
    measure: fdp
    estimator: naive_bh
    less_than: 0.2
    margin: 0.05
  - says: With a signal, over 40% of the cross-validated lasso's selections are false
    where: {amplitude: {from: 4}}
    measure: fdp
    estimator: lasso
    above: 0.4
  - says: Holm's method keeps the family-wise error rate below 0.2, within 0.11
    by: case
    measure: familywise_error
    estimator: [ols_holm, debiased_holm]
    less_than: 0.2
    margin: 0.11
  - says: Stability selection has under half of the one false positive that its bound allows
    source: Meinshausen and Bühlmann (2010)
    measure: false_positives
    estimator: stability
    less_than: 0.5
  - says: Stability selection finds under a quarter of the 20 true columns
    where: {amplitude: {from: 2}}
    measure: power
    estimator: stability
    less_than: 0.25
  - says: Equicorrelated knockoffs+ have more power than BH on OLS
    where: {case: tall, amplitude: 4}
    by: design_rho
    measure: power
    estimator: knockoffs
    above: ols_bh
  - says: For a middling signal, model-X knockoffs+ have more power than BH on the debiased lasso
    where: {case: wide, amplitude: [4, 6]}
    measure: power
    estimator: knockoffs
    above: debiased_bh
  - says: Correlation 0.8 takes away a third of the power that knockoffs+ have at 0.3
    where: {design_rho: 0.8, amplitude: {from: 4}}
    measure: power
    estimator: knockoffs
    less_than: {at: {design_rho: 0.3}}
    ratio: 0.67
