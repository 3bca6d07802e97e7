defaults:
  - covariates: table
  - signal: interacting
  - outcome: gaussian
  - _self_

description: Interactions and linear effects of columns of your own table (scenario.path=FILE)
label: Interactions
amplitudes: [1]
