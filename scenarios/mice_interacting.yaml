defaults:
  - covariates: mice
  - signal: interacting
  - outcome: gaussian
  - _self_

description: Interactions and linear effects of mouse genotypes
label: Mice, interacting
amplitudes: [1]
