defaults:
  - covariates: matched
  - signal: linear
  - outcome: one_case
  - _self_

description: 300 pairs of a case and a control; three exposures have a conditional odds ratio of 3
label: Matched pairs
likeness: 0.0
exposed: 0.4
k: 3
signs: same
amplitudes: [1.1]
