defaults:
  - covariates: incomplete
  - signal: linear
  - outcome: gaussian
  - _self_

description: A quarter of the values are missing completely at random
label: Missing values
k: 10
support: [2, 8, 14, 20, 26, 32, 38, 44, 50, 56]
amplitudes: [0.7]
