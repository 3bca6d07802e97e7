description: Factor-and-graph knockoffs with the gain of LightGBM's splits
label: Knockoff + LightGBM
_target_: knockbench.KnockoffMethod
# Trees credit a signal's neighbours, so their knockoffs must keep the neighbours' correlations also for p > n.
sampler:
  _target_: knockbench.FactorGraphSampler
  factors: auto
statistic:
  _target_: knockbench.LightGBMGain
  trees: 200
  leaves: 4
  learning_rate: 0.1
  share: 0.33
screen: true
offset: 1
