defaults:
  - covariates: cytology
  - signal: interacting
  - outcome: gaussian
  - _self_

description: Interactions and linear effects of measures of cell nuclei
label: Cytology, interacting
k: 6
amplitudes: [1]
