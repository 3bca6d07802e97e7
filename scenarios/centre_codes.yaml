defaults:
  - covariates: centres
  - signal: linear
  - outcome: gaussian
  - _self_

description: Twelve centres that shift the covariates and the outcome, adjusted for as categories
label: Centres adjusted for
given_as: adjust
k: 10
baseline_spread: 1.5
amplitudes: [0.25]
