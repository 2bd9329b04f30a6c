# Belloni and Chernozhukov's conditions and bounds, measured.
name: bc-theory
title: "Belloni and Chernozhukov: the conditions and bounds of the theorems"
replications: 1000
seed: 2013

intercept: false
penalty: {kind: simulated, c: 1.1, alpha: 0.05, start: 0.75}
let:
  c0: 1.05  # The theorems' c, between 1 and the penalty's multiplier
  rate: 5 * log(p) / n
cases:
  - label: paper
    n: 100
    p: 500
    design: [isotropic, toeplitz, equicorrelated]
    model: [parametric, nonparametric]
    C: {from: 0.25, to: 2, step: 0.25}
  - label: small  # Few enough columns to compute the eigenvalues exactly
    n: [50, 100, 200, 400, 800, 1600]
    p: 20
    design: [isotropic, equicorrelated]
  - label: growing
    n: [100, 200, 400, 800]
    p: 2 * n
    C: 2
    design: [isotropic, equicorrelated]
estimators:
  - lasso
  - post_lasso
  - post_fit_lasso
  - post_t_lasso
  - oracle
  - {kind: lasso, label: known_sigma, penalty: {sigma: known}}
measures:
  - {kind: penalty_dominates, c: c0}
  - sigma_ratio
  - {kind: sigma_within, lower: 0.8, upper: 1.25}
  - {kind: risk_over_rate, cases: growing}
  - oracle_distance
  - oracle_extra
  - {kind: error_bound, c: c0, cases: small}
  - {kind: error_bound_holds, c: c0, cases: small}
  - {kind: error_bound_vacuous, c: c0, cases: [paper, small]}
  - {kind: sparsity_bound, c: c0, cases: small}
  - {kind: sparsity_bound_holds, c: c0, cases: small}
  - {kind: sparsity_bound_vacuous, c: c0, cases: small}
  - {kind: separated, cases: paper}
  - {kind: oracle_included, cases: paper}
  - {kind: oracle_selected, cases: paper}
  - {kind: perfect_selection_condition, label: lemma9, cases: paper}
  - {kind: perfect_selection_condition, label: lemma9_as_printed, signs: false, cases: paper}
diagnostics:
  - score_quantile
  - score_bound
  - oracle_dimension
  - approximation_error
  - oracle_risk
  - {kind: oracle_risk, label: greedy_oracle_risk, search: greedy, cases: paper}
  - {kind: restricted_eigenvalue, c: c0, cases: [paper, small]}
  - {kind: sparse_eigenvalue_min, m: 2, cases: small}
  - {kind: sparse_eigenvalue_max, m: 2, cases: small}
  - {kind: nearly_orthogonal, c: c0, cases: [paper, small]}

figures:
  - name: bc-theory
    title: The penalty and the noise estimate (n = 100, p = 500)
    across: 3
    x: C
    where: {case: paper}
    estimators: [lasso]
    scale: linear
    labels: &names
      lasso: Lasso
      post_lasso: Post-lasso
      post_fit_lasso: Post-fit lasso
      post_t_lasso: Post-t lasso
      oracle: Oracle
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated
      design: Design
      penalty_dominates: Probability
      sigma_ratio: Mean estimate / σ
      sigma_within: Probability
      score_quantile: Simulated quantile
      score_bound: Analytic upper bound
      oracle_dimension: Dimension s
      approximation_error: Approximation error c²
      restricted_eigenvalue: κ
      sparse_eigenvalue_min: Smallest
      sparse_eigenvalue_max: Largest
      oracle_distance: Actual
      oracle_extra: Actual
      error_bound: Upper bound
      sparsity_bound: Upper bound
      separated: Separation condition
      oracle_included: Oracle's model included
      oracle_selected: Oracle's model selected
      lemma9: Lemma 9, with signs
      lemma9_as_printed: Lemma 9, as printed
      rate: s log(p) / n
    panels:
      - {title: Penalty dominates (2.11), measures: penalty_dominates, scale: probability}
      - {title: The estimate of σ, measures: sigma_ratio}
      - {title: "Condition V: [0.8, 1.25]", measures: sigma_within, scale: probability}
  - name: bc-theory-quantile
    title: The score's 95% quantile (n = 100, p = 500)
    x: design
    where: {case: paper, model: parametric, C: 1}
    ylabel: Λ
    labels: *names
    panels: [{measures: [score_quantile, score_bound]}]
  - name: bc-theory-oracle
    title: The oracle in the nonparametric model (n = 100, p = 500)
    x: C
    where: {case: paper, model: nonparametric}
    scale: linear
    labels: *names
    panels:
      - {measures: oracle_dimension}
      - {measures: approximation_error}
      - {title: Ordered search, measures: oracle_risk, ylabel: Upper bound on its risk}
      - {title: Greedy search, measures: greedy_oracle_risk, ylabel: Upper bound on its risk}
  - name: bc-theory-bounds
    title: Exact eigenvalues, and the bounds they give (p = 20, s = 5, C = 1)
    x: n
    where: {case: small}
    estimators: [lasso]
    labels: *names
    panels:
      - {title: Restricted eigenvalue, measures: restricted_eigenvalue}
      - title: Sparse eigenvalues, m = 2
        measures: [sparse_eigenvalue_min, sparse_eigenvalue_max]
        ylabel: Eigenvalue
        scale: log
      - title: Theorem 1
        measures: [oracle_distance, error_bound]
        ylabel: Error in the prediction norm
        scale: log
      - title: Theorem 3 (vacuous above 15)
        measures: [oracle_extra, sparsity_bound]
        ylabel: Wrong variables
        scale: log
  - name: bc-theory-selection
    title: Conditions for selection, against what the lasso selects (parametric model)
    x: C
    where: {case: paper, model: parametric}
    estimators: [lasso]
    ylabel: Probability
    scale: probability
    labels: *names
    panels:
      - {title: "Theorem 2, isotropic", where: {design: isotropic}, measures: &two [oracle_included, separated]}
      - {title: "Theorem 2, equicorrelated", where: {design: equicorrelated}, measures: *two}
      - {title: "Lemma 9, isotropic", where: {design: isotropic}, measures: &nine [oracle_selected, lemma9, lemma9_as_printed]}
      - {title: "Lemma 9, Toeplitz", where: {design: toeplitz}, measures: *nine}
  - name: bc-theory-rates
    title: Risk as n grows from 100 to 800 (p = 2n, s = 5, C = 2)
    x: rate
    where: {case: growing}
    estimators: [lasso, post_lasso, post_fit_lasso, post_t_lasso, oracle]
    measures: [risk]
    columns: design
    scale: log
    labels: *names

