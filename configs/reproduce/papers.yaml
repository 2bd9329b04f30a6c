# What `simstudy reproduce` runs, and how it lays out the verdicts. A claim is a row. Each heading
# under `studies` has a column for each value of the setting `across`.
- title: Belloni and Chernozhukov
  studies:
    σ estimated: [bc-isotropic, bc-toeplitz, bc-equicorrelated]
    σ known: [bc-known-sigma]
  across: design
  abbreviations:
    isotropic: iso
    toeplitz: toep
    equicorrelated: equi
    parametric: par
    nonparametric: nonpar
    post_lasso: post
    post_fit_lasso: post-fit
    post_t_lasso: post-t
  key: "Designs: isotropic, Toeplitz, equicorrelated. Models: (non)parametric. C: signal"

- title: Yang and Yang
  studies:
    "": [yy-examples, yy-noise, yy-table]
