description: Knockoffs from a neural network, with lasso coefficients (no guarantee; needs the extra `deep`)
label: Deep knockoffs
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.DeepSampler
  loss: mmd
  steps: 1000
  width: 128
  decorrelation: 1.0
statistic:
  _target_: knockbench.LassoCoefficient
  folds: 5
offset: 1
