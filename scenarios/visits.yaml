defaults:
  - covariates: visits
  - signal: linear
  - outcome: gaussian
  - _self_

description: Four rows for each of 150 patients, alike in their covariates and their outcomes
label: Repeated visits
k: 10
baseline_spread: 1.0
noise: 0.5
amplitudes: [0.3]
