defaults:
  - covariates: student_chain
  - signal: linear
  - outcome: gaussian
  - _self_

description: Linear effects of a heavy-tailed Markov chain, whose true density is known
label: Heavy-tailed chain
amplitudes: [0.2]
