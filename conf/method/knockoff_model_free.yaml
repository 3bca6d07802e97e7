description: The paper's model-free knockoffs (Algorithm A.1), with its screening and boosting
label: Model-free knockoff + boosting
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.SequentialSampler
  regressor: null
  folds: 5
statistic:
  _target_: knockbench.RiskReduction
  steps: 100
  folds: 5
  learner: spline
screen: true
offset: 1
