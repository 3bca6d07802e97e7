defaults:
  - covariates: table_outcome
  - signal: observed
  - outcome: observed
  - _self_

description: The real outcome of your own table, with decoys (knockbench audit TABLE --outcome COL)
label: Your outcome, with decoys
note: >-
  With your real outcome, only decoys count as false. The FDR is then a lower bound, so "held" is no proof,
  and power is the share of your variables that were selected.
amplitudes: [1]
