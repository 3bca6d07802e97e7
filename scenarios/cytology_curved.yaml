defaults:
  - covariates: cytology
  - signal: curved
  - outcome: gaussian
  - _self_

description: The exponential of a sum of measures of cell nuclei
label: Cytology, curved
k: 6
noise: 0.3
amplitudes: [1]
