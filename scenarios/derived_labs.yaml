defaults:
  - covariates: derived
  - signal: network
  - outcome: gaussian
  - _self_

description: A small neural network of measurements and of their ratios, sums, maxima and flags
label: Derived columns
k: 8
amplitudes: [2]
