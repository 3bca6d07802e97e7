defaults:
  - covariates: ar1
  - signal: pairs
  - outcome: gaussian
  - _self_

description: Pure interactions of AR(1) covariates
label: AR(1), pairs
n: 500
p: 200
rho: 0.5
amplitudes: [1]
