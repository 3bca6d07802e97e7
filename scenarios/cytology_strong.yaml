defaults:
  - covariates: cytology
  - signal: strong
  - outcome: gaussian
  - _self_

description: Strong linear effects of measures of cell nuclei
label: Cytology, strong
k: 6
amplitudes: [1]
