defaults:
  - covariates: hiv
  - signal: observed
  - outcome: observed
  - _self_

description: Real drug resistance in HIV-1, scored against the positions that treatment is known to select for
label: HIV
note: >-
  For HIV, findings are counted by position, and a position is false if it is not in the list of Rhee et al. (2005).
  The list is incomplete and the data are fixed, so the share of false positions is not an FDR.
amplitudes: [1]
