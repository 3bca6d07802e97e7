defaults:
  - covariates: centres
  - signal: linear
  - outcome: survival
  - _self_

description: Survival in five pooled trials, each a stratum with its own baseline
label: Pooled trials
n: 400
p: 40
centres: 5
k: 10
baseline_spread: 1.0
amplitudes: [0.35]
