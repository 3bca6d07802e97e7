description: Gaussian knockoffs with the difference of cross-validated lasso coefficients
label: Knockoff + LCD
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.GaussianSampler
  s: maxent
  covariance: estimate
statistic:
  _target_: knockbench.LassoCoefficient
  folds: 5
screen: false
offset: 1
