defaults:
  - covariates: gut
  - signal: curved
  - outcome: gaussian
  - _self_

description: The exponential of a sum of gut species
label: Gut, curved
noise: 0.3
amplitudes: [1]
