defaults:
  - covariates: ar1
  - signal: strong
  - outcome: gaussian
  - _self_

description: Table 1 of Barber and Candes (2015), with independent columns of unit norm
label: Barber and Candes
n: 3000
p: 1000
k: 30
rho: 0.0
scale: root_n
amplitudes: [3.5]
