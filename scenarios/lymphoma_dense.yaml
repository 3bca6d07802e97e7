defaults:
  - covariates: lymphoma
  - signal: dense
  - outcome: gaussian
  - _self_

description: Small effects of a fifth of lymphoma genes
label: Lymphoma, dense
amplitudes: [2]
