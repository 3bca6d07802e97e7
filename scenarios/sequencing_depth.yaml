defaults:
  - covariates: sequenced
  - signal: strong
  - outcome: gaussian
  - _self_

description: Log counts per million, at depths that also move the outcome
label: Sequencing depth
k: 10
confounding: 1.0
amplitudes: [0.4]
