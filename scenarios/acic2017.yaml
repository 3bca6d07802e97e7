defaults:
  - covariates: acic2017
  - signal: observed
  - outcome: observed
  - _self_

description: The four effect modifiers of the ACIC 2017 design, among 58 real covariates
label: ACIC 2017
amplitudes: [1]
