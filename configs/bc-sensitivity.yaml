# Do Belloni and Chernozhukov's conclusions depend on the choices that their paper leaves open?
name: bc-sensitivity
title: "Belloni and Chernozhukov: the conclusions under other penalties and thresholds"
replications: 500
seed: 2013

n: 100
p: 500
design: [isotropic, toeplitz, equicorrelated]
model: [parametric, nonparametric]
C: [0.5, 1, 1.5, 2]
intercept: false
penalty: {kind: simulated, start: 0.75}
cases:
  - {label: start 0.75}
  - {label: start auto, penalty: {start: auto}}
  - {label: known sigma, penalty: {sigma: known}}
  - {label: literal rule, penalty: {start: 1, iterations: 1, sigma: lasso, dof: false}}
  - {label: analytic, penalty: {kind: analytic, start: 0.75}}
  - {label: c = 1.01, penalty: {c: 1.01}}
  - {label: c = 1.5, penalty: {c: 1.5}}
estimators:
  - lasso
  - post_lasso
  - post_fit_lasso
  - post_t_lasso
  - oracle
  - {kind: post_t_lasso, threshold: [1.5, 2]}
  - {kind: post_fit_lasso, gamma: zero, label: post_fit_zero}
  - {kind: oracle, search: greedy, label: greedy_oracle}

figures:
  - name: bc-sensitivity
    title: Risk at C = 2 under each rule for the penalty
    same_scale: false
    x: case
    where: {C: 2}
    measures: [risk]
    scale: log
    estimators: [lasso, post_lasso, post_fit_lasso, post_t_lasso, oracle]
    rows: design
    columns: model
    labels: &names
      lasso: Lasso
      post_lasso: Post-lasso
      post_fit_lasso: Post-fit lasso
      post_t_lasso: Post-t lasso
      post_t_lasso(threshold=1.5): Post-t, threshold 1.5
      post_t_lasso(threshold=2): Post-t, threshold 2
      post_fit_zero: Post-fit, γ = 0
      oracle: Oracle
      greedy_oracle: Greedy oracle
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated
  - name: bc-sensitivity-thresholds
    title: Risk under other thresholds, both choices of γ, and both oracles
    x: C
    where: {case: start 0.75}
    measures: [risk]
    scale: log
    estimators:
      - post_fit_lasso
      - post_fit_zero
      - post_t_lasso
      - post_t_lasso(threshold=1.5)
      - post_t_lasso(threshold=2)
      - greedy_oracle
      - oracle
    rows: design
    columns: model
    labels: *names

claims:
  - says: Post-lasso and post-fit have lower risk than the lasso
    source: Appendix D
    by: case
    measure: risk
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: Post-lasso and post-fit have lower bias than the lasso
    source: Appendix D
    by: case
    measure: bias
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: Post-fit dominates post-lasso, its risk never higher by 0.001
    source: Abstract
    by: case
    measure: risk
    estimator: post_fit_lasso
    less_than: post_lasso
    margin: 0.001
  - says: For a strong parametric signal, post-fit and post-t have the oracle's risk, within 25%
    source: Appendix D
    by: case
    where: {model: parametric, C: 2}
    measure: risk
    estimator: [post_fit_lasso, post_t_lasso]
    close_to: oracle
    ratio: 1.25
  - says: Post-t does best with threshold 1, its risk never higher by 0.001 than with 1.5 or 2
    source: Section 2.5
    by: design
    where: {case: start 0.75, C: {from: 0.5}}
    measure: risk
    estimator: post_t_lasso
    less_than: [post_t_lasso(threshold=1.5), post_t_lasso(threshold=2)]
    margin: 0.001
  - says: Post-fit does best with the paper's gamma, its risk never higher by 0.001 than with 0
    source: Section 2.5
    by: design
    where: {case: start 0.75, C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    less_than: post_fit_zero
    margin: 0.001
  - says: In the nonparametric model, the three have under twice the greedy oracle's risk
    source: Appendix D
    by: design
    where: {case: start 0.75, model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: [lasso, post_lasso, post_fit_lasso]
    less_than: greedy_oracle
    ratio: 2
  - says: For a strong parametric signal, post-fit and post-t have the greedy oracle's risk, within 25%
    source: Appendix D
    by: design
    where: {case: start 0.75, model: parametric, C: 2}
    measure: risk
    estimator: [post_fit_lasso, post_t_lasso]
    close_to: greedy_oracle
    ratio: 1.25
