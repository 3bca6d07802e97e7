defaults:
  - covariates: mice
  - signal: weak
  - outcome: gaussian
  - _self_

description: Weak linear effects of mouse genotypes
label: Mice, weak
amplitudes: [4]
