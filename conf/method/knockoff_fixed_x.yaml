description: Fixed-X knockoffs with the lasso's entry points (needs n > 2p and a linear model)
label: Fixed-X knockoff
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.FixedXSampler
  s: maxent
statistic:
  _target_: knockbench.SignedMaxEntry
  penalties: 500
screen: false
offset: 1
