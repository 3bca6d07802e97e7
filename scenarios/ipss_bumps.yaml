defaults:
  - covariates: ar1
  - signal: bumps
  - outcome: gaussian
  - _self_

description: 5 to 15 bumps at a signal-to-noise ratio of 0.5 to 2, as in Melikechi, Dunson and Miller (2025)
label: Bumps
n: 500
p: 500
k: 10
k_spread: 5
rho: 0.5
scale: snr
amplitude_spread: 0.6
amplitudes: [1.25]
