defaults:
  - covariates: observational
  - signal: predictive
  - outcome: gaussian
  - _self_

description: Ten prognostic markers decide who is treated, and five others are predictive
label: Observational
k: 5
prognostic: 10
support: [0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
signs: same
prognostic_effect: 0.3
prognostic_link: exp
centred: false
amplitudes: [0.5]
