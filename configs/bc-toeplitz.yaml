# Belloni and Chernozhukov (2013), Appendix D: Figure 3.
extends: bc-isotropic
name: bc-toeplitz
title: "Belloni and Chernozhukov: Toeplitz correlation (Figure 3)"

design: {kind: toeplitz, rho: 0.5}

figures:
  - name: bc-figure3
    title: Toeplitz design
    same_scale: false
    x: C
    measures: [selected, bias, risk]
    columns: model
    labels:
      lasso: Lasso
      post_lasso: Post-lasso
      post_fit_lasso: Post-fit lasso
      post_t_lasso: Post-t lasso
      oracle: Oracle
      parametric: Parametric model
      nonparametric: Nonparametric model
