defaults:
  - covariates: gut
  - signal: weak
  - outcome: gaussian
  - _self_

description: Weak linear effects of gut species
label: Gut, weak
amplitudes: [4]
