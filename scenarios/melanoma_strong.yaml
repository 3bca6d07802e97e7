defaults:
  - covariates: melanoma
  - signal: strong
  - outcome: gaussian
  - _self_

description: Strong linear effects of melanoma genes
label: Melanoma, strong
amplitudes: [1]
