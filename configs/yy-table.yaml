# Yang and Yang, Section 4.2: how recovery depends on n, p and the number q of true variables.
name: yy-table
title: "Yang and Yang: twelve sizes (Table 1)"
replications: 1000
seed: 2017

model: {kind: explicit, values: [9, 6, 8, 12, 19, 8, 19, 9, 6, 8, 12, 19, 8, 19]}
cases:
  - {label: row1, n: 100, p: 400, model: {s: 4}}
  - {label: row2, n: 100, p: 500, model: {s: 5}}
  - {label: row3, n: 200, p: 500, model: {s: 7}}
  - {label: row4, n: 200, p: 1000, model: {s: 7}}
  - {label: row5, n: 500, p: 500, model: {s: 14}}
  - {label: row6, n: 500, p: 2000, model: {s: 14}}
  - {label: row7, n: 100, p: 400, model: {s: 5}}
  - {label: row8, n: 100, p: 500, model: {s: 6}}
  - {label: row9, n: 100, p: 500, model: {s: 7}}
  - {label: row10, n: 100, p: 1000, model: {s: 7}}
  - {label: row11, n: 100, p: 2000, model: {s: 7}}
  - {label: row12, n: 300, p: 2000, model: {s: 14}}
estimators: []
diagnostics: [recoverable, irrepresentable]

figures:
  - name: yy-table1
    kind: table
    title: Recovery of the true model by the lasso
    show: [case, n, p, model_s]
    measures: [recoverable]
    labels: {case: Example, model_s: q}
    remarks:
      In the paper:
        row1: succeeds
        row2: succeeds
        row3: succeeds
        row4: succeeds
        row5: succeeds
        row6: succeeds
        row7: fails
        row8: fails
        row9: fails
        row10: fails
        row11: fails
        row12: fails

# The paper reports one draw of each row.
claims:
  - says: The lasso succeeds in rows 1 to 6, in 90% of data sets
    short: "Table 1: the lasso finds it in 90% of data sets"
    source: Table 1
    where: {case: [row1, row2, row3, row4, row5, row6]}
    measure: recoverable
    above: 0.9
  - says: The lasso fails in rows 7 to 12, in at least half of the data sets
    short: "Table 1: the lasso misses it in most data sets"
    headline: The lasso mostly fails in rows 7 to 12 of Table 1
    source: Table 1
    where: {case: [row7, row8, row9, row10, row11, row12]}
    measure: recoverable
    less_than: 0.5
  - says: Recovery depends more on q than on p; q from 5 to 7 costs more than p from 500 to 1000
    short: Raising q from 5 to 7 hurts more than doubling p
    source: Section 4.2
    where: {case: row2}
    measure: recoverable
    minus: {at: {case: row9}}
    above: {at: {case: row9}, minus: {at: {case: row10}}}
  - says: Recovery depends more on q than on p; q from 5 to 7 costs more than p from 500 to 2000
    short: Raising q from 5 to 7 hurts more than quadrupling p
    source: Section 4.2
    where: {case: row2}
    measure: recoverable
    minus: {at: {case: row9}}
    above: {at: {case: row9}, minus: {at: {case: row11}}}
