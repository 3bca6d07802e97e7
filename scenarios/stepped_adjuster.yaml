defaults:
  - covariates: adjusted
  - signal: linear
  - outcome: gaussian
  - _self_

description: The outcome and half of the markers change in steps of an adjuster
label: Stepped adjuster
acts_by: steps
k: 4
confounding: 1.4
amplitudes: [0.2]
