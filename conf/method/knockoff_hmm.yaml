description: Hidden Markov knockoffs for genotypes and other discrete sequences, scored by an additive model
label: Hidden Markov knockoffs
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.HiddenMarkovSampler
  states: 12
  strands: auto
  steps: 30
statistic:
  _target_: knockbench.EffectPosterior
  chains: 2
  sweeps: 150
offset: 1
copies: auto
clusters: null
