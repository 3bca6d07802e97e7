defaults:
  - covariates: squares
  - signal: curved
  - outcome: gaussian
  - _self_

description: The exponential of a sum of normal columns and their squares
label: Squares, curved
noise: 0.3
amplitudes: [1]
