defaults:
  - covariates: lognormal
  - signal: linear
  - outcome: mistyped_counts
  - _self_

description: Counts, of which one is mistyped
label: A mistyped count
n: 200
p: 20
rho: 0.0
k: 2
normal_scores: true
amplitudes: [0.3]
