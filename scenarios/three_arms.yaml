defaults:
  - covariates: trial
  - signal: predictive
  - outcome: gaussian
  - _self_

description: A trial with three arms, each treatment with its own predictive markers
label: Three arms
n: 600
p: 40
arms: 3
k: 10
amplitudes: [0.6]
