defaults:
  - covariates: adjusted
  - signal: linear
  - outcome: gaussian
  - _self_

description: The outcome and half of the markers are U-shaped in an adjuster
label: Curved adjuster
k: 4
confounding: 1.4
amplitudes: [0.2]
