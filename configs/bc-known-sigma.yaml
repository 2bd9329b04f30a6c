# Belloni and Chernozhukov (2013), Appendix D: the claims again, with sigma known.
# The paper gives no constants for its penalty; docs/methods.md explains these.
name: bc-known-sigma
title: "Belloni and Chernozhukov: the three designs with the noise level known"
replications: 1000
seed: 2013

n: 100
p: 500
design: [isotropic, toeplitz, equicorrelated]
model: [parametric, nonparametric]
C: {from: 0, to: 2, step: 0.1}
sigma: 1
intercept: false
penalty: {kind: simulated, c: 1.1, alpha: 0.05, sigma: known}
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

# The paper's words are loose, so each claim states the reading that is tested.
claims:
  - says: For a wide range of C, post-lasso and post-fit have lower risk than the lasso
    source: Appendix D
    by: design
    where: {C: {from: 0.5}}
    measure: risk
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: For a wide range of C, post-lasso and post-fit have lower bias than the lasso
    source: Appendix D
    by: design
    where: {C: {from: 0.5}}
    measure: bias
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: At middling C, post-lasso and post-fit have lower risk and bias than post-t
    source: Section 1 and Appendix D
    by: design
    where: {C: {from: 0.5, to: 1}}
    measure: [risk, bias]
    estimator: [post_lasso, post_fit_lasso]
    less_than: post_t_lasso
  - says: Post-fit dominates post-lasso, its risk never higher by 0.001
    source: Abstract
    by: design
    measure: risk
    estimator: post_fit_lasso
    less_than: post_lasso
    margin: 0.001
  - says: Post-fit is sparser than the lasso
    source: Appendix D
    by: design
    where: {C: {from: 0.5}}
    measure: selected
    estimator: post_fit_lasso
    less_than: lasso
  - says: For a strong parametric signal, post-fit has the oracle's risk, within 25%
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_fit_lasso
    close_to: oracle
    ratio: 1.25
  - says: For a strong parametric signal, post-t has the oracle's risk, within 25%
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_t_lasso
    close_to: oracle
    ratio: 1.25
  - says: For a strong parametric signal, post-lasso has under twice the oracle's risk
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_lasso
    less_than: oracle
    ratio: 2
  - says: For a strong parametric signal, the lasso has over twice the oracle's risk
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: lasso
    above: oracle
    ratio: 2
  - says: At middling parametric C, post-t is very poor, with 1.5 times post-lasso's risk
    source: Appendix D
    by: design
    where: {model: parametric, C: {from: 0.5, to: 1}}
    measure: risk
    estimator: post_t_lasso
    above: post_lasso
    ratio: 1.5
  - says: In the nonparametric model, post-t has higher risk than post-lasso and post-fit
    source: Appendix D
    by: design
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: post_t_lasso
    above: [post_lasso, post_fit_lasso]
  - says: At very low C, every refit's risk is within 0.05 of the lasso's
    source: Section 1
    by: design
    where: {C: {to: 0.1}}
    measure: risk
    estimator: [post_lasso, post_fit_lasso, post_t_lasso]
    close_to: lasso
    margin: 0.05
  - says: In the nonparametric model, lasso, post-lasso and post-fit have under twice the oracle's risk
    source: Appendix D
    by: design
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: [lasso, post_lasso, post_fit_lasso]
    less_than: oracle
    ratio: 2
  - says: With equicorrelated columns the lasso is not sparse, selecting over 10 variables
    source: Appendix D
    where: {design: equicorrelated, C: {from: 0.5}}
    measure: selected
    estimator: lasso
    above: 10
  - says: With equicorrelated columns, parametric post-fit has lower risk than post-lasso
    source: Appendix D
    where: {design: equicorrelated, model: parametric, C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    less_than: post_lasso
  - says: With equicorrelated columns, nonparametric post-fit has post-lasso's risk, within 10%
    source: Appendix D
    where: {design: equicorrelated, model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    close_to: post_lasso
    ratio: 1.1
  - says: Post-t does best with threshold 1, its risk never higher by 0.001 than with 1.5 or 2
    source: Section 2.5
    by: design
    where: {C: {from: 0.5}}
    measure: risk
    estimator: post_t_lasso
    less_than: [post_t_lasso(threshold=1.5), post_t_lasso(threshold=2)]
    margin: 0.001
  - says: Post-fit does best with the paper's gamma, its risk never higher by 0.001 than with 0
    source: Section 2.5
    by: design
    where: {C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    less_than: post_fit_zero
    margin: 0.001
  - says: In the nonparametric model, the three have under twice the greedy oracle's risk
    source: Appendix D
    by: design
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: [lasso, post_lasso, post_fit_lasso]
    less_than: greedy_oracle
    ratio: 2
  - says: For a strong parametric signal, post-fit and post-t have the greedy oracle's risk, within 25%
    source: Appendix D
    by: design
    where: {model: parametric, C: 2}
    measure: risk
    estimator: [post_fit_lasso, post_t_lasso]
    close_to: greedy_oracle
    ratio: 1.25
