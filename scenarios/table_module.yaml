defaults:
  - covariates: table
  - signal: module
  - outcome: gaussian
  - _self_

description: A correlated module of columns of your own table (scenario.path=FILE)
label: A correlated module
amplitudes: [1.5]
