defaults:
  - covariates: ar1
  - signal: linear
  - outcome: multiclass
  - _self_

description: Three unordered classes with linear effects of AR(1) covariates
label: Multiclass
n: 300
p: 40
k: 10
amplitudes: [0.5]
