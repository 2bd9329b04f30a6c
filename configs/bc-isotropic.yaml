# Belloni and Chernozhukov (2013), Appendix D: Figure 2.
# The paper gives no constants for its penalty; docs/methods.md explains these.
name: bc-isotropic
title: "Belloni and Chernozhukov: independent columns (Figure 2)"
replications: 1000
seed: 2013

n: 100
p: 500
design: isotropic
model: [parametric, nonparametric]
C: {from: 0, to: 2, step: 0.1}
sigma: 1
intercept: false
penalty: {kind: simulated, c: 1.1, alpha: 0.05, start: 0.75}
estimators: [lasso, post_lasso, post_fit_lasso, post_t_lasso, oracle]

figures:
  - name: bc-figure2
    title: Isotropic design
    same_scale: false
    x: C
    measures: [selected, bias, risk]
    columns: model
    labels: &names
      lasso: Lasso
      post_lasso: Post-lasso
      post_fit_lasso: Post-fit lasso
      post_t_lasso: Post-t lasso
      oracle: Oracle
      parametric: Parametric model
      nonparametric: Nonparametric model

# The paper's words are loose, so each claim states the reading that is tested.
claims:
  - says: For a wide range of C, post-lasso and post-fit have lower risk than the lasso
    short: Post and post-fit lower the lasso's risk
    headline: Refitting lowers the lasso's risk
    source: Appendix D
    where: {C: {from: 0.5}}
    measure: risk
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: For a wide range of C, post-lasso and post-fit have lower bias than the lasso
    short: Post and post-fit lower the lasso's bias
    headline: Refitting lowers the lasso's bias
    source: Appendix D
    where: {C: {from: 0.5}}
    measure: bias
    estimator: [post_lasso, post_fit_lasso]
    less_than: lasso
  - says: At middling C, post-lasso and post-fit have lower risk and bias than post-t
    short: Post and post-fit beat post-t
    source: Section 1 and Appendix D
    where: {C: {from: 0.5, to: 1}}
    measure: [risk, bias]
    estimator: [post_lasso, post_fit_lasso]
    less_than: post_t_lasso
  - says: Post-fit dominates post-lasso, its risk never higher by 0.001
    short: Post-fit dominates post
    headline: Post-fit dominates post-lasso
    source: Abstract
    measure: risk
    estimator: post_fit_lasso
    less_than: post_lasso
    margin: 0.001
  - says: Post-fit is sparser than the lasso
    source: Appendix D
    where: {C: {from: 0.5}}
    measure: selected
    estimator: post_fit_lasso
    less_than: lasso
  - says: For a strong parametric signal, post-fit has the oracle's risk, within 25%
    short: Post-fit is within 25% of oracle risk
    source: Appendix D
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_fit_lasso
    close_to: oracle
    ratio: 1.25
  - says: For a strong parametric signal, post-t has the oracle's risk, within 25%
    short: Post-t is within 25% of oracle risk
    source: Appendix D
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_t_lasso
    close_to: oracle
    ratio: 1.25
  - says: For a strong parametric signal, post-lasso has under twice the oracle's risk
    short: Post has under twice the oracle's risk
    source: Appendix D
    where: {model: parametric, C: 2}
    measure: risk
    estimator: post_lasso
    less_than: oracle
    ratio: 2
  - says: For a strong parametric signal, the lasso has over twice the oracle's risk
    short: Lasso has over twice the oracle's risk
    source: Appendix D
    where: {model: parametric, C: 2}
    measure: risk
    estimator: lasso
    above: oracle
    ratio: 2
  - says: At middling parametric C, post-t is very poor, with 1.5 times post-lasso's risk
    short: Post-t has over 1.5 times post's risk
    source: Appendix D
    where: {model: parametric, C: {from: 0.5, to: 1}}
    measure: risk
    estimator: post_t_lasso
    above: post_lasso
    ratio: 1.5
  - says: In the nonparametric model, post-t has higher risk than post-lasso and post-fit
    short: Post-t is the worst of the refits
    source: Appendix D
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: post_t_lasso
    above: [post_lasso, post_fit_lasso]
  - says: At very low C, every refit's risk is within 0.05 of the lasso's
    short: Refits are within 0.05 of lasso's risk
    source: Section 1
    where: {C: {to: 0.1}}
    measure: risk
    estimator: [post_lasso, post_fit_lasso, post_t_lasso]
    close_to: lasso
    margin: 0.05
  - says: In the nonparametric model, lasso, post-lasso and post-fit have under twice the oracle's risk
    short: Lasso, post, post-fit < 2 × oracle
    source: Appendix D
    where: {model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: [lasso, post_lasso, post_fit_lasso]
    less_than: oracle
    ratio: 2