claims:
  - says: With sigma known, the penalty dominates the score with probability 95%
    source: Equation (2.11)
    where: {case: paper}
    measure: penalty_dominates
    estimator: known_sigma
    above: 0.95
  - says: With sigma estimated, the penalty dominates the score with probability 90%
    source: Equations (2.11) and (2.12), allowing 5% for Condition V
    where: {case: paper}
    measure: penalty_dominates
    estimator: lasso
    above: 0.9
  - says: The estimate of sigma is within 0.8 to 1.25 times the truth with probability 80%
    source: Condition V
    where: {case: paper}
    measure: sigma_within
    estimator: lasso
    above: 0.8
  - says: The simulated quantile is below 2 sqrt(2n log(p / alpha))
    source: Section 2.4
    measure: score_quantile
    less_than: {measure: score_bound}
  - says: The simulated quantile is below sqrt(2n log(p / alpha)), as printed without the factor 2
    source: Theorem 1
    measure: score_quantile
    less_than: {measure: score_bound}
    ratio: 0.5
  - says: The restricted eigenvalue is positive in the paper's parametric designs
    source: Condition RE, at c = 1.05
    where: {case: paper, model: parametric}
    measure: restricted_eigenvalue
    above: 1e-6
  - says: Where its conditions hold, the lasso's error is within the bound (in 98% of data sets)
    source: Theorem 1
    where: {case: small}
    measure: error_bound_holds
    estimator: lasso
    above: 0.98
  - says: The error bound beats estimating zero in most data sets
    source: The use of Theorem 1; not a claim of the paper
    by: case
    where: {case: [paper, small], model: parametric}
    measure: error_bound_vacuous
    estimator: lasso
    less_than: 0.5
  - says: Where its conditions hold, the wrong variables are within the bound (in 98% of data sets)
    source: Theorem 3
    where: {case: small}
    measure: sparsity_bound_holds
    estimator: lasso
    above: 0.98
  - says: The sparsity bound rules anything out in most data sets
    source: The use of Theorem 3; not a claim of the paper
    where: {case: small}
    measure: sparsity_bound_vacuous
    estimator: lasso
    less_than: 0.5
  - says: The lasso includes the oracle's model as often as the coefficients are separated, less 0.02
    source: Theorem 2, part 1
    where: {case: paper}
    measure: oracle_included
    estimator: lasso
    above: {measure: separated}
    margin: 0.02
  - says: The columns are as nearly orthogonal as the theorem asks in most data sets
    source: The condition of Theorem 2, part 2; the paper calls it special
    where: {case: [paper, small], model: parametric}
    measure: nearly_orthogonal
    above: 0.5
  - says: With a condition on signs added, the lemma tells when selection is perfect, to within 0.02
    source: Lemma 9
    where: {case: paper}
    measure: lemma9
    estimator: lasso
    close_to: {measure: oracle_selected}
    margin: 0.02
  - says: As printed, the lemma tells when selection is perfect, to within 0.02
    source: Lemma 9
    where: {case: paper}
    measure: lemma9_as_printed
    estimator: lasso
    close_to: {measure: oracle_selected}
    margin: 0.02
  - says: Risk over s log(p) / n does not grow from n = 100, by as much as a quarter
    source: Corollaries 1 to 3 and Theorem 7
    where: {case: growing, n: {from: 200}}
    measure: risk_over_rate
    estimator: [lasso, post_lasso, post_fit_lasso, post_t_lasso]
    less_than: {at: {case: growing, n: 100}}
    ratio: 1.25
