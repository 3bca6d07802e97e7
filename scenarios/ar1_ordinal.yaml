defaults:
  - covariates: ar1
  - signal: linear
  - outcome: ordinal
  - _self_

description: Four ordered classes with linear effects of AR(1) covariates
label: Ordinal
n: 300
p: 40
k: 10
amplitudes: [0.5]
