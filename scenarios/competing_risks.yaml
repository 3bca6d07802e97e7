defaults:
  - covariates: ar1
  - signal: linear
  - outcome: competing_risks
  - _self_

description: A cause-specific hazard, beside a competing event that other covariates hasten
label: Competing risks
n: 400
p: 40
k: 10
amplitudes: [0.35]
