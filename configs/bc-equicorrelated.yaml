# Belloni and Chernozhukov (2013), Appendix D: Figures 1 and 4.
extends: bc-isotropic
name: bc-equicorrelated
title: "Belloni and Chernozhukov: equal correlations (Figures 1 and 4)"

design: {kind: equicorrelated, rho: 0.5}

figures:
  - name: bc-figure4
    title: Equicorrelated design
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
  - name: bc-figure1
    title: Equicorrelated design, parametric model
    x: C
    measures: [risk]
    where: {model: parametric}
    labels: *names

claims:
  - inherited
  - says: With equicorrelated columns the lasso is not sparse, selecting over 10 variables
    short: The lasso selects over 10 variables
    source: Appendix D
    by: null
    where: {design: equicorrelated, C: {from: 0.5}}
    measure: selected
    estimator: lasso
    above: 10
  - says: With equicorrelated columns, parametric post-fit has lower risk than post-lasso
    short: Post-fit has lower risk than post
    source: Appendix D
    by: null
    where: {design: equicorrelated, model: parametric, C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    less_than: post_lasso
  - says: With equicorrelated columns, nonparametric post-fit has post-lasso's risk, within 10%
    short: Post-fit is within 10% of post
    source: Appendix D
    by: null
    where: {design: equicorrelated, model: nonparametric, C: {from: 0.5}}
    measure: risk
    estimator: post_fit_lasso
    close_to: post_lasso
    ratio: 1.1
