defaults:
  - covariates: real_table
  - signal: observed
  - outcome: observed
  - _self_

description: The real progress of diabetes in 442 patients, with decoys (Efron et al. 2004)
label: Diabetes
note: >-
  Where the outcome is real, only decoys count as false. The FDR is then a lower bound, so "held" is no proof,
  and power is the share of the real columns that were selected.
dataset: diabetes
amplitudes: [1]
