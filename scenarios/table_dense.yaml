defaults:
  - covariates: table
  - signal: dense
  - outcome: gaussian
  - _self_

description: Small effects of a fifth of the columns of your own table (scenario.path=FILE)
label: Many small effects
amplitudes: [2]
