defaults:
  - covariates: proteins
  - signal: dense
  - outcome: gaussian
  - _self_

description: Small effects of a fifth of tumour proteins
label: Proteins, dense
amplitudes: [2]
