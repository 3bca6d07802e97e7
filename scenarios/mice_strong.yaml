defaults:
  - covariates: mice
  - signal: strong
  - outcome: gaussian
  - _self_

description: Strong linear effects of mouse genotypes
label: Mice, strong
amplitudes: [1]
