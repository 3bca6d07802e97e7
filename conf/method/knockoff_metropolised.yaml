description: "An oracle: exact knockoffs from a simulated chain's true density, with lasso coefficients"
label: Metropolised knockoffs
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.MetropolisedSampler
  tries: 2
  step: 1.5
statistic:
  _target_: knockbench.LassoCoefficient
  folds: 5
offset: 1
