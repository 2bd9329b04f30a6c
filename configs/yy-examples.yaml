# Yang and Yang, Section 4.1: four designs whose last column depends on the first few.
name: yy-examples
title: "Yang and Yang: two examples, each with two designs (Figure 1)"
replications: 1000
seed: 2017

n: 100
cases:
  - label: 1a
    p: 3
    model: &small {kind: explicit, values: [2, 3]}
    design: {kind: dependent, weights: [2/3, 2/3], residual: 1/3}
  - label: 1b
    p: 3
    model: *small
    design: {kind: dependent, weights: [1/2, 1/2], residual: 1/sqrt(2)}
  - label: 2a
    p: 400
    model: &large {kind: explicit, values: [2, 3, 1, 4]}
    design: {kind: dependent, weights: [7/8, 3/8, 1/8, 1/8, 1/8, 1/8, 1/8], residual: 1/8}
  - label: 2b
    p: 400
    model: *large
    design: {kind: dependent, weights: [1/4, 1/4, 1/4, 1/4, 1/4, 1/4, 1/4], residual: 3/4}
estimators: []
diagnostics:
  - recoverable
  - irrepresentable
  - c1
  - c2
  - irrepresentable_population
  - c1_population
  - c2_population

figures:
  - name: yy-figure1
    kind: paths
    labels: {1a: Example 1a, 1b: Example 1b, 2a: Example 2a, 2b: Example 2b}

# The paper shows one draw of each. Here "succeeds" and "fails" mean in nine data sets of ten.
claims:
  - says: (C1) and (C2) fail in examples 1a and 2a
    short: Conditions (C1) and (C2) are violated
    source: Section 4.1
    where: {case: [1a, 2a]}
    measure: [c1_population, c2_population]
    above: 1
    margin: 1e-9
  - says: (C1) and (C2) hold in examples 1b and 2b
    short: Conditions (C1) and (C2) are met
    source: Section 4.1
    where: {case: [1b, 2b]}
    measure: [c1_population, c2_population]
    less_than: 1
  - says: The irrepresentable condition fails in all four examples, its statistic being 1 or more
    short: The irrepresentable condition is violated
    source: Section 4.1
    measure: irrepresentable_population
    above: 1
    margin: 1e-9
  - says: The lasso fails in examples 1a and 2a, in 90% of data sets
    short: The lasso misses the true model in 90% of data sets
    source: Figure 1
    where: {case: [1a, 2a]}
    measure: recoverable
    less_than: 0.1
  - says: The lasso succeeds in examples 1b and 2b, in 90% of data sets
    short: The lasso finds the true model in 90% of data sets
    source: Figure 1
    where: {case: [1b, 2b]}
    measure: recoverable
    above: 0.9
  - says: The lasso succeeds more often in example 1b than in 1a
    short: The lasso finds it more often in example 1b than in 1a
    source: Figure 1
    where: {case: 1b}
    measure: recoverable
    above: {at: {case: 1a}}
  - says: The lasso succeeds more often in example 2b than in 2a
    short: The lasso finds it more often in example 2b than in 2a
    source: Figure 1
    where: {case: 2b}
    measure: recoverable
    above: {at: {case: 2a}}
