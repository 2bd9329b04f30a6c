# Yang and Yang's theorems, measured. L is the penalty on their scale, half of this program's.
name: yy-theory
title: "Yang and Yang: Theorems 2.1, 3.1 and 3.2 and their corollaries"
replications: 1000
seed: 2017

model: {kind: explicit, values: [2, 3]}
penalty: {kind: fixed, value: 2 * L}
cases:
  # Theorem 2.1, against the penalty. (C1) and (C2) hold in the population in all three designs.
  - label: example 1a
    n: 100
    p: 3
    design: &design1a {kind: dependent, weights: [2/3, 2/3], residual: 1/3}
    let: &penalties {L: {from: 10, to: 200, step: 10}}
  - label: example 1b
    n: 100
    p: 3
    design: {kind: dependent, weights: [1/2, 1/2], residual: 1/sqrt(2)}
    let: *penalties
  - {label: independent, n: 100, p: 3, let: *penalties}

  # Growing n, with L / sqrt(n) = n ** (c3 / 2). `bound` is the probability that the theorem states.
  - label: theorem 3.1
    n: &sizes [12, 25, 50, 100, 200, 400, 800]
    p: ceil(n ** c1)
    noise: &laws [normal, exponential, uniform, {kind: t, df: 3}]
    let: {c1: 0.6, c3: 0.8, L: n ** ((1 + c3) / 2), bound: 1 - n ** (c1 - c3)}
  - {label: corollary 3.1, n: *sizes, p: 10, noise: *laws, let: {L: n ** 0.75}}
  - {label: corollary 3.1 on 1a, n: *sizes, p: 3, design: *design1a, noise: *laws, let: {L: n ** 0.75}}
  - label: theorem 3.2  # With normal noise, this is Corollary 3.2.
    n: *sizes
    p: ceil(exp(n ** c2))
    noise: [normal, exponential, uniform, laplace]  # (C4) rules out heavy tails.
    let: {c2: 0.3, c3: 0.6, L: n ** ((1 + c3) / 2), bound: 1 - exp(-n ** c2)}
estimators: [lasso]
measures: [exact_signs, {kind: noise_within_bound, rho: 0.9}]

figures:
  - name: yy-theory
    title: "Theorem 2.1: P(true support) should be at least P(‖W‖∞ ≤ Gₙ)"
    x: L
    measures: [exact_support, noise_within_bound]
    ylabel: Probability
    across: 3
    labels: {L: Penalty λ (the paper's scale), noise_within_bound: "P(‖W‖∞ ≤ Gₙ), the lower bound"}
    panels:
      - {title: Independent columns, where: {case: independent}}
      - {title: Example 1b, where: {case: example 1b}}
      - {title: Example 1a, where: {case: example 1a}}
  - name: yy-theory-growth
    title: Recovery as n grows
    x: n
    measures: [exact_support]
    scale: probability
    labels: {normal: Normal, exponential: Exponential, uniform: Uniform, t: t(3), laplace: Laplace}
    panels:
      - {title: "Theorem 3.1: p = n^0.6, λ = n^0.9", where: {case: theorem 3.1}}
      - {title: "Theorem 3.2: p = exp(n^0.3), λ = n^0.8", where: {case: theorem 3.2}}
      - {title: "Corollary 3.1: p = 10, λ = n^0.75", where: {case: corollary 3.1}}
      - {title: Corollary 3.1 on the design of example 1a, where: {case: corollary 3.1 on 1a}}

claims:
  - says: Under (C1) and (C2), P(true support) is at least P(|W| <= G), to within 0.01
    source: Theorem 2.1
    by: case
    where: {case: [independent, example 1b, example 1a]}
    measure: exact_support
    above: {measure: noise_within_bound}
    margin: 0.01
  - says: With independent columns and p = n ** 0.6, recovery is as likely as the stated bound
    source: Theorem 3.1
    where: {case: theorem 3.1}
    measure: exact_support
    above: {setting: bound}
  - says: With independent columns and p = exp(n ** 0.3), recovery is within 0.01 of the stated bound
    source: Theorem 3.2, with its unstated constants taken as 1
    where: {case: theorem 3.2}
    measure: exact_support
    above: {setting: bound}
    margin: 0.01
  - says: Under (C1) and (C2), recovery exceeds 95% by n = 800, whatever the noise
    source: Theorems 3.1 and 3.2 and their corollaries
    by: case
    where: {n: 800}
    measure: exact_support
    above: 0.95
