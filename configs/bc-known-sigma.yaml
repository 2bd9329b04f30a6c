# Belloni and Chernozhukov (2013), Appendix D: the claims again, with sigma known.
extends: bc-equicorrelated
name: bc-known-sigma
title: "Belloni and Chernozhukov: the three designs with the noise level known"

design: [isotropic, toeplitz, equicorrelated]
penalty: {kind: simulated, c: 1.1, alpha: 0.05, sigma: known}
estimators:
  - inherited
  - {kind: post_t_lasso, threshold: [1.5, 2]}
  - {kind: post_fit_lasso, gamma: zero, label: post_fit_zero}
  - {kind: oracle, search: greedy, label: greedy_oracle}

figures:
  - name: bc-known-sigma
    title: Risk when σ is known
    x: C
    measures: [risk]
    scale: log
    estimators: [lasso, post_lasso, post_fit_lasso, post_t_lasso, oracle]
    rows: design
    columns: model
    labels:
      lasso: Lasso
      post_lasso: Post-lasso
      post_fit_lasso: Post-fit lasso
      post_t_lasso: Post-t lasso
      oracle: Oracle
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated

claims:
  - inherited: {by: design}
  - says: Post-t does best with threshold 1, its risk never higher by 0.001 than with 1.5 or 2
    short: Post-t does best with threshold 1
    source: Section 2.5
    by: design
    where: {C: {from: 0.5}}
    measure: risk
    estimator: post_t_lasso
    less_than: [post_t_lasso(threshold=1.5), post_t_lasso(threshold=2)]
    margin: 0.001
  - says: Post-fit does best with the paper's gamma, its risk never higher by 0.001 than with 0
    short: Post-fit does best with the paper's γ
    source: Section 2.5
    by: design
    where: {C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    less_than: post_fit_zero
    margin: 0.001
  - says: In the nonparametric model, the three have under twice the greedy oracle's risk
    short: Lasso, post, post-fit < 2 × greedy
    source: Appendix D
    by: design
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: [lasso, post_lasso, post_fit_lasso]
    less_than: greedy_oracle
    ratio: 2
  - says: For a strong parametric signal, post-fit and post-t have the greedy oracle's risk, within 25%
    short: Post-fit, post-t are near greedy oracle
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: [post_fit_lasso, post_t_lasso]
    close_to: greedy_oracle
    ratio: 1.25
