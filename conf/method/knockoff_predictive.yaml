description: "Markers that change the effect of a treatment: adaptive knockoffs, scored by their interactions"
label: Predictive knockoffs
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.FactorGraphSampler
  factors: auto
statistic:
  _target_: knockbench.InteractionPosterior
  chains: 2
  sweeps: 150
offset: 1
copies: auto
draws: 1
derandomise: false
clusters: null
