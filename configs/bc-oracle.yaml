# Belloni and Chernozhukov (2013): how far the quick oracles are from theirs, which searches all
# subsets. That can be proven at p = 50, and not at their p = 500.
extends: bc-isotropic
name: bc-oracle
title: "Belloni and Chernozhukov: the exact oracle against the ordered and greedy ones"
replications: 20

p: 50
design: [isotropic, toeplitz, equicorrelated]
C: [0.2, 0.5, 1, 2]
estimators:
  - inherited
  - {kind: oracle, search: greedy, label: greedy_oracle}
  - {kind: oracle, search: exact, max_nodes: 1e8, label: exact_oracle}
# An oracle's expected risk given X, which is free of the noise in y
diagnostics:
  - {kind: oracle_risk, label: ordered_risk}
  - {kind: oracle_risk, search: greedy, label: greedy_risk}
  - {kind: oracle_risk, search: exact, max_nodes: 1e8, label: exact_risk}

figures:
  - name: bc-oracle
    title: The three oracles at p = 50
    x: C
    measures: [risk]
    estimators: [oracle, greedy_oracle, exact_oracle]
    rows: design
    columns: model
    labels:
      oracle: Ordered
      greedy_oracle: Greedy
      exact_oracle: Exact
      isotropic: Isotropic
      toeplitz: Toeplitz
      equicorrelated: Equicorrelated

claims: []
