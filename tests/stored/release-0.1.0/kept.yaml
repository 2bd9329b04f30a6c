n: 30
p: 8
replications: 4
design: [toeplitz, "mine.py:signs"]
estimators:
  - lasso
  - {kind: post_lasso, penalty: {start: 0.75}}
  - oracle
  - {kind: elastic_net, penalty: {kind: fixed, value: 10}}
  - {kind: scad, penalty: {kind: cv, min_ratio: 0.01}}
  - {kind: mine.py:ridge, label: mine}
  - {kind: sklearn.linear_model:Ridge, label: ridge}
measures: [f1]
diagnostics: [recoverable]
