defaults:
  - covariates: table
  - signal: curved
  - outcome: gaussian
  - _self_

description: The exponential of a sum of columns of your own table (scenario.path=FILE)
label: A link around the sum
amplitudes: [3]
