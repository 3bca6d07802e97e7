defaults:
  - covariates: rnaseq
  - signal: strong
  - outcome: gaussian
  - _self_

description: Strong linear effects of raw RNA-seq counts
label: RNA-seq, strong
amplitudes: [1]
