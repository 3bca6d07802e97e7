description: "The paper's method with the difference in R-squared as its statistic"
label: Knockoff + DRS
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.ShrinkageSampler
statistic:
  _target_: knockbench.RSquaredDifference
  steps: 100
  folds: 5
  learner: spline
  regressor: null
screen: true
offset: 1
