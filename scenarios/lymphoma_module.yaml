defaults:
  - covariates: lymphoma
  - signal: module
  - outcome: gaussian
  - _self_

description: A correlated module of lymphoma genes
label: Lymphoma, module
amplitudes: [1.5]
