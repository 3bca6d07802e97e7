description: Factor-and-graph knockoffs with random-forest importances
label: Knockoff + forest
_target_: knockbench.KnockoffMethod
# Trees credit a signal's neighbours, so their knockoffs must keep the neighbours' correlations also for p > n.
sampler:
  _target_: knockbench.FactorGraphSampler
  factors: auto
statistic:
  _target_: knockbench.ForestImportance
  importance: gini
  trees: 200
  share: 0.33
  leaf: 5
screen: true
offset: 1
