defaults:
  - covariates: genotypes
  - signal: linear
  - outcome: gaussian
  - _self_

description: Linear effects of simulated genotypes, in linkage with their neighbours
label: Genotypes
n: 500
p: 50
amplitudes: [0.4]
