defaults:
  - covariates: ar1
  - signal: linear
  - outcome: delayed_entry
  - _self_

description: Survival from an entry that other covariates delay
label: Delayed entry
n: 300
p: 40
k: 10
amplitudes: [0.3]
