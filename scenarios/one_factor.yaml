defaults:
  - covariates: factor
  - signal: strong
  - outcome: threshold
  - _self_

description: A thresholded sum of genes that share one large skewed factor, and modules
label: One factor
n: 370
p: 750
factors: 1
gamma_shape: 3
modules: 25
amplitudes: [1]
