defaults:
  - covariates: incomplete
  - signal: linear
  - outcome: gaussian
  - _self_

description: Every other column has gaps, which are likelier where its neighbour is large
label: Missing at random
n: 400
p: 50
k: 10
missing_share: 0.3
dependence: 1.5
amplitudes: [0.7]
