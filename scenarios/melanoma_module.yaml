defaults:
  - covariates: melanoma
  - signal: module
  - outcome: gaussian
  - _self_

description: A correlated module of melanoma genes
label: Melanoma, module
amplitudes: [1.5]
