defaults:
  - covariates: lymphoma
  - signal: curved
  - outcome: gaussian
  - _self_

description: The exponential of a sum of lymphoma genes
label: Lymphoma, curved
noise: 0.3
amplitudes: [1]
