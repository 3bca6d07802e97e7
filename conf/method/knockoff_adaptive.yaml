description: "The exact filter: factor-and-graph copula knockoffs, scored by a Bayesian sparse additive model"
label: Adaptive knockoffs
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.FactorGraphSampler
  factors: auto
statistic:
  _target_: knockbench.EffectPosterior
  chains: 2
  sweeps: 150
offset: 1
copies: auto
draws: 1
derandomise: false
clusters: null
